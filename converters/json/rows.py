"""The rows that the general JSON reader sees: objects, whether a file holds objects, spaCy's pairs or a table."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

from nnertk.converters.json.items import SAMPLE_ITEMS, Item, items, looks_like_json
from nnertk.converters.json.keys import Object, flatten, has_content, is_mention_name, parse_list, with_lists_parsed
from nnertk.converters.json.tables import TableRow, is_table_of_records, table_rows
from nnertk.data import Account
from nnertk.errors import InputError
from nnertk.io.fields import Fields
from nnertk.io.rows.arrow import is_arrow, open_arrow
from nnertk.io.rows.headers import cells_by_key
from nnertk.io.source import Source


class ObjectRow(NamedTuple):
    """A row that has not been decoded yet, so that a broken one can be skipped."""

    load: Callable[[], Object]
    place: str
    name: str
    """For a document that has none."""


def row_keys(fields: Fields) -> tuple[str, ...]:
    """The names that `--field` gives to keys of a row, and not of a span."""
    return tuple(name for role, name in fields if role not in ("start", "end", "type"))


def has_rows(source: Source, names: tuple[str, ...] = ()) -> bool:
    """Whether the file is JSON, Arrow, or a table with a record a row."""
    return is_arrow(source) or looks_like_json(source) or is_table_of_records(source, names)


def object_rows(source: Source, names: tuple[str, ...], prefix: str, account: Account) -> Iterator[ObjectRow]:
    """The file's rows. `names` are the keys that the user gave, and `prefix` starts each row's name."""
    if is_arrow(source):
        with open_arrow(source) as table:
            for number, cells in table.rows:
                row = TableRow(f"{source.name}, row {number}", table.header, cells)
                yield ObjectRow(partial(_load_typed_cells, row), row.place, f"{prefix}{number}")
    elif not looks_like_json(source) and is_table_of_records(source, names):
        for number, row in enumerate(table_rows(source, names, account), 1):
            yield ObjectRow(partial(_load_text_cells, row), row.place, f"{prefix}{number}")
    else:
        yield from _json_rows(source, names, prefix)


def _json_rows(source: Source, names: tuple[str, ...], prefix: str) -> Iterator[ObjectRow]:
    all_items = items(source, prefix)
    first_items = list(islice(all_items, 2))
    wrapped = _wrapped(first_items[0], names) if len(first_items) == 1 else []
    if wrapped:
        for number, inner in enumerate(wrapped, 1):
            place = f"{source.name}, item {number}"
            yield ObjectRow(partial(_as_object, inner, place), place, f"{prefix}{number}")
    else:
        for item in chain(first_items, all_items):
            yield ObjectRow(partial(_load, item), item.place, item.name)


def _load_typed_cells(row: TableRow) -> Object:
    return with_lists_parsed(cells_by_key(row.cells, row.keys, row.place))


def _load_text_cells(row: TableRow) -> Object:
    """A spreadsheet has no null and no types: an empty cell is missing, and a list is saved as text."""
    value = {}
    for key, cell in cells_by_key(row.cells, row.keys, row.place).items():
        if cell is None or cell == "":
            continue
        text = str(cell)
        value[key] = parse_list(text) if text.startswith(('["', "['")) else text
    return with_lists_parsed(value)


def _load(item: Item) -> Object:
    return _as_object(item.value(), item.place)


def _is_pair(value: Any) -> bool:
    """Whether it is a text and its entities, as spaCy 2 has them."""
    match value:
        case [str(), dict() | list()]:
            return True
    return False


def _as_object(value: Any, place: str) -> Object:
    if isinstance(value, dict):
        return with_lists_parsed(value)
    if _is_pair(value):
        text, annotation = value
        return {"text": text} | (annotation if isinstance(annotation, dict) else {"entities": annotation})
    remedy = 'Write it as in {"text": "Velmora fell", "spans": [{"start": 0, "end": 7, "label": "GPE"}]}.'
    raise InputError(place, "this is neither a JSON object nor a pair of a text and its entities", remedy)


def _wrapped(item: Item, names: tuple[str, ...]) -> list[Any]:
    """The records of a file's only object, if it merely holds their list, as `{"data": [...]}` does."""
    try:
        value = item.value()
    except InputError:
        return []
    if not isinstance(value, dict) or has_content(value):
        return []
    transposed = _rows_of_columns(value)
    if transposed and has_content(transposed[0]):
        return transposed
    if not flatten(value).keys().isdisjoint(names):
        return []
    if len(value) > 1 and all(isinstance(inner, dict) and has_content(inner) for inner in value.values()):
        return [{"id": key} | inner for key, inner in value.items()]
    if len(value) == 1:
        (only,) = value.values()
        if isinstance(only, dict) and not has_content(only):  # Rasa wraps its list twice.
            value = only
    lists = [[row for row in inner if row is not None] for inner in value.values() if isinstance(inner, list)]
    lists = [inner for inner in lists if inner and _is_record(inner[0], names)]
    return lists[0] if len(lists) == 1 else []


def _rows_of_columns(value: Object) -> list[Object]:
    """The rows of a table saved a column at a time: in lists, or as pandas does, in objects keyed by the index."""
    columns = [dict(enumerate(inner)) if isinstance(inner, list) else inner for inner in value.values()]
    if not columns or not all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return []
    return [{key: column[index] for key, column in zip(value, columns, strict=True)} for index in columns[0]]


def _is_record(value: Any, names: tuple[str, ...]) -> bool:
    if not isinstance(value, dict):
        return _is_pair(value)
    return any(key in names or isinstance(inner, list) for key, inner in value.items())


@lru_cache(maxsize=1)
def sample_rows(source: Source, names: tuple[str, ...] = ()) -> list[Object]:
    """The first rows, flattened, and later ones with mentions if those have none. A reader reports the broken ones."""

    def mention_values(value: Object) -> list[Any]:
        return [inner for key, inner in value.items() if is_mention_name(key) and isinstance(inner, list | dict)]

    values = _loadable(source, names) if has_rows(source, names) else iter(())
    first = list(islice(values, SAMPLE_ITEMS))
    lists = [inner for value in first for inner in mention_values(value)]
    missing = [name for name in names if not any(value.get(name) for value in first)]
    if lists and not any(lists):
        first += islice((value for value in values if any(mention_values(value))), SAMPLE_ITEMS)
    elif missing:
        first += islice((value for value in values if any(map(value.get, missing))), SAMPLE_ITEMS)
    return first


def _loadable(source: Source, names: tuple[str, ...]) -> Iterator[Object]:
    with suppress(InputError):
        for row in object_rows(source, names, "", Account()):
            with suppress(InputError):
                yield flatten(row.load())
