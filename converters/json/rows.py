"""The rows that the general JSON reader sees: objects, whether a file holds objects, spaCy's pairs or a table."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

from nnertk.converters.json.arrow import is_table, table_rows
from nnertk.converters.json.items import SAMPLE_ITEMS, Item, items, looks_like_json
from nnertk.converters.json.keys import Object, flatten, has_content, is_mention_name, with_lists_parsed
from nnertk.converters.sources import Source
from nnertk.errors import InputError


class Row(NamedTuple):
    load: Callable[[], Object]
    """Decodes the row. It is put off, so that a broken row can be skipped."""
    place: str
    name: str
    """For a document that has none."""


def has_rows(source: Source) -> bool:
    return is_table(source) or looks_like_json(source)


def rows(source: Source, names: tuple[str, ...] = (), prefix: str = "") -> Iterator[Row]:
    """The file's rows. `names` are the keys that the user gave, and `prefix` starts each row's name."""
    if is_table(source):
        for number, value in enumerate(table_rows(source), 1):
            yield Row(partial(with_lists_parsed, value), f"{source.name}, row {number}", f"{prefix}{number}")
        return
    found = items(source, prefix)
    first = [*islice(found, 2)]
    if len(first) == 1 and (wrapped := _wrapped(first[0], names)):
        for number, inner in enumerate(wrapped, 1):
            place = f"{source.name}, item {number}"
            yield Row(partial(_as_object, inner, place), place, f"{prefix}{number}")
    else:
        for item in chain(first, found):
            yield Row(partial(_load, item), item.place, item.name)


def _load(item: Item) -> Object:
    return _as_object(item.value(), item.place)


def _is_pair(value: Any) -> bool:
    return (
        isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], dict | list)
    )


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
    if (transposed := _rows_of_columns(value)) and all(map(has_content, transposed[:1])):
        return transposed
    if not flatten(value).keys().isdisjoint(names):
        return []
    if len(value) > 1 and all(isinstance(inner, dict) and has_content(inner) for inner in value.values()):
        return [{"id": key} | inner for key, inner in value.items()]
    if len(value) == 1 and isinstance(only := next(iter(value.values())), dict) and not has_content(only):
        value = only  # Rasa wraps its list twice.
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

    values = _loadable(source, names) if has_rows(source) else iter(())
    first = [*islice(values, SAMPLE_ITEMS)]
    lists = [inner for value in first for inner in mention_values(value)]
    if lists and not any(lists):
        first += islice((value for value in values if any(mention_values(value))), SAMPLE_ITEMS)
    elif missing := [name for name in names if not any(value.get(name) for value in first)]:
        first += islice((value for value in values if any(map(value.get, missing))), SAMPLE_ITEMS)
    return first


def _loadable(source: Source, names: tuple[str, ...]) -> Iterator[Object]:
    with suppress(InputError):
        for row in rows(source, names):
            with suppress(InputError):
                yield flatten(row.load())
