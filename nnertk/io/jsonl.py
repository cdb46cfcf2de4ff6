"""Records as JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from nnertk.data.records import Record
from nnertk.data.validation import half_a_character, parse_record, too_deep
from nnertk.errors import InputError
from nnertk.io.reading import input_name, read_lines
from nnertk.io.writing import open_output

_LONE_SURROGATE = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}(?!\\ud[c-f])", re.IGNORECASE)


def decode_json(text: str, name: str, first_line: int = 1, shape: Any = Any) -> Any:
    """`text` starts on `first_line` of the file `name`."""
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.DecodeError as error:
        byte = re.search(r"\(byte (\d+)\)", str(error))
        line = first_line + text.rstrip().encode().count(b"\n", 0, int(byte[1]) if byte else None)
        if _LONE_SURROGATE.search(text):
            raise half_a_character(f"{name}:{line}") from None
        cause = f"broken JSON: {str(error).removeprefix('JSON is malformed: ')}"
        remedy = "Each line must hold one whole JSON object." if shape is Any else "Mend it, or export it again."
        raise InputError(f"{name}:{line}", cause, remedy) from None
    except RecursionError:
        raise too_deep(f"{name}:{first_line}") from None


def parse_line(line: str, name: str, number: int) -> Record:
    return parse_record(decode_json(line, name, number), f"{name}:{number}")


def read_records(path: Path) -> Iterator[Record]:
    """Stream a file's records, checking each."""
    name = input_name(path)
    return (parse_line(line, name, number) for number, line in read_lines(path) if line and not line.isspace())


def annotated(records: Iterable[Record]) -> Iterator[Record]:
    """For where every record must have its entities."""
    for record in records:
        if record.entities is None:
            remedy = 'Annotate it, or write "entities": [] if it has no mentions.'
            raise InputError(record.place, 'the record has no "entities", so it is unannotated', remedy)
        yield record


def as_object(record: Record) -> dict[str, Any]:
    """The record as JSON holds it."""
    fields: dict[str, Any] = msgspec.to_builtins(record)
    fields.pop("place", None)
    for item in (*fields.get("entities", ()), fields):
        item.update(item.pop("extra", ()))
    return fields


def encode_record(record: Record) -> bytes:
    """The record as one line."""
    return msgspec.json.encode(as_object(record)) + b"\n"


def write_records(records: Iterable[Record], path: Path) -> None:
    with open_output(path) as stream:
        for record in records:
            stream.write(encode_record(record))
