"""Excerpts as the blocks of text that a browser lays out, with offsets that its script can use."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from nnertk.display.excerpts import Excerpt
from nnertk.display.marks import Mark
from nnertk.display.rendering import readable

_LONGEST_PASSAGE = 5000
"""In characters. A browser measures a mention in a time that grows with its passage."""
_PARAGRAPH_BREAK = regex.compile(r"\R\h*\R|\u2029")
_CHANGES_LENGTH = regex.compile(r"\r\n|(?![\t\n])[\p{Cc}\p{Cs}\U00010000-\U0010ffff]")


class DrawnMark(NamedTuple):
    mark: Mark
    """Its offsets count the passage's UTF-16 code units, as JavaScript does."""
    words: str


class Passage(NamedTuple):
    name: str
    text: str
    marks: list[DrawnMark]


def paragraphs(sentences: Iterable[Excerpt]) -> Iterator[Excerpt]:
    """The sentences, joined again wherever they followed each other in one paragraph."""
    run: list[Excerpt] = []
    for sentence in sentences:
        if run and not _continues(run, sentence):
            yield _joined(run)
            run = []
        run.append(sentence)
    if run:
        yield _joined(run)


def passages_of(excerpt: Excerpt) -> list[Passage]:
    """One passage, unless the excerpt is too long for that."""
    return [_passage(part) for part in excerpt.split(_passage_starts(excerpt))]


def _continues(run: list[Excerpt], sentence: Excerpt) -> bool:
    previous = run[-1]
    if sentence.offset == 0 or sentence.name != previous.name:
        return False
    if sentence.offset != previous.offset + len(previous.text):
        return False
    if sentence.offset + len(sentence.text) - run[0].offset > _LONGEST_PASSAGE:
        return False
    space_between = previous.text[len(previous.text.rstrip()) :]
    return not _PARAGRAPH_BREAK.search(space_between)


def _joined(run: list[Excerpt]) -> Excerpt:
    first = run[0]
    marks = [mark.shifted(sentence.offset - first.offset) for sentence in run for mark in sentence.marks]
    return first._replace(text="".join(sentence.text for sentence in run), marks=marks)


def _passage_starts(excerpt: Excerpt) -> list[int]:
    """Where to cut: never inside a mark, and after a space if there is one near."""
    text = excerpt.text
    starts = [0]
    if len(text) <= _LONGEST_PASSAGE:
        return starts
    is_inside = bytearray(len(text))
    for mark in excerpt.marks:
        is_inside[mark.start + 1 : mark.end] = b"\1" * (mark.end - mark.start - 1)
    for offset in range(1, len(text)):
        length = offset - starts[-1]
        if length < _LONGEST_PASSAGE or is_inside[offset]:
            continue
        if text[offset - 1].isspace() or length >= 2 * _LONGEST_PASSAGE:
            starts.append(offset)
    return starts


def _passage(excerpt: Excerpt) -> Passage:
    excerpt = _trimmed(excerpt)
    text = excerpt.text
    changed_at = []
    growth = [0]
    for match in _CHANGES_LENGTH.finditer(text):
        changed_at.append(match.start())
        growth.append(growth[-1] + _code_units(readable(match[0])) - len(match[0]))

    def in_code_units(offset: int) -> int:
        return offset + growth[bisect_left(changed_at, offset)]

    marks = []
    for mark in excerpt.marks:
        words = " … ".join(text[start:end] for start, end in mark.fragments)
        marks.append(DrawnMark(mark.moved(in_code_units), words))
    return Passage(excerpt.name, readable(text), marks)


def _trimmed(excerpt: Excerpt) -> Excerpt:
    """The excerpt without the whitespace at its two ends, but for any that a mark covers."""
    text = excerpt.text
    start = min([len(text) - len(text.lstrip()), *(mark.start for mark in excerpt.marks)])
    end = max([len(text.rstrip()), *(mark.end for mark in excerpt.marks)])
    return excerpt._replace(text=text[start:end], marks=[mark.shifted(-start) for mark in excerpt.marks])


def _code_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
