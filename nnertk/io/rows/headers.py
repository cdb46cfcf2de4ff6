"""Finding a table's header, and naming each row's cells by it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from nnertk.errors import InputError, plural
from nnertk.io.rows import Cells, Row, cell_text, is_blank

HEADER_ROWS = 20
"""The header is sought among this many rows."""


def first_rows(rows: Iterable[Row]) -> tuple[list[Row], list[Cells], Iterator[Row]]:
    """The rows that may hold the header, their cells (none for a broken row), and the rest. Blank rows are left out.

    A fault that ends the reading is raised by the rest, so that the rows above it are not lost.
    """
    filled = ((number, cells) for number, cells in rows if isinstance(cells, InputError) or not is_blank(cells))
    first: list[Row] = []
    rest: Iterator[Row] = filled
    try:
        for row in islice(filled, HEADER_ROWS):
            first.append(row)
    except InputError as error:
        if not first:
            raise
        rest = _raising(error)
    return first, [() if isinstance(cells, InputError) else cells for _, cells in first], rest


def _raising(error: InputError) -> Iterator[Row]:
    yield from ()
    raise error


def find_header(rows: Sequence[Cells], column: str) -> int | None:
    """The index of the row that names this column. Only titles, which are narrower, may stand above it."""
    widest = 0
    for index, cells in enumerate(rows):
        width = count_filled(cells)
        names = [cell_text(cell).casefold() for cell in cells]
        if width > widest and column.casefold() in names:
            return index
        widest = max(widest, width)
    return None


def count_filled(cells: Cells) -> int:
    return sum(1 for cell in cells if cell_text(cell))


def unique_keys(header: Sequence[str]) -> list[str]:
    """A key for each column. One whose name is empty or repeated gets its number."""
    counts = Counter(header)
    keys = []
    for number, name in enumerate(header, 1):
        key = name
        if not name or counts[name] > 1:
            key = f"{name or 'column'}_{number}"
            while key in counts:  # Another column has that very name.
                key += f"_{number}"
        keys.append(key)
    return keys


def cells_by_key(cells: Cells | InputError, keys: Sequence[str], place: str, needed: int = 0) -> dict[str, Any]:
    """A row as an object. It must have the `needed` number of cells, and nothing beyond the table's columns."""
    if isinstance(cells, InputError):
        raise cells
    if len(cells) < needed or not is_blank(cells[len(keys) :]):
        cause = f"the row has {plural(len(cells), 'cell')}, and the table {plural(len(keys), 'column')}"
        remedy = "Put quotes around a cell that holds the delimiter or a line break."
        if len(cells) < needed:
            remedy = "Add the missing cells, or put quotes around a cell that holds a line break."
        raise InputError(place, cause, remedy)
    return dict(zip(keys, cells, strict=False))
