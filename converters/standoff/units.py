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
from nnertk.data.records import trim
from nnertk.data.tokens import token_spans

_WIDE = "[\U00010000-\U0010ffff]"
_EXTEND = r"[\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]"
# Not \X, which joins Indic conjuncts since Unicode 15.1. doccano's editor has the older rules.
_CLUSTER = rf"\p{{GCB=Regional_Indicator}}{{2}}|\P{{Cc}}(?:\u200d\p{{Extended_Pictographic}}|{_EXTEND})+"
_AMBIGUOUS_LENGTH = regex.compile(f"\r\n|{_WIDE}|{_EXTEND}")

# Signs that offsets were read in the wrong unit.
_FAULT_PENALTY = 20
_INSIDE_TOKEN_PENALTY = 2
_EDGE_SPACE_PENALTY = 1


class CharacterCounting(NamedTuple):
    """One way in which a tool may count characters."""

    unit: Unit
    crlf: int
    """The length of a CRLF."""


Misfits = Counter[CharacterCounting]
"""The total penalty of each counting. The lowest fits best."""


@cache
def countings(unit: Unit | None = None, crlf: int | None = None) -> tuple[CharacterCounting, ...]:
    """The countings that `--offsets` and `--crlf` leave open, the simplest first."""
    units = [unit] if unit else list(Unit)
    crlf_lengths = [crlf] if crlf else [2, 1]
    possible = [CharacterCounting(each_unit, length) for length in crlf_lengths for each_unit in units]
    if not crlf:  # A CRLF is one grapheme cluster.
        possible = [counting for counting in possible if counting != (Unit.GRAPHEMES, 2)]
    return tuple(possible)


def in_code_points(
    text: str,
    mentions: list[Standoff],
    possible: tuple[CharacterCounting, ...],
    file_misfits: Callable[[], Misfits],
    account: Account,
) -> list[Standoff]:
    """The mentions with offsets in code points.

    The text rules out each counting that fits it much worse than another. Of the rest, the one that fits the whole
    file best is taken, and on a tie the simplest. `file_misfits` is called only if that is needed.
    """
    if not depends_on_counting(text, mentions):
        return mentions
    readings = {counting: _recounted(text, mentions, counting) for counting in possible}
    text_misfits = _misfits(text, readings)
    # Clusters are rarely counted, and may fit a script that is full of marks by chance, so they rule nothing out.
    common = [counting for counting in possible if counting.unit is not Unit.GRAPHEMES] or possible
    limit = 2 * min(text_misfits[counting] for counting in common) + _INSIDE_TOKEN_PENALTY
    remaining = [counting for counting in possible if text_misfits[counting] <= limit]
    if any(readings[counting] != readings[remaining[0]] for counting in remaining):
        totals = file_misfits()
        least = min(totals[counting] for counting in remaining)
        remaining = [counting for counting in remaining if totals[counting] == least]
    reading = readings[remaining[0]]
    if any(readings[counting] != reading for counting in remaining):
        account.note("texts whose offsets fit either unit, read in the plainer; --offsets and --crlf choose")
    elif reading != mentions:
        unit, crlf = next(counting for counting in possible if readings[counting] == reading)
        account.note("texts whose offsets count UTF-16 units", unit is Unit.UTF_16)
        account.note("texts whose offsets count grapheme clusters", unit is Unit.GRAPHEMES)
        account.note("texts whose offsets count a CRLF as one character", crlf == 1 and "\r\n" in text)
    return reading


def total_misfits(texts: Iterable[tuple[str, list[Standoff]]], possible: tuple[CharacterCounting, ...]) -> Misfits:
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
    first = _AMBIGUOUS_LENGTH.search(text)
    return first is not None and any(first.start() <= end for mention in mentions for _, end in mention.spans)


def in_utf_16(text: str, spans: list[Span]) -> list[Span]:
    """Spans of code points as spans of UTF-16 units."""
    wide = [match.start() for match in _pattern(CharacterCounting(Unit.UTF_16, 2)).finditer(text)]
    return [(start + bisect_left(wide, start), end + bisect_left(wide, end)) for start, end in spans]


@cache
def _pattern(counting: CharacterCounting) -> "regex.Pattern[str]":
    """Matches the characters whose length under this counting is not their number of code points."""
    of_unit = {Unit.CODE_POINTS: "(?!)", Unit.UTF_16: f"(?P<wide>{_WIDE})", Unit.GRAPHEMES: _CLUSTER}[counting.unit]
    return regex.compile(f"\r\n|{of_unit}" if counting.crlf == 1 else of_unit)


def _recounted(text: str, mentions: list[Standoff], counting: CharacterCounting) -> list[Standoff]:
    """The mentions in code points, if their offsets follow this counting."""
    starts = []  # Where each match starts, as the tool counts.
    shifts = [0]  # What to add to an offset that lies after so many matches.
    for match in _pattern(counting).finditer(text):
        counted_length = 2 if match.lastgroup == "wide" else 1
        starts.append(match.start() - shifts[-1])
        shifts.append(shifts[-1] + len(match[0]) - counted_length)

    def moved(offset: int) -> int:
        return offset + shifts[bisect_left(starts, offset)]

    recounted = []
    for mention in mentions:
        spans = [(moved(start), moved(end)) for start, end in mention.spans]
        recounted.append(mention._replace(spans=spans))
    return recounted


def _misfits(text: str, readings: dict[CharacterCounting, list[Standoff]]) -> Misfits:
    """Each counting's penalty, over the mentions on which they disagree. That of grapheme clusters is doubled."""
    tokens = token_spans(text)
    starts = {start for start, _ in tokens}
    ends = {end for _, end in tokens}

    def misfit(mention: Standoff) -> int:
        total = _FAULT_PENALTY if count_errors(text, [mention]) else 0
        for span in mention.spans:
            start, end = trim(text, *span)
            if start not in starts:
                total += _INSIDE_TOKEN_PENALTY
            if end not in ends:
                total += _INSIDE_TOKEN_PENALTY
            if (start, end) != span:
                total += _EDGE_SPACE_PENALTY
        return total

    misfits = Misfits()
    for alternatives in zip(*readings.values(), strict=True):
        if any(alternative.spans != alternatives[0].spans for alternative in alternatives):
            for counting, mention in zip(readings, alternatives, strict=True):
                misfits[counting] += misfit(mention) * (2 if counting.unit is Unit.GRAPHEMES else 1)
    return misfits
