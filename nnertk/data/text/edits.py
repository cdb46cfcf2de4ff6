"""A text that has been edited, and still knows where each of its characters came from."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from nnertk.data.records import Span

BREAK = "\x1e"
"""In plain text, it ends a paragraph, a heading, a list item or a table cell. It counts as whitespace."""
LIKELY_BREAK = "\x1d"
"""A line end that only looks like one of those. It ends a sentence, but a term may run across it."""


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


class _Shifts(NamedTuple):
    """One round of edits: where each lies in the new text, and where it lay in the old."""

    new_starts: list[int]
    new_ends: list[int]
    old_spans: list[Span]

    def origin(self, position: int) -> Span:
        """What the character at this position stands for."""
        index = bisect_right(self.new_starts, position) - 1
        if index < 0:
            return position, position + 1
        if position < self.new_ends[index]:
            return self.old_spans[index]
        old = self.old_spans[index][1] + position - self.new_ends[index]
        return old, old + 1


class EditedText:
    def __init__(self, source: str) -> None:
        self.text = source
        self._rounds: list[_Shifts] = []

    def apply(self, edits: Iterable[Edit]) -> None:
        """The edits count the characters of `text` as it now is. They are in order, and do not overlap."""
        shifts = _Shifts([], [], [])
        pieces = []
        old_position = 0
        new_position = 0
        for start, end, replacement in edits:
            pieces += [self.text[old_position:start], replacement]
            new_start = new_position + start - old_position
            new_position = new_start + len(replacement)
            old_position = end
            if end - start != 1 or len(replacement) != 1:
                shifts.new_starts.append(new_start)
                shifts.new_ends.append(new_position)
                shifts.old_spans.append((start, end))
        if pieces:
            self.text = "".join(pieces) + self.text[old_position:]
        if shifts.old_spans:
            self._rounds.append(shifts)

    def source_spans(self, spans: list[Span]) -> list[Span]:
        """Where these spans of `text`, of which none is empty, lie in the source."""
        for shifts in reversed(self._rounds):
            spans = [(shifts.origin(start)[0], shifts.origin(end - 1)[1]) for start, end in spans]
        return spans
