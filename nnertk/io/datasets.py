"""Records as the Python interface takes them: a file, or texts, dictionaries and `Record`s."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nnertk.data import Record
from nnertk.data.validation import lone_surrogate_error, parse_record
from nnertk.data.values import python_value
from nnertk.errors import InputError, InputTypeError, first_line
from nnertk.io.json import encode_json
from nnertk.io.jsonl import annotated, read_records
from nnertk.io.reading import input_name

StrPath = str | os.PathLike[str]
RecordLike = str | Mapping[str, Any] | Record
Data = StrPath | Iterable[RecordLike]

_TABLE_LIBRARIES = {"pandas", "polars", "pyarrow", "dask", "modin", "cudf", "pyspark"}


def path_of(data: Data) -> Path | None:
    return Path(data) if isinstance(data, str | os.PathLike) else None


def load_records(data: Data, name: str) -> Iterator[Record]:
    """The records of a JSONL file, or checked copies of those given. `name` places the latter in messages."""
    return read_records(Path(data)) if isinstance(data, str | os.PathLike) else to_records(data, name)


def load_annotated(data: Data, name: str) -> list[Record]:
    """All of some annotated records, of which there must be at least one."""
    records = list(annotated(load_records(data, name)))
    if records:
        return records
    remedy = "Check that it is the right data."
    path = path_of(data)
    if path:
        raise InputError(input_name(path), "the file has no records", remedy)
    raise InputError(name, "there are no records", remedy)


def to_records(items: Iterable[RecordLike], name: str) -> Iterator[Record]:
    """Copies, held to the contract of a file's lines. Messages place each as `name` and its number, from 1."""
    if isinstance(items, str | Mapping | Record):
        raise InputTypeError(name, "this must be many texts or records, and is one", "Put it in a list.")
    _refuse_table(items, name)
    try:
        numbered = enumerate(items, 1)
    except TypeError:
        raise InputTypeError(name, f"this is of type {type(items).__name__}", "Pass texts or records.") from None
    return (_to_record(item, name, number) for number, item in numbered)


def _refuse_table(value: object, place: str) -> None:
    """Iterating over a data frame gives its columns, or their names, which would pass for texts."""
    kind = type(value)
    if hasattr(kind, "columns") and any(base.__module__.partition(".")[0] in _TABLE_LIBRARIES for base in kind.__mro__):
        remedy = 'Pass its column of texts, as in table["text"], or its rows as dictionaries.'
        raise InputTypeError(place, f"this is a whole table ({kind.__name__}), not texts or records", remedy)


def _checked_type(item: object, place: str) -> RecordLike:
    if not isinstance(item, Mapping | Record):
        _refuse_table(item, place)
        item = python_value(item)
    if item is None or (isinstance(item, float) and math.isnan(item)):
        raise InputTypeError(place, f"the text is missing ({item})", 'Leave it out, or put "" in its place.')
    if not isinstance(item, str | Mapping | Record):
        raise InputTypeError(place, f"this is of type {type(item).__name__}", "Pass a text, a dictionary or a Record.")
    return item


def _to_record(item: RecordLike, file: str, line: int) -> Record:
    if isinstance(item, Record) and item.file:
        file = item.file
        line = item.line
    place = f"{file}:{line}" if line else file
    item = _checked_type(item, place)
    try:
        if isinstance(item, Record):
            value = item.as_dict()
        elif isinstance(item, str):
            value = {"text": item}
        else:
            value = python_value(dict(item))
        encode_json(value)
    except UnicodeEncodeError:
        raise lone_surrogate_error(place) from None
    except (TypeError, AttributeError, RecursionError) as error:
        cause = f"this is not a record that JSON can hold ({first_line(error)})"
        raise InputError(place, cause, "Use texts, numbers, lists and dictionaries of Python's own types.") from None
    record = parse_record(value, file, line)
    if isinstance(item, Record) and item.file and item.place:
        record.place = item.place
    return record
