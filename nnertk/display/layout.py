"""What the terminal and the page share: an excerpt cut into pieces, and its marks stacked in lanes."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from nnertk.data import Span
from nnertk.display.excerpts import Excerpt
from nnertk.evaluation.verdicts import Mark
from nnertk.io.tables import printable

_WORD = regex.compile(r"(?:(?!\s)\X){1,16}")  # A long run, as in Chinese, must be able to wrap.


class Piece(NamedTuple):
    """Lines break only between pieces, and no mark starts or ends inside one."""

    text: str
    spaced: bool
    """Whether a space follows."""

    @property
    def with_space(self) -> str:
        return f"{self.text} " if self.spaced else self.text


def cut(excerpt: Excerpt) -> tuple[list[Piece], list[Mark]]:
    """The pieces, and the marks with their spans counted in those."""
    text = excerpt.text
    edges = {0, len(text), *(edge for mark in excerpt.marks for edge in mark[:2])}
    edges |= {edge for word in _WORD.finditer(text) for edge in word.span()}
    spans = [(start, end) for start, end in pairwise(sorted(edges)) if text[start:end].strip()]
    pieces = [Piece(printable(text[start:end]), text[end : end + 1].isspace()) for start, end in spans]
    starts = [start for start, _ in spans]
    marks = []
    for mark in excerpt.marks:  # One that covers only spaces is shown on the next piece, or the last.
        first = min(bisect_left(starts, mark.start), max(0, len(starts) - 1))
        marks.append(mark._replace(start=first, end=max(first + 1, bisect_left(starts, mark.end))))
    return pieces or [Piece("", False)], marks


def lanes(spans: Sequence[Span], order: Sequence[int]) -> list[int]:
    """A lane for each span, from 0 next to the text. Of two that meet, the lower in `order` is the nearer."""
    depth: dict[int, int] = {}
    found = [0] * len(spans)
    for index in sorted(range(len(spans)), key=order.__getitem__):
        cells = range(*spans[index])
        found[index] = max(depth.get(cell, 0) for cell in cells)
        depth |= dict.fromkeys(cells, found[index] + 1)
    return found
