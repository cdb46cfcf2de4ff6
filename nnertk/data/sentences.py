"""Sentence boundaries in raw text, by rule, so nothing is trained or downloaded.

Blank lines and other scripts' stops cut a text into blocks, and `stops.py` cuts each block. Version 1 knows only the
CJK stops. Version 2 knows more, and runs on past more kinds of initials and ordinals.
Version 3 is given plain text, with its breaks, and runs on past an abbreviation before a number.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

import regex

from nnertk.data.records import Span, trim
from nnertk.data.stops import boundaries
from nnertk.data.text.edits import BREAK, LIKELY_BREAK
from nnertk.data.text.plain import plain_text
from nnertk.data.tokens import IGNORABLE, TOKENIZER_VERSION, without_ignorables

_LAYOUT = BREAK + LIKELY_BREAK
_CJK_STOPS = r"\u3002\uff01\uff1f"
_BLANK_LINE_OR_CJK_STOP = rf"(?<=\n)\s*\n|(?<=[{_CJK_STOPS}])(?![{_CJK_STOPS}\u201d\u300d\u300f\uff09])"
_CJK_STOP = rf"(?<=[{_CJK_STOPS}])(?![{_CJK_STOPS}\"\u300d\u300f)])"
# Greek, Armenian, Arabic, Urdu, the dandas, Myanmar, Ethiopic, Canadian syllabics, Khmer, Mongolian, Ol Chiki,
# Meetei and half-width kana.
_STOPS = r"\u037e\u0589\u061f\u06d4\u0964\u0965\u104b\u1362\u1367\u166e\u17d4\u17d5\u1803\u1c7e\uabeb\uff61"
_CLOSERS = r"\"')\]}\xbb\u2019\u201d\u203a\uff63"
# Each pattern starts with a set of characters, which `re` finds many times faster than alternatives.
_BREAKS = {
    1: re.compile(rf"[\n{_CJK_STOPS}](?:{_BLANK_LINE_OR_CJK_STOP})"),
    2: re.compile(rf"[\n{_CJK_STOPS}{_STOPS}](?:{_BLANK_LINE_OR_CJK_STOP}|(?<=[{_STOPS}])[{_STOPS}{_CLOSERS}.!?]*)"),
    3: re.compile(
        rf"[{_LAYOUT}{_CJK_STOPS}{_STOPS}](?:(?<=[{_LAYOUT}])|{_CJK_STOP}|(?<=[{_STOPS}])[{_STOPS}{_CLOSERS}.!?]*)"
    ),
}

_NUMBER = r"(?<![\p{L}\p{N}]|\d[.,:])(?:\d{1,3}|[IVX]{2,6})\."
_BEFORE_ORDINAL = (
    r"(?<!\bI )am|im|vom|zum|zur|beim|ins|ans|ab|bis|seit|de[mnrs]|die|das|(?:ein|sein|ihr|mein|unser|dies|jed)e[mnrs]?"
)
_AFTER_ORDINAL = (
    r"Januar|Jänner|Februar|März|Mai|Juni|Juli|Oktober|Dezember|Jahrhunderts?|Jh|Platz|Mal|Auflage|Liga|Bundesliga|FC"
    r"|(?:April|August|September|November)(?! \p{Ll})"  # In English, these may be the next sentence's subject.
)
# What stands before a false end, and what after. `(?r)` matches backwards from the end.
_FALSE_ENDS = [
    (regex.compile(f"(?r){before}"), regex.compile(after))
    for before, after in (
        (r"(?<![\p{L}\p{M}\p{N}])(?:\p{L}\p{M}*\.-?){2,}[)\]]?", ""),  # T.R.K. Holloway, J.-P. Sartre, z.B. Ulm
        (r"(?<![^\s\p{Ps}\p{Pi}\p{Pf}])(?:\p{Lu}\p{M}*|Дж)\.", r"\p{Lu}"),  # «J. Bach», after a quote or a bracket
        (rf"\b(?=.\p{{Ll}})(?i:{_BEFORE_ORDINAL})\s+{_NUMBER}", r"\w"),  # im 2. Stock
        (_NUMBER, rf"(?:{_AFTER_ORDINAL})\b|\p{{Ll}}+\b"),  # Ulm, 3. Mai; Ludwig XIV. starb
    )
]
_FALSE_ENDS_SINCE_3 = [
    *_FALSE_ENDS,
    (
        regex.compile(r"(?r)\b(?i:nos?|nr|arts?|paras?|secs?|sect|chs?|chap|eqs?|refs?|tab|tel|app|p|ss?)\."),
        regex.compile(r"\d"),
    ),
    (regex.compile(r"(?r)(?<=[\"'])(?:\p{Lu}\p{M}*|Дж)\."), regex.compile(r"\p{Lu}")),  # Quotes are plain by now.
]
_OPENING_WORD = regex.compile(
    r"(?:The|This|That|These|Those|There|It|He|She|We|They|You|His|Her|Its|Our|Their|In|On|At|But|And|However|When"
    r"|What|If|Then|Der|Die|Das|Er|Sie|Es|Wir|Ich|Ein|Eine|Im|Am|Doch|Aber|Dann|Danach)[\s,']|(?:A|I)\s+\p{Ll}"
)
"""Words that open a sentence far more often than they follow initials or an ordinal."""
_ORDINARY_END = re.compile(r"(?<=[a-z]{3}\.)\s++\D")
"""A quick test that most ends pass, and no false one."""
_CLOSING_MARKS = re.compile(r"(?:</[^<>]*>|[^\s<])*+")
_REACH = 40
"""How many characters on each side of an end decide whether it is false."""


def sentence_spans(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The sentences of `text[start:end]` as it is written, each with the markup that opens and closes it."""
    text = text[start:end]
    plain = plain_text(text)
    spans = plain.source_spans([trim(plain.text, *span) for span in each_sentence_span(plain.text, TOKENIZER_VERSION)])
    edges = [0]
    for (_, last), (following, _) in pairwise(spans):
        closing = _CLOSING_MARKS.match(text, last, max(last, following))
        edges.append(closing.end() if closing else last)
    pieces = (trim(text, first, last) for first, last in pairwise([*edges, len(text)]))
    return [(start + first, start + last) for first, last in pieces if first < last]


