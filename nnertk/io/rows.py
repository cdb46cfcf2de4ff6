"""From a table's rows, or a JSON object with the user's own keys, to records. `--field` names the parts."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from nnertk.data import Record
from nnertk.data.validation import parse_record
from nnertk.errors import InputError, first_few, plural
from nnertk.io import reading
from nnertk.io.fields import find_column

Item = Record | InputError
"""A record, or why it cannot be read."""

Cells = Sequence[Any]
Row = tuple[int, Cells | InputError]
"""A row's number, with its cells or why it cannot be read."""

ROLES = ("text", "id", "tokens")
HEADER_ROWS = 20
"""The header is sought among this many rows."""

_CONTENT_KEYS = ("text", "tokens", "pos", "offsets", "entities", "nnertk")


class Columns(NamedTuple):
    """What the user says of a table."""

    fields: Mapping[str, str] = {}
    """The column or key for each of `ROLES`."""
    has_header: bool | None = None

    @property
    def content(self) -> str:
        """The name or number of the column to tag."""
        return self.fields.get("text") or self.fields.get("tokens") or "text"

    def find_header(self, rows: Sequence[Cells]) -> int | None:
        """The index of the row that names the column to tag. Only titles, which are narrower, may stand above it."""
        widest = 0
        for index, cells in enumerate(rows):
            if _filled(cells) > widest and self.content.casefold() in map(str.casefold, map(_name, cells)):
                return index
            widest = max(widest, _filled(cells))
        return None


def is_blank(cells: Cells) -> bool:
    return not any(map(_name, cells))


def _first_wide_row(rows: Sequence[Cells]) -> int:
    """The index of the first row that is not a title of one cell."""
    return next((index for index, cells in enumerate(rows) if _filled(cells) > 1), 0)


def sheet_items(rows: Iterable[Row], name: str, columns: Columns, report: Callable[[str], None]) -> Iterator[Item]:
    """The records of a CSV file or a sheet, in which the header has to be found."""
    rows = (row for row in rows if isinstance(row[1], InputError) or not is_blank(row[1]))
    if not (first := [*islice(rows, HEADER_ROWS)]):
        return
    if isinstance(first[0][1], InputError):
        raise first[0][1]
    top = [() if isinstance(cells, InputError) else cells for _, cells in first]
    index, has_header = columns.find_header(top), columns.has_header
    if has_header is False:
        index = 0
    elif index is None:
        index = _first_wide_row(top)
        if has_header is None and columns.content.isdecimal():
            has_header = _reads_as_names(top[index])
            taken, flag = ("the header", "--no-header") if has_header else ("data", "--header")
            report(f"{name}:{first[index][0]} is read as {taken}. If that is wrong, add {flag}.")
    if has_header is False:
        yield from table_items([""] * max(map(len, top)), chain(first, rows), name, columns)
        return
    header = [*map(_name, top[index])]
    if index:
        report(f"Left out {plural(index, 'row')} above the header at {name}:{first[index][0]}.")
    yield from table_items(header, chain(first[index + 1 :], rows), name, columns)


def table_items(header: Sequence[str], rows: Iterable[Row], name: str, columns: Columns) -> Iterator[Item]:
    """A record for each row. The cells that are not tagged pass through, under their columns' names or numbers."""
    keys = _unique_keys(header)
    indexes = {role: _column(column, header, name) for role, column in _with_defaults(columns, header, name).items()}
    fields, needed = {role: keys[index] for role, index in indexes.items()}, max(indexes.values()) + 1
    for number, cells in rows:
        place = f"{name}:{number}"
        try:
            if isinstance(cells, InputError):
                raise cells
            if len(cells) < needed or not is_blank(cells[len(keys) :]):
                cause = f"the row has {plural(len(cells), 'cell')}, and the table {plural(len(keys), 'column')}"
                raise InputError(place, cause, "Put quotes around a cell that holds the delimiter or a line break.")
            if _size(cells) > reading.MAX_LINE_BYTES:
                cause = f"the row is longer than the limit of {reading.MAX_LINE_BYTES // 2**20} MB"
                raise InputError(place, cause, "Split it into several rows.")
            row = dict(zip(keys, cells, strict=False))
            yield parse_record(with_fields(_json_values(row), fields, place), name, number)
        except InputError as error:
            yield error


