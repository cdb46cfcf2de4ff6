"""An excerpt as lines for a terminal: its text, and under it a bar for each mention."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple
from zlib import crc32

from rich.cells import cell_len
from rich.text import Text

from nnertk.display.excerpts import Excerpt
from nnertk.display.layout import Piece, cut, lanes
from nnertk.display.marks import Mark, in_order
from nnertk.evaluation.verdicts import Verdict
from nnertk.io.tables import printable

_TYPE_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red", "bright_cyan", "bright_magenta")
_VERDICT_COLOURS = {
    Verdict.CORRECT: "green",
    Verdict.MISSED: "blue",
    Verdict.FALSE: "red",
    Verdict.WRONG_TYPE: "magenta",
    Verdict.WRONG_BOUNDARY: "yellow",
    Verdict.EXPECTED: "blue",
}


class _Bar(NamedTuple):
    column: int
    text: Text
    """The line and its label."""


def draw(excerpt: Excerpt, width: int) -> Iterator[Text]:
    """The excerpt's lines, which wrap early enough to leave room for a label after any bar."""
    pieces, marks = cut(excerpt)
    widest_label = max((cell_len(printable(mark.label)) + 2 for mark in marks), default=0)
    room = max(width // 2, width - widest_label)
    waiting = in_order(marks)[::-1]
    on_line: list[Mark] = []
    for first, end in pairwise(_line_breaks(pieces, room)):
        while waiting and waiting[-1].start < end:
            on_line.append(waiting.pop())
        line = pieces[first:end]
        yield Text("".join(piece.with_space for piece in line).rstrip())
        yield from _rows_of_bars(line, [mark.shifted(-first) for mark in on_line])
        on_line = [mark for mark in on_line if mark.end > end]


def _line_breaks(pieces: list[Piece], room: int) -> list[int]:
    """The pieces that start a line: after a space, unless the line has none."""
    columns = _columns(pieces)
    breaks = [0]
    after_space = 0
    for index, piece in enumerate(pieces):
        right_edge = columns[index] + cell_len(piece.text)
        while index > breaks[-1] and right_edge - columns[breaks[-1]] > room:
            breaks.append(after_space if after_space > breaks[-1] else index)
        if piece.has_space_after:
            after_space = index + 1
    return [*breaks, len(pieces)]


def _columns(pieces: list[Piece]) -> list[int]:
    """The column at which each piece starts."""
    widths = (cell_len(piece.text) + piece.has_space_after for piece in pieces)
    return list(accumulate(widths, initial=0))


def _rows_of_bars(line: list[Piece], marks: list[Mark]) -> list[Text]:
    """`marks` count pieces from the start of the line."""
    columns = _columns(line)
    bars = [_bar(mark, line, columns) for mark in marks]
    extents = [(bar.column, bar.column + bar.text.cell_len + 1) for bar in bars]
    chosen = lanes(extents, [mark.end - mark.start for mark in marks])
    rows = [Text() for _ in range(max(chosen, default=-1) + 1)]
    for bar, lane in sorted(zip(bars, chosen, strict=True), key=lambda pair: pair[0].column):
        row = rows[lane]
        row.append(" " * (bar.column - row.cell_len))
        row.append(bar.text)
    return rows


def _bar(mark: Mark, line: list[Piece], columns: list[int]) -> _Bar:
    """A line under the mark's fragments, with dots under its gaps."""

    def columns_under(start: int, end: int) -> range:
        first = max(start, 0)
        last = min(end, len(line)) - 1
        if first > last:
            return range(0)
        return range(columns[first], max(columns[first] + 1, columns[last] + cell_len(line[last].text)))

    stroke = "╌" if mark.verdict in (Verdict.MISSED, Verdict.EXPECTED) else "─"
    extent = columns_under(mark.start, mark.end)
    covered = {column for fragment in mark.fragments for column in columns_under(*fragment)}
    cells = [stroke if column in covered else "·" for column in extent]
    if mark.start < 0:
        cells[0] = "«"
    if mark.end > len(line):
        cells.append("»")
    return _Bar(extent.start, Text(f"{''.join(cells)} {printable(mark.label)}", _colour(mark)))


def _colour(mark: Mark) -> str:
    if mark.verdict in _VERDICT_COLOURS:
        return _VERDICT_COLOURS[mark.verdict]
    return _TYPE_COLOURS[crc32(mark.type.encode()) % len(_TYPE_COLOURS)]