def each_sentence_span(text: str, version: int) -> Iterator[Span]:
    """The sentences by one version's rule. Each is found only when it is asked for."""
    if version != 2 or text.isascii():
        yield from _sentences(text, version)
        return
    # Where each ignorable character was, counted in the text without them.
    removed = [match.start() - count for count, match in enumerate(IGNORABLE.finditer(text))]
    plain = without_ignorables(text) if removed else text
    for start, end in _sentences(plain, version):
        yield start + bisect_right(removed, start), end + bisect_right(removed, end)


def _sentences(text: str, version: int) -> Iterator[Span]:
    for block_start, block_end in _blocks(text, version):
        for start, end in _block_sentences(text[block_start:block_end], version):
            yield block_start + start, block_start + end


def _blocks(text: str, version: int) -> Iterator[Span]:
    start = 0
    for match in _BREAKS[version].finditer(text):
        yield start, match.end()
        start = match.end()
    yield start, len(text)


def _block_sentences(block: str, version: int) -> Iterator[Span]:
    length = len(block.rstrip())
    start = 0
    for end, next_start in boundaries(block):
        if version > 1 and next_start < length and _is_false_end(block, end, next_start, version):
            continue
        yield start, end
        start = next_start
    if start < length:
        yield start, length


def _is_false_end(text: str, end: int, next_start: int, version: int) -> bool:
    """Whether the stop before `end` belongs to initials or an ordinal, and the sentence runs on."""
    if _ORDINARY_END.match(text, end):
        return False
    before = text[max(0, end - _REACH) : end]
    after = text[next_start : next_start + _REACH]
    if _OPENING_WORD.match(after):
        return False
    false_ends = _FALSE_ENDS if version == 2 else _FALSE_ENDS_SINCE_3
    return any(ending.match(before) and opening.match(after) for ending, opening in false_ends)
