"""An excerpt cut into pieces at which a terminal's lines may break, and marks stacked in lanes."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from nnertk.data import Span
from nnertk.display.excerpts import Excerpt
from nnertk.display.marks import Mark
from nnertk.io.tables import printable

_WORD = regex.compile(r"(?:(?!\s)\X){1,16}")  # A long run, as in Chinese, must be able to wrap.


class Piece(NamedTuple):
    """Lines break only between pieces, and no fragment of a mark starts or ends inside one."""

    text: str
    has_space_after: bool

    @property
    def with_space(self) -> str:
        return f"{self.text} " if self.has_space_after else self.text


def cut(excerpt: Excerpt) -> tuple[list[Piece], list[Mark]]:
    """The pieces, and the marks with their fragments counted in those."""
    text = excerpt.text
    edges = {0, len(text)}
    for mark in excerpt.marks:
        edges.update(*mark.fragments)
    for word in _WORD.finditer(text):
        edges.update(word.span())
    spans = [(start, end) for start, end in pairwise(sorted(edges)) if text[start:end].strip()]
    pieces = [Piece(printable(text[start:end]), text[end : end + 1].isspace()) for start, end in spans]
    starts = [start for start, _ in spans]

    def in_pieces(fragment: Span) -> Span:
        """A fragment that covers only spaces is shown on the next piece, or the last."""
        start, end = fragment
        first = min(bisect_left(starts, start), max(0, len(starts) - 1))
        return first, max(first + 1, bisect_left(starts, end))

    marks = [mark._replace(fragments=tuple(map(in_pieces, mark.fragments))) for mark in excerpt.marks]
    return pieces or [Piece("", has_space_after=False)], marks


def lanes(spans: Sequence[Span], order: Sequence[int]) -> list[int]:
    """A lane for each span, from 0 next to the text. Of two that meet, the lower in `order` is the nearer."""
    first_free: dict[int, int] = {}
    chosen = [0] * len(spans)
    for index in sorted(range(len(spans)), key=lambda index: order[index]):
        columns = range(*spans[index])
        lane = max(first_free.get(column, 0) for column in columns)
        chosen[index] = lane
        first_free.update(dict.fromkeys(columns, lane + 1))
    return chosen
