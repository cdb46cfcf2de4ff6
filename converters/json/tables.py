"""CSV files and workbooks with a record a row, whose tags or spans are lists saved as text."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from nnertk.converters.columns.sheets import SHEETS_LEFT_OUT
from nnertk.converters.json.keys import TEXT, TOKENS, is_mention_name
from nnertk.data import Account
from nnertk.errors import InputError
from nnertk.io.rows import Cells, Row, cell_text
from nnertk.io.rows.delimited import delimited_rows
from nnertk.io.rows.headers import find_header, first_rows, unique_keys
from nnertk.io.rows.workbooks import is_workbook, open_sheets
from nnertk.io.source import Source

_SAMPLE_ROWS = 500
_LIST = re.compile(r"""\[\s*[{\[("'0-9]""")


class TableRow(NamedTuple):
    """A row's cells, or why it cannot be read, with the keys that the header gives them."""

    place: str
    keys: list[str]
    cells: Cells | InputError


@lru_cache(maxsize=1)
def is_table_of_records(source: Source, names: tuple[str, ...] = ()) -> bool:
    """Whether a column of mentions, or one of the `names` that the user gave, has a list in its first rows."""
    if not is_workbook(source) and not _LIST.search(source.head):
        return False
    with suppress(InputError), closing(table_rows(source, names, Account())) as rows:
        return any(_has_list(row, names) for row in islice(rows, _SAMPLE_ROWS))
    return False


def _has_list(row: TableRow, names: tuple[str, ...]) -> bool:
    if isinstance(row.cells, InputError):
        return False
    named = {name.casefold() for name in names}
    for key, cell in zip(row.keys, map(cell_text, row.cells), strict=False):
        if _LIST.match(cell) and cell.endswith("]") and (key.casefold() in named or is_mention_name(key)):
            return True
    return False


def table_rows(source: Source, names: tuple[str, ...], account: Account) -> Generator[TableRow, None, None]:
    """The rows below each header, which has one of the user's `names` or a usual name for a text or tokens."""
    columns = (*names, *TEXT, *TOKENS)
    if is_workbook(source):
        with open_sheets(source) as sheets:
            for sheet in sheets:
                if sheet.is_visible and _header_index(sheet.first_rows, columns) is not None:
                    yield from _below_header(sheet.rows(), columns, sheet.name, account)
                else:
                    account.note_name(SHEETS_LEFT_OUT, sheet.name)
        return
    for column in columns:
        if _has_column(source, column):
            yield from _below_header(delimited_rows(source, column), columns, source.name, account)
            return


def _has_column(source: Source, column: str) -> bool:
    if column.casefold() not in source.head.casefold():
        return False
    _, top, _ = first_rows(delimited_rows(source, column))
    return find_header(top, column) is not None


def _header_index(rows: list[Cells], columns: tuple[str, ...]) -> int | None:
    indexes = [find_header(rows, column) for column in columns]
    return min((index for index in indexes if index is not None), default=None)


def _below_header(rows: Iterator[Row], columns: tuple[str, ...], name: str, account: Account) -> Iterator[TableRow]:
    first, top, later = first_rows(rows)
    index = _header_index(top, columns)
    if index is None:
        return
    account.note("lines above a header, left out", index)
    keys = unique_keys([cell_text(cell) for cell in top[index]])
    for number, cells in chain(first[index + 1 :], later):
        yield TableRow(f"{name}:{number}", keys, cells)
