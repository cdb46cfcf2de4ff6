"""Records as JSON Lines."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from nnertk.data import Record
from nnertk.data.validation import parse_record
from nnertk.errors import InputError
from nnertk.io.json import decode_json, encode_json
from nnertk.io.reading import input_name, read_lines
from nnertk.io.writing import open_output


def parse_line(line: str, name: str, number: int) -> Record:
    return parse_record(decode_json(line, name, number), name, number)


def read_records(path: Path) -> Iterator[Record]:
    """Stream a file's records, checking each."""
    name = input_name(path)
    return (parse_line(line, name, number) for number, line in read_lines(path) if line and not line.isspace())


def annotated(records: Iterable[Record]) -> Iterator[Record]:
    """The same records, each of which must have its entities."""
    for record in records:
        if record.entities is None:
            remedy = 'Annotate it, or write "entities": [] if it has no mentions.'
            raise InputError(record.place, 'the record has no "entities", so it is unannotated', remedy)
        yield record


def encode_record(record: Record) -> bytes:
    """The record as one line."""
    return encode_json(record.as_dict()) + b"\n"


def write_records(records: Iterable[Record], path: Path) -> None:
    with open_output(path) as stream:
        for record in records:
            stream.write(encode_record(record))
