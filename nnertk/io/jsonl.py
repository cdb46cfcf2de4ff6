"""Records as JSON Lines."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from nnertk.data import Entity, Record, Span
from nnertk.data.validation import checked, parse_record
from nnertk.errors import InputError
from nnertk.io.json import decode_json, encode_json
from nnertk.io.reading import input_name, read_lines
from nnertk.io.writing import open_output


class _PlainEntity(Struct, forbid_unknown_fields=True, gc=False):
    type: str
    start: int | None = None
    end: int | None = None
    text: str | None = None
    char_start: int | None = None
    char_end: int | None = None
    score: float | None = None

    def entity(self) -> Entity:
        return Entity(
            start=self.start,
            end=self.end,
            type=self.type,
            text=self.text,
            char_start=self.char_start,
            char_end=self.char_end,
            score=self.score,
        )


class _PlainRecord(Struct, forbid_unknown_fields=True, gc=False):
    """One with no key of the user's and no gaps, as most are. It is parsed and its types are checked in one pass."""

    doc_id: str | int | None = None
    text: str | None = None
    tokens: list[str] | None = None
    pos: list[str] | None = None
    offsets: list[Span] | None = None
    entities: list[_PlainEntity] | None = None

    def record(self) -> Record:
        entities = None if self.entities is None else [entity.entity() for entity in self.entities]
        return Record(
            doc_id=self.doc_id,
            text=self.text,
            tokens=self.tokens,
            pos=self.pos,
            offsets=self.offsets,
            entities=entities,
        )


_PLAIN = msgspec.json.Decoder(_PlainRecord)


def parse_line(line: str, name: str, number: int) -> Record:
    try:
        plain = _PLAIN.decode(line)
    except (msgspec.DecodeError, UnicodeError):
        plain = None
    if plain and (plain.tokens or plain.text):
        return checked(plain.record(), name, number)
    # The longer way keeps other keys, and explains any fault.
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
    if not record.extra and not any(entity.extra for entity in record.entities or ()):
        with suppress(TypeError):  # A caller's own record may hold NumPy's numbers.
            return msgspec.json.encode(replace(record, place="", file="", line=0)) + b"\n"
    return encode_json(record.as_dict()) + b"\n"


def write_records(records: Iterable[Record], path: Path) -> None:
    with open_output(path) as stream:
        for record in records:
            stream.write(encode_record(record))
