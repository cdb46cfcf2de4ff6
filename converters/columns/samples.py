"""What a column of a file's first rows looks like."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from nnertk.converters.columns.layout import Layout
from nnertk.converters.columns.rows import column_of
from nnertk.converters.columns.tags import (
    OUTSIDE,
    PREFIXED,
)

Table = list[list[str]]
FILLERS = {"", "_", "-", "0"}
"""What may stand in place of O."""
_OUTSIDE_WORDS = {"none", "null", "nan", "na", "n/a", "out", "outside", "other", "o-o"}
"""The same, but only in a column that has no O."""
_TOKEN_ID = re.compile(r"[a-z]?\d+([-_.:][a-z]?\d+)+|[wt]_?\d+")


def most(answers: Iterable[bool]) -> bool:
    """Whether at least half are true, so that a damaged row decides nothing."""
    counts = Counter(answers)
    return counts[True] >= counts[False]


def marked_cells(table: Table, column: int, outside: frozenset[str]) -> list[str]:
    """The column's cells that are inside a mention."""
    return [cell for cell in column_of(table, column) if cell and cell not in outside]


def filler_of(table: Table, column: int, layout: Layout) -> set[str]:
    """What the column has in place of O, if anything. Only a table with delimiters has empty cells at a row's end."""
    cells = column_of(table, column) if layout.delimiter else [row[column] for row in table if column < len(row)]
    commonest = next((cell for cell, _ in Counter(cells).most_common() if not PREFIXED.fullmatch(cell)), "O")
    if commonest.lower() in _OUTSIDE_WORDS and OUTSIDE.isdisjoint(cells):
        return {commonest}
    return {commonest} & FILLERS


def is_number(cell: str) -> bool:
    return cell.removesuffix(".0").isdecimal()  # A spreadsheet may add the `.0`.


def counts_tokens(cells: list[str]) -> bool:
    numbers = [cell.removesuffix(".0") for cell in cells if is_number(cell)]
    return 2 * len(numbers) > len(cells) and not {"1", "2"}.isdisjoint(numbers)


def is_index(table: Table, column: int, has_header: bool) -> bool:
    """Whether the column counts tokens or characters, or names sentences."""
    cells = column_of(table, column)
    rises = sum(float(above) < float(cell) for above, cell in pairwise(filter(is_number, cells)))
    counts = rises > 2 and 2 * rises > len(cells)
    has_ids = 10 * sum(bool(_TOKEN_ID.fullmatch(cell)) for cell in cells) >= 9 * len(cells)
    return counts or has_ids or (column == 0 and counts_tokens(cells)) or repeats_ids(cells, has_header)


def repeats_ids(cells: list[str], has_header: bool) -> bool:
    """Whether the column has a sentence's id on each of its rows, or on the first alone."""
    like_an_id = has_header or any(map(str.isdigit, cells[0]))
    return like_an_id and len(cells) > 2 and most(cell in ("", above) for above, cell in pairwise(cells))
