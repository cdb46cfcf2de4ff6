"""Tables of texts to tag: each row of a CSV file, a workbook, Parquet or Arrow becomes a record."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, time
from itertools import chain
from typing import NamedTuple

import msgspec

from nnertk.data import Record
from nnertk.data.partial import KEY
from nnertk.data.validation import parse_record
from nnertk.errors import InputError, first_few, plural
from nnertk.io.fields import find_column
from nnertk.io.record_fields import with_fields
from nnertk.io.rows import Cells, Item, Row, cell_text
from nnertk.io.rows.arrow import open_arrow
from nnertk.io.rows.delimited import delimited_rows
from nnertk.io.rows.headers import cells_by_key, count_filled, find_header, first_rows, unique_keys
from nnertk.io.rows.workbooks import open_sheets
from nnertk.io.source import Source

Report = Callable[[str], None]


class Columns(NamedTuple):
    """What the user says of a table."""

    fields: Mapping[str, str] = {}
    """The column or key for each role."""
    has_header: bool | None = None
    keeps_cells: bool = False
    """Whether `Record.extra` has the other cells as they are, under their own names, and not as JSONL needs them."""

    @property
    def content(self) -> str:
        """The name or number of the column to tag."""
        return self.fields.get("text") or self.fields.get("tokens") or "text"


def delimited_items(source: Source, columns: Columns, report: Report) -> Iterator[Item]:
    return _items_below_header(delimited_rows(source, columns.content), source.name, columns, report)


def arrow_items(source: Source, columns: Columns) -> Iterator[Item]:
    with open_arrow(source) as table:
        yield from _items(table.header, table.rows, source.name, columns)


def workbook_items(source: Source, columns: Columns, report: Report) -> Iterator[Item]:
    """The records of each visible sheet that has the named column, or else of the first sheet."""
    with open_sheets(source) as sheets:
        visible = [sheet for sheet in sheets if sheet.is_visible]
        with_column = [sheet for sheet in visible if find_header(sheet.first_rows, columns.content) is not None]
        chosen = with_column or visible[:1]
        left_out = [sheet.title for sheet in sheets if sheet not in chosen]
        if left_out:
            which = f"that are hidden or have no '{columns.content}'"
            report(f"Left out sheets of {source.name} {which}: {first_few(left_out)}.")
        for sheet in chosen:
            empty = 0
            for item in _items_below_header(sheet.rows(), sheet.name, columns, report):
                if isinstance(item, Record):
                    empty += item.text == ""
                    _drop_midnights(item)
                yield item
            if empty:
                hint = "A formula has none until Excel saves it."
                report(f"{sheet.name} has {plural(empty, 'row')} with no text. {hint}")


def _items_below_header(rows: Iterable[Row], name: str, columns: Columns, report: Report) -> Iterator[Item]:
    """The records of a CSV file or a sheet, in which the header has to be found."""
    first, top, later = first_rows(rows)
    if not first:
        return
    _, first_cells = first[0]
    if isinstance(first_cells, InputError):
        raise first_cells

    has_header = columns.has_header
    index = find_header(top, columns.content)
    is_guessed = index is None and has_header is None and columns.content.isdecimal()
    if index is None:
        index = _first_wide_row(top)
    place = f"{name}:{first[index][0]}"
    if is_guessed:
        has_header = _reads_as_names(top[index])
        if has_header:
            report(f"{place} is read as the header. If that is wrong, add --no-header.")
        else:
            report(f"{place} is read as data. If that is wrong, add --header.")

    if has_header is False:
        header = [""] * max(map(len, top))
    else:
        header = [cell_text(cell) for cell in top[index]]
        first = first[index + 1 :]
        if index:
            report(f"Left out {plural(index, 'row')} above the header at {place}.")
    yield from _items(header, chain(first, later), name, columns)


def _first_wide_row(rows: Sequence[Cells]) -> int:
    """The index of the first row that is not a title of one cell."""
    return next((index for index, cells in enumerate(rows) if count_filled(cells) > 1), 0)


def _reads_as_names(cells: Cells) -> bool:
    """Whether each cell that is filled is one or two words, and starts with a letter."""
    names = filter(None, map(cell_text, cells))
    return all(name[0].isalpha() and len(name.split()) <= 2 and len(name) < 40 for name in names)


def _items(header: Sequence[str], rows: Iterable[Row], name: str, columns: Columns) -> Iterator[Item]:
    """A record for each row. The cells that are not tagged pass through, under their columns' names or numbers."""
    keys = unique_keys(header)
    named = _with_default_fields(columns.fields, header, name)
    indexes = {role: _column_index(column, header, name) for role, column in named.items()}
    fields = {role: keys[index] for role, index in indexes.items()}
    needed = max(indexes.values()) + 1
    extra_keys = _extra_keys(keys, fields)
    for number, cells in rows:
        place = f"{name}:{number}"
        try:
            row = cells_by_key(cells, keys, place, needed)
            value = msgspec.to_builtins(row, enc_hook=str)  # Dates and decimals become text, and bytes base64.
            record = parse_record(with_fields(value, fields, place), name, number)
            if columns.keeps_cells:
                record.extra = {extra_key: row.get(key) for key, extra_key in extra_keys.items()}
            yield record
        except InputError as error:
            yield error


def _extra_keys(keys: Sequence[str], fields: Mapping[str, str]) -> dict[str, str]:
    """For each column that is not tagged, its key in `Record.extra`. That is its own, unless nnertk reads that key."""
    tagged = {key for role, key in fields.items() if role != "id"}
    extra_keys = {key: key for key in keys if key not in tagged}
    if KEY in extra_keys:
        while extra_keys[KEY] in keys:
            extra_keys[KEY] = f"source_{extra_keys[KEY]}"
    return extra_keys


def _drop_midnights(record: Record) -> None:
    """A workbook saves a date as that day's midnight."""
    for key, value in record.extra.items():
        if isinstance(value, datetime) and value.time() == time.min:
            record.extra[key] = value.date()


def _with_default_fields(given: Mapping[str, str], header: Sequence[str], name: str) -> dict[str, str]:
    """A role that the user did not give goes to the column that has its name."""
    fields = dict(given)
    names = {cell.casefold() for cell in header}
    if "text" not in fields and "tokens" not in fields:
        if "text" in names:
            fields["text"] = "text"
        elif "tokens" in names:
            fields["tokens"] = "tokens"
        else:
            remedy = f"Name the one to tag with --field text=NAME. The columns: {first_few(unique_keys(header), 12)}."
            raise InputError(name, "there is no column 'text'", remedy)
    for column in ("doc_id", "id"):
        if column in names:
            fields.setdefault("id", column)
    return fields


def _column_index(column: str, header: Sequence[str], name: str) -> int:
    index = find_column(column, header, name)
    if not column.isdecimal() and header.count(header[index]) > 1:
        raise InputError(name, f"several columns are called '{column}'", "Give --field the number of one, from 1.")
    return index
