"""Line breaks in plain text: which only wrap prose, which end a heading or a list item, and which break a word."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import chain, takewhile

import regex

from nnertk.data.stops import ABBREVIATIONS
from nnertk.data.text.edits import BREAK, LIKELY_BREAK, Edit
from nnertk.data.text.normal_form import fold_case

_LINE_END = re.compile(rf"\r\n?|[\n\f{BREAK}]")
_NEIGHBOURS = 3
"""How many lines on each side show whether a line is a part of wrapped prose."""
_LONGEST_SENTENCE = 10
"""In lines of a narrow column."""
_WIDEST_WRAP = 200
_NARROWEST_COLUMN = 30
_SHORT_LINE = 50
_FULL = 0.7
"""A wrapped line, with the word that did not fit, fills at least this share of the widest one near it."""
_SENTENCE_END = regex.compile(r"(?<=(?P<word>\p{L}{2,9}|[\p{N}\p{Pe}\p{M}\p{Lo}]))\p{Sentence_Terminal}(?!\w)")
_UNFINISHED = regex.compile(r"(?:[,(\[/&-]|\s\p{Ll}{1,3})$")
_BULLET = regex.compile(r"[\u2022\u2023\u2043\u25aa\u25cf\u25e6\u00b7]\s")
_HYPHEN_AT_LINE_END = regex.compile(r"-(?<=(?<![\p{L}\p{N}])(\p{L}{2,40})-)[ \t]*+\r?\n[ \t]*+(?=(\p{L}{2,40})\b)")
_LONG_WORD = 4


def line_break_edits(text: str) -> Iterator[Edit]:
    """Put a break at each blank line, and a likely one at the end of each line that is not wrapped prose."""
    lines: list[str] = []
    ends: list[re.Match[str]] = []
    position = 0
    for end in _LINE_END.finditer(text):
        line = text[position : end.start()].strip()
        position = end.end()
        if line:
            lines.append(line)
            ends.append(end)
        if end[0] == BREAK or not (line or end[0] == "\f"):
            yield from _paragraph_edits(lines, ends)
            if lines:
                yield Edit(end.start(), end.start() + 1, BREAK)
            lines = []
            ends = []
    if last := text[position:].strip():
        lines.append(last)
    yield from _paragraph_edits(lines, ends)


def _paragraph_edits(lines: Sequence[str], ends: Sequence[re.Match[str]]) -> Iterator[Edit]:
    for number in range(len(lines) - 1):
        nearby = lines[max(0, number - _NEIGHBOURS) : number + 1 + _NEIGHBOURS]
        further = lines[number + 1 + _NEIGHBOURS : number + 1 + _LONGEST_SENTENCE]
        if _ends_block(lines[number], lines[number + 1], nearby, further):
            yield Edit(ends[number].start(), ends[number].start() + 1, LIKELY_BREAK)


def _ends_block(line: str, following: str, nearby: Sequence[str], further: Sequence[str]) -> bool:
    if _BULLET.match(following) or ("\t" in line and line.count("\t") == following.count("\t")):
        return True
    if _UNFINISHED.search(line[-5:]):
        return False
    starts_lower = following[0].islower()
    if max(len(line), len(following)) > _WIDEST_WRAP:
        return not starts_lower
    width = max(map(len, nearby))
    with_next_word = len(line) + 1 + len(following.split(maxsplit=1)[0])
    is_short = len(line) < _SHORT_LINE and with_next_word < _FULL * width
    if is_short and not starts_lower:
        return True
    if is_short and len(following) < width / 2 and not _ends_a_sentence(following):
        return True
    return _is_a_list(nearby, further, width)


def _is_a_list(lines: Sequence[str], further: Sequence[str], width: int) -> bool:
    """Three lines or more in which no sentence ends, nor further down their column. Wide ones start as titles do."""
    column = chain(lines, takewhile(lambda line: _FULL * len(line) < width, further))
    if len(lines) < 3 or any(map(_ends_a_sentence, column)):
        return False
    return width < _NARROWEST_COLUMN or not any(line[0].islower() for line in lines)


def _ends_a_sentence(line: str) -> bool:
    return any(found["word"].lower() not in ABBREVIATIONS for found in _SENTENCE_END.finditer(line))


def broken_word_edits(text: str, known_words: Container[str]) -> Iterator[Edit]:
    """Join a word that a hyphen breaks at a line end, unless the hyphen seems its own, as in `cell-specific`."""
    for hyphen in _HYPHEN_AT_LINE_END.finditer(text):
        if _is_one_word(hyphen[1], hyphen[2], known_words):
            yield Edit(hyphen.start(), hyphen.end(), "")


def _is_one_word(first: str, second: str, known_words: Container[str]) -> bool:
    if fold_case(first + second) in known_words:
        return True
    if not second[0].islower():
        return False
    known = [half for half in (first, second) if fold_case(half) in known_words]
    return len(known) < 2 and all(len(half) < _LONG_WORD for half in known)
