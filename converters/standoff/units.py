"""What an annotation tool's offsets count. An editor may count an emoji as two, and a CRLF or a cluster as one."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import regex

from nnertk.converters.options import Unit
from nnertk.converters.standoff.mentions import Standoff, count_errors
from nnertk.data import Account, Span
from nnertk.data.tokens import token_spans
from nnertk.data.validation import trim

_WIDE = "[\U00010000-\U0010ffff]"
_EXTEND = r"[\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]"
# Not \X, which joins Indic conjuncts since Unicode 15.1. doccano's editor has the older rules.
_CLUSTER = rf"\p{{GCB=Regional_Indicator}}{{2}}|\P{{Cc}}(?:\u200d\p{{Extended_Pictographic}}|{_EXTEND})+"
_NOT_ONE_EACH = regex.compile(f"\r\n|{_WIDE}|{_EXTEND}")

# What counts against a reading of the offsets.
_FAULT, _INSIDE_TOKEN, _EDGE_SPACE = 20, 2, 1


class Counting(NamedTuple):
    unit: Unit
    crlf: int
    """The length of a CRLF."""


Misfits = Counter[Counting]


@cache
def countings(unit: Unit | None = None, crlf: int | None = None) -> tuple[Counting, ...]:
    """The countings that the given choices leave open, the plainest first."""
    every = (Counting(u, n) for n in ([crlf] if crlf else [2, 1]) for u in ([unit] if unit else Unit))
    return tuple(counting for counting in every if crlf or counting != (Unit.GRAPHEMES, 2))


def in_code_points(
    text: str,
    mentions: list[Standoff],
    possible: tuple[Counting, ...],
    file_misfits: Callable[[], Misfits],
    account: Account,
) -> list[Standoff]:
    """The mentions with offsets in code points.

    The text rules out each counting that fits it much worse than another. Of the rest, the one that fits the whole
    file best is taken, and on a tie the plainest.
    """
    if not depends_on_counting(text, mentions):
        return mentions
    readings = {counting: _recounted(text, mentions, counting) for counting in possible}
    own = _misfits(text, readings)
    # Clusters are rarely counted, and may fit a script that is full of marks by chance, so they rule nothing out.
    common = [counting for counting in possible if counting.unit is not Unit.GRAPHEMES] or possible
    limit = 2 * min(own[counting] for counting in common) + _INSIDE_TOKEN
    left = [counting for counting in possible if own[counting] <= limit]
    if any(readings[counting] != readings[left[0]] for counting in left):
        totals = file_misfits()
        least = min(totals[counting] for counting in left)
        left = [counting for counting in left if totals[counting] == least]
    reading = readings[left[0]]
    if any(readings[counting] != reading for counting in left):
        account.note("texts whose offsets fit either unit, read in the plainer; --offsets and --crlf choose")
    elif reading != mentions:
        unit, crlf = next(counting for counting in possible if readings[counting] == reading)
        account.note("texts whose offsets count UTF-16 units", unit is Unit.UTF_16)
        account.note("texts whose offsets count grapheme clusters", unit is Unit.GRAPHEMES)
        account.note("texts whose offsets count a CRLF as one character", crlf == 1 and "\r\n" in text)
    return reading


def total_misfits(texts: Iterable[tuple[str, list[Standoff]]], possible: tuple[Counting, ...]) -> Misfits:
    """How badly each counting fits these texts and their mentions."""
    totals = Misfits()
    for text, mentions in texts:
        if depends_on_counting(text, mentions):
            totals.update(_misfits(text, {counting: _recounted(text, mentions, counting) for counting in possible}))
    return totals


def fewest_errors(text: str, mentions: list[Standoff]) -> int:
    """How many mentions do not fit the text, under the counting that suits them best."""
    errors = count_errors(text, mentions)
    if errors and depends_on_counting(text, mentions):
        return min(count_errors(text, _recounted(text, mentions, counting)) for counting in countings())
    return errors


def depends_on_counting(text: str, mentions: list[Standoff]) -> bool:
    """Whether tools could disagree about where the mentions lie."""
    if not mentions or (text.isascii() and "\r\n" not in text):
        return False
    first = _NOT_ONE_EACH.search(text)
    return first is not None and any(first.start() <= end for mention in mentions for _, end in mention.spans)


def in_utf_16(text: str, spans: list[Span]) -> list[Span]:
    """Spans of code points as spans of UTF-16 units."""
    wide = [match.start() for match in _pattern(Counting(Unit.UTF_16, 2)).finditer(text)]
    return [(start + bisect_left(wide, start), end + bisect_left(wide, end)) for start, end in spans]


@cache
def _pattern(counting: Counting) -> "regex.Pattern[str]":
    """Matches what the counting gives another length than its number of code points."""
    of_unit = {Unit.CODE_POINTS: "(?!)", Unit.UTF_16: f"(?P<wide>{_WIDE})", Unit.GRAPHEMES: _CLUSTER}[counting.unit]
    return regex.compile(f"\r\n|{of_unit}" if counting.crlf == 1 else of_unit)


def _recounted(text: str, mentions: list[Standoff], counting: Counting) -> list[Standoff]:
    """The mentions in code points, if their offsets follow this counting."""
    starts, shifts = [], [0]
    for match in _pattern(counting).finditer(text):
        starts.append(match.start() - shifts[-1])
        shifts.append(shifts[-1] + len(match[0]) - (2 if match.lastgroup == "wide" else 1))

    def moved(offset: int) -> int:
        return offset + shifts[bisect_left(starts, offset)]

    return [m._replace(spans=[(moved(start), moved(end)) for start, end in m.spans]) for m in mentions]


def _misfits(text: str, readings: dict[Counting, list[Standoff]]) -> Misfits:
    """What counts against each reading, over the mentions on which they disagree. Clusters must fit twice as well."""
    tokens = token_spans(text)
    starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}

    def misfit(mention: Standoff) -> int:
        total = _FAULT if count_errors(text, [mention]) else 0
        for span in mention.spans:
            start, end = trim(text, *span)
            total += _INSIDE_TOKEN * ((start not in starts) + (end not in ends))
            total += 0 if (start, end) == span else _EDGE_SPACE
        return total

    misfits = Misfits()
    for rivals in zip(*readings.values(), strict=True):
        if any(rival.spans != rivals[0].spans for rival in rivals):
            for counting, mention in zip(readings, rivals, strict=True):
                misfits[counting] += misfit(mention) * (2 if counting.unit is Unit.GRAPHEMES else 1)
    return misfits
