"""Offsets in code points or in UTF-16 units. Tools written in JavaScript may count an emoji as two."""

import re
from bisect import bisect_left

from nnertk.converters.support.mentions import Standoff, count_errors
from nnertk.converters.support.options import Unit
from nnertk.data import Account
from nnertk.data.tokens import token_spans
from nnertk.data.validation import trim

_WIDE = re.compile("[\U00010000-\U0010ffff]")


def has_wide(text: str) -> bool:
    return bool(_WIDE.search(text))


def _narrowed(text: str, mentions: list[Standoff]) -> list[Standoff]:
    wide = [match.start() + number for number, match in enumerate(_WIDE.finditer(text))]
    return [
        m._replace(spans=[(start - bisect_left(wide, start), end - bisect_left(wide, end)) for start, end in m.spans])
        for m in mentions
    ]


def evidence(text: str, mentions: list[Standoff]) -> int:
    """Above 0 if UTF-16 fits better, by faults and by boundaries that fall inside tokens."""
    tokens = token_spans(text)
    starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}

    def misfit(reading: list[Standoff]) -> int:
        spans = [trim(text, *span) for mention in reading for span in mention.spans]
        return 10 * count_errors(text, reading) + sum((start not in starts) + (end not in ends) for start, end in spans)

    return misfit(mentions) - misfit(_narrowed(text, mentions))


def in_code_points(text: str, mentions: list[Standoff], unit: Unit | None, account: Account) -> list[Standoff]:
    """The mentions with offsets in code points. With no unit given, this text's own evidence decides."""
    if unit is Unit.CODE_POINTS or not has_wide(text) or (narrowed := _narrowed(text, mentions)) == mentions:
        return mentions
    weight = 1 if unit else evidence(text, mentions)
    account.note("texts whose offsets count UTF-16 units", weight > 0)
    account.note("texts whose offsets fit either unit, read as code points; --offsets chooses", weight == 0)
    return narrowed if weight > 0 else mentions