def with_fields(value: Any, fields: Mapping[str, str], place: str) -> Any:
    """The object with a record's keys. A key of the user's that has one of their names gets `source_` in front."""
    if not fields or not isinstance(value, dict):
        return value
    found = {role: _look_up(value, name, role, place) for role, name in fields.items()}
    parts: dict[str, Any] = {}
    if "id" in found:
        parts["doc_id"] = _as_id(found["id"][1], place)
    if "text" in found:
        parts["text"] = str(_scalar(found["text"][1], "text", place))
    if "tokens" in found:
        parts["tokens"] = found["tokens"][1]
    moved = {key for role, (key, _) in found.items() if role != "id" or key == "doc_id"}
    reserved = {*parts} if found.keys() == {"id"} else {*parts, *_CONTENT_KEYS}
    for key, item in value.items():
        if key not in moved:
            new_key = key
            while new_key in reserved or (new_key != key and new_key in value):
                new_key = f"source_{new_key}"
            parts[new_key] = item
    return parts


def _name(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _size(value: Any) -> int:
    """The bytes of its texts, at any depth."""
    if isinstance(value, str):
        return len(value) if value.isascii() else len(value.encode(errors="surrogatepass"))
    if isinstance(value, list | tuple | dict):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, bytes) else 0


def _filled(cells: Cells) -> int:
    return sum(1 for cell in cells if _name(cell))


def _reads_as_names(cells: Cells) -> bool:
    """Whether each cell that is filled is one or two words, and starts with a letter."""
    return all(name[0].isalpha() and len(name.split()) <= 2 and len(name) < 40 for name in map(_name, cells) if name)


def _unique_keys(header: Sequence[str]) -> list[str]:
    counts = Counter(header)
    return [name if name and counts[name] == 1 else f"{name or 'column'}_{n}" for n, name in enumerate(header, 1)]


def _with_defaults(columns: Columns, header: Sequence[str], name: str) -> dict[str, str]:
    """The fields, with the columns that are called as a record's keys for the roles that were not given."""
    fields, names = dict(columns.fields), {cell.casefold() for cell in header}
    if not fields.keys() & {"text", "tokens"}:
        if not (role := next((role for role in ("text", "tokens") if role in names), None)):
            remedy = f"Name the one to tag with --field text=NAME. The columns: {first_few(_unique_keys(header), 12)}."
            raise InputError(name, "there is no column 'text'", remedy)
        fields[role] = role
    if "id" not in fields and (column := next((column for column in ("doc_id", "id") if column in names), None)):
        fields["id"] = column
    return fields


def _column(column: str, header: Sequence[str], name: str) -> int:
    index = find_column(column, header, name)
    if not column.isdecimal() and header.count(header[index]) > 1:
        raise InputError(name, f"several columns are called '{column}'", "Give --field the number of one, from 1.")
    return index


def _json_values(row: dict[str, Any]) -> Any:
    """Dates and decimals become text, and bytes base64."""
    return msgspec.to_builtins(row, enc_hook=str)


def _look_up(value: dict[str, Any], name: str, role: str, place: str) -> tuple[str, Any]:
    """The key, in any letter case if need be, and its value. `a.b` is the key `b` inside `a`."""
    for key in (name, *(key for key in value if key.strip().casefold() == name.casefold())):
        if key in value:
            return key, value[key]
    outer, _, inner = name.partition(".")
    if inner and isinstance(value.get(outer), dict):
        return name, _look_up(value[outer], inner, role, place)[1]
    remedy = f"Give --field {role}= one of its keys: {first_few([*value], 12) or 'it has none'}."
    raise InputError(place, f"there is no key '{name}'", remedy)


def _scalar(value: Any, role: str, place: str) -> Any:
    """The value, or "" for an empty cell, however the format spells that."""
    if isinstance(value, dict | list | tuple):
        cause = f"the {role} is {'an object' if isinstance(value, dict) else 'a list'}, not one value"
        raise InputError(place, cause, f"Name another key or column with --field {role}=NAME.")
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else value


def _as_id(value: Any, place: str) -> str | int:
    value = _scalar(value, "id", place)
    if isinstance(value, float) and value.is_integer():  # As pandas saves whole numbers, if one is missing.
        return int(value)
    return value if type(value) is int else str(value)
