"""An excerpt as lines for a terminal: its text, and under it a bar for each mention."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from zlib import crc32

from rich.cells import cell_len
from rich.text import Text

from nnertk.display.excerpts import Excerpt
from nnertk.display.layout import Piece, cut, lanes
from nnertk.evaluation.verdicts import Mark, Verdict
from nnertk.io.tables import printable

_TYPE_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red", "bright_cyan", "bright_magenta")
_COLOURS = {
    Verdict.CORRECT: "green",
    Verdict.MISSED: "blue",
    Verdict.FALSE: "red",
    Verdict.WRONG_TYPE: "magenta",
    Verdict.WRONG_BOUNDARY: "yellow",
    Verdict.EXPECTED: "blue",
}


def draw(excerpt: Excerpt, width: int) -> Iterator[Text]:
    """The excerpt's lines, which wrap early enough to leave room for a label after any bar."""
    pieces, marks = cut(excerpt)
    room = max(width // 2, width - max((cell_len(printable(mark.label)) + 2 for mark in marks), default=0))
    breaks = _line_breaks(pieces, room)
    waiting, open_ = sorted(marks, reverse=True, key=lambda mark: mark[:4]), list[Mark]()
    for first, last in pairwise(breaks):
        while waiting and waiting[-1].start < last:
            open_.append(waiting.pop())
        yield Text("".join(piece.with_space for piece in pieces[first:last]).rstrip())
        yield from _bars(pieces[first:last], first, open_)
        open_ = [mark for mark in open_ if mark.end > last]


def _line_breaks(pieces: list[Piece], room: int) -> list[int]:
    """The pieces that start a line: after a space, unless the line has none."""
    breaks, columns, after_space = [0], _columns(pieces), 0
    for index, piece in enumerate(pieces):
        while index > breaks[-1] and columns[index] + cell_len(piece.text) - columns[breaks[-1]] > room:
            breaks.append(after_space if after_space > breaks[-1] else index)
        after_space = index + 1 if piece.spaced else after_space
    return [*breaks, len(pieces)]


def _columns(pieces: list[Piece]) -> list[int]:
    return list(accumulate((cell_len(piece.text) + piece.spaced for piece in pieces), initial=0))


def _bars(line: list[Piece], first: int, marks: list[Mark]) -> list[Text]:
    columns = _columns(line)
    bars = []
    for mark in marks:
        start, last = max(mark.start - first, 0), min(mark.end - first, len(line)) - 1
        cells = max(1, columns[last] + cell_len(line[last].text) - columns[start])
        bar = ("╌" if mark.verdict in (Verdict.MISSED, Verdict.EXPECTED) else "─") * cells
        bar = ("«" + bar[1:] if mark.start < first else bar) + ("»" if mark.end > first + len(line) else "")
        colour = _COLOURS.get(mark.verdict) or _TYPE_COLOURS[crc32(mark.type.encode()) % len(_TYPE_COLOURS)]
        bars.append((columns[start], Text(f"{bar} {printable(mark.label)}", colour)))
    found = lanes([(column, column + bar.cell_len + 1) for column, bar in bars], [m.end - m.start for m in marks])
    rows = [Text() for _ in range(max(found, default=-1) + 1)]
    for (column, drawn), lane in sorted(zip(bars, found, strict=True), key=lambda pair: pair[0][0]):
        rows[lane].append(" " * (column - rows[lane].cell_len)).append(drawn)
    return rows
