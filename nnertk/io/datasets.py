"""Records as the Python interface takes them: a file, or texts, dictionaries and `Record`s."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nnertk.data import Record
from nnertk.data.validation import lone_surrogate_error, parse_record
from nnertk.errors import InputError, first_line
from nnertk.io.json import encode_json
from nnertk.io.jsonl import annotated, as_object, read_records
from nnertk.io.reading import input_name

StrPath = str | os.PathLike[str]
RecordLike = str | Mapping[str, Any] | Record
Data = StrPath | Iterable[RecordLike]


def path_of(data: Data) -> Path | None:
    return Path(data) if isinstance(data, str | os.PathLike) else None


def load_records(data: Data, name: str) -> Iterator[Record]:
    return read_records(Path(data)) if isinstance(data, str | os.PathLike) else to_records(data, name)


def load_annotated(data: Data, name: str) -> list[Record]:
    """All of some annotated records, of which there must be at least one."""
    if not (records := list(annotated(load_records(data, name)))):
        place, cause = (input_name(path), "the file has") if (path := path_of(data)) else (name, "there are")
        raise InputError(place, f"{cause} no records", "Check that it is the right data.")
    return records


def to_records(items: Iterable[RecordLike], name: str) -> Iterator[Record]:
    """Copies, held to the contract of a file's lines. Messages place each as `name` and its number, from 1."""
    if isinstance(items, str | Mapping | Record):
        raise TypeError(f"{name} must be many texts or records, and is one. Put it in a list.")
    return (_to_record(item, name, number) for number, item in enumerate(items, 1))


def _to_record(item: RecordLike, file: str, line: int) -> Record:
    if isinstance(item, Record) and item.file:
        file, line = item.file, item.line
    place = f"{file}:{line}" if line else file
    if not isinstance(item, str | Mapping | Record):
        raise TypeError(f"{place} is of type {type(item).__name__}, not a text, a dictionary or a Record.")
    try:
        value = as_object(item) if isinstance(item, Record) else {"text": item} if isinstance(item, str) else {**item}
        encode_json(value)
    except UnicodeEncodeError:
        raise lone_surrogate_error(place) from None
    except (TypeError, AttributeError, RecursionError) as error:
        cause = f"this is not a record that JSON can hold ({first_line(error)})"
        raise InputError(place, cause, "Use texts, numbers, lists and dictionaries of Python's own types.") from None
    return parse_record(value, file, line)
