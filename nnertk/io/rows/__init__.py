"""A `Source` as rows, with one reader for each kind of file. `convert` and `predict` both read through these.

A row that cannot be read is yielded as its `InputError`, so that a caller may skip it. A fault past which
nothing can be read is raised.
"""

from collections.abc import Sequence
from typing import Any

from nnertk.data import Record
from nnertk.errors import InputError
from nnertk.io import reading

Cells = Sequence[Any]

Row = tuple[int, Cells | InputError]
"""A row's number from 1, with its cells or why it cannot be read."""

Item = Record | InputError
"""A record, or why it cannot be read."""


def cell_text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def is_blank(cells: Cells) -> bool:
    return not any(map(cell_text, cells))


def within_limit(cells: Cells, place: str) -> Cells | InputError:
    """The cells, or an error if they hold more than a row may."""
    if _size(cells) > reading.MAX_LINE_BYTES:
        return reading.too_long_error(place, "row", "Split it into several rows.")
    return cells


def _size(value: Any) -> int:
    """The bytes of its texts, at any depth."""
    if isinstance(value, str):
        return len(value) if value.isascii() else len(value.encode(errors="surrogatepass"))
    if isinstance(value, bytes):
        return len(value)
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return 0
