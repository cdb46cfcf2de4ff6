"""What `predict` reads: JSON, plain text, tables, folders of them, and standard input."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import IO, NamedTuple

from nnertk.data import Record
from nnertk.data.validation import parse_record
from nnertk.errors import InputError, first_few, plural, valid_utf8
from nnertk.io import reading, signatures
from nnertk.io.delimited import delimited_rows
from nnertk.io.fields import parse_fields
from nnertk.io.json import decode_json
from nnertk.io.json_array import json_values
from nnertk.io.parquet import parquet_items
from nnertk.io.peeking import peek
from nnertk.io.rows import ROLES, Columns, Item, sheet_items, with_fields
from nnertk.io.workbooks import workbook_items

TEXT_ENDINGS = (".txt", ".txt.gz")

_JSON_ARRAY = re.compile(rb'\[\s*({\s*("|$)|\]\s*$|$)')
_INDENTED_OBJECT = re.compile(rb'{ *[\r\n]\s*("|$)')


class InputFormat(StrEnum):
    JSONL = "jsonl"
    TEXT = "text"
    LINES = "lines"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"
    PARQUET = "parquet"


_BY_ENDING = {
    ".txt": InputFormat.TEXT,
    ".csv": InputFormat.CSV,
    ".tsv": InputFormat.TSV,
    ".xlsx": InputFormat.XLSX,
    ".parquet": InputFormat.PARQUET,
}


class InputOptions(NamedTuple):
    """How to read the input."""

    format: InputFormat | None = None
    columns: Columns = Columns()

    @classmethod
    def parse(cls, format_: InputFormat | None, assignments: Iterable[str], has_header: bool | None) -> "InputOptions":
        """From `--from`, each `--field` and `--header`."""
        fields: dict[str, str] = {}
        for role, name in parse_fields(assignments, ROLES):
            if fields.setdefault(role, name) != name:
                raise InputError(f"--field {role}={name}", f"the {role} is named twice", "Name one key or column.")
        if fields and format_ in (InputFormat.TEXT, InputFormat.LINES):
            raise InputError(f"--from {format_}", "plain text has no keys or columns", "Leave out --from or --field.")
        return cls(format_, Columns(fields, has_header))

    @property
    def endings(self) -> tuple[str, ...]:
        """Of the files that a folder gives."""
        return (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl") if self.columns.fields else (".txt", ".jsonl")

    def takes(self, path: Path) -> bool:
        """Whether a folder gives this file. Excel keeps a lock beside an open workbook, named `~$` and its name."""
        return bool(self.format) or (ending_of(path) in self.endings and not path.match("~$*.xlsx"))


class Line(NamedTuple):
    """A line that has not been parsed. It costs far less to send to another process than its record would."""

    text: str
    name: str
    number: int
    fields: dict[str, str] | None
    """The `--field` of a line of JSON, and None for a raw text."""
    doc_id: str


def parsed(item: Item | Line) -> Item:
    if not isinstance(item, Line):
        return item
    text, name, number, fields, doc_id = item
    try:
        if fields is None:
            return parse_record({"doc_id": f"{doc_id}:{number}", "text": text}, name, number)
        return parse_record(with_fields(decode_json(text, name, number), fields, f"{name}:{number}"), name, number)
    except InputError as error:
        return error


def ending_of(path: Path) -> str:
    """In lower case, and before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def list_files(paths: Iterable[Path], options: InputOptions, report: Callable[[str], None]) -> list[str]:
    """The files to read. A folder gives those that the options take, in name order."""
    files: list[str] = []
    for path in paths:
        if reading.is_stream(path) or not path.is_dir():
            reading.check_readable(path)
            files.append(str(path))
            continue
        found, others = list[str](), list[str]()
        for file in reading.files_below(path):
            (found if options.takes(file) else others).append(str(file))
        if not found:
            remedy = "Check the path, or add --from text, or for tables --field text=NAME."
            raise InputError(path, f"the folder has no {' or '.join(options.endings)} file", remedy)
        if others:
            kinds = " nor ".join(options.endings)
            report(f"Left out {plural(len(others), 'file')}, neither {kinds}: {valid_utf8(first_few(others))}.")
        files += found
    return files


def read_items(files: Iterable[str], options: InputOptions, report: Callable[[str], None]) -> Iterator[Item]:
    return map(parsed, read_unparsed(files, options, report))


def read_unparsed(files: Iterable[str], options: InputOptions, report: Callable[[str], None]) -> Iterator[Item | Line]:
    """As `read_items`, with the lines of JSONL and of `--from lines` left for `parsed`."""
    for path in map(Path, files):
        try:
            with reading.open_input(path) as stream:
                yield from _items(stream, path, options, report)
        except InputError as error:
            yield error


def raise_errors(items: Iterable[Item]) -> Iterator[Record]:
    for item in items:
        if isinstance(item, InputError):
            raise item
        yield item


def _detect(path: Path, head: bytes, columns: Columns) -> InputFormat:
    """The format that the first bytes show, or else the name."""
    if head.startswith((signatures.PARQUET, signatures.ZIP)):
        return InputFormat.PARQUET if head.startswith(signatures.PARQUET) else InputFormat.XLSX
    named = _BY_ENDING.get(ending_of(path))
    if named is InputFormat.TEXT and not columns.fields:
        return named
    if _JSON_ARRAY.match(head) or _INDENTED_OBJECT.match(head):
        return InputFormat.JSON
    if head.startswith(b"{"):
        return InputFormat.JSONL
    if ending_of(path) in (".json", ".jsonl", ".ndjson"):
        return InputFormat.JSON if ending_of(path) == ".json" and head.startswith(b"[") else InputFormat.JSONL
    if named and named is not InputFormat.TEXT:
        return named
    if columns.fields:
        return InputFormat.CSV
    return InputFormat.TEXT if head and reading.is_stream(path) else InputFormat.JSONL


def _items(
    stream: IO[bytes], path: Path, options: InputOptions, report: Callable[[str], None]
) -> Iterator[Item | Line]:
    name, doc_id, columns = reading.input_name(path), valid_utf8(path.as_posix()), options.columns
    head, stream = peek(stream)
    format_ = options.format or _detect(path, head, columns)
    if format_ is not InputFormat.PARQUET and not (format_ is InputFormat.XLSX and head.startswith(signatures.ZIP)):
        signatures.refuse_binary(head, name)
    match format_:
        case InputFormat.TEXT:
            yield parse_record({"doc_id": doc_id, "text": _whole_text(stream, name)}, name)
        case InputFormat.LINES | InputFormat.JSONL:
            yield from _lines(stream, name, {**columns.fields} if format_ is InputFormat.JSONL else None, doc_id)
        case InputFormat.JSON:
            yield from _array_items(stream, name, columns)
        case InputFormat.CSV | InputFormat.TSV:
            yield from sheet_items(delimited_rows(stream, name, columns), name, columns, report)
        case InputFormat.XLSX:
            with _seekable(stream, path) as file:
                yield from workbook_items(file, name, columns, report)
        case InputFormat.PARQUET:
            with _seekable(stream, path) as file:
                yield from parquet_items(file, name, columns)


@contextmanager
def _seekable(stream: IO[bytes], path: Path) -> Iterator[IO[bytes]]:
    """The file, or a temporary copy of what comes from a pipe or from gzip."""
    is_plain = not reading.is_stream(path) and path.is_file() and not reading.is_gzipped(path)
    with path.open("rb") if is_plain else tempfile.TemporaryFile() as file:
        if not is_plain:
            shutil.copyfileobj(stream, file)
        yield file


def _whole_text(stream: IO[bytes], name: str) -> str:
    if len(data := reading.read_up_to(stream, reading.MAX_LINE_BYTES)) > reading.MAX_LINE_BYTES:
        cause = f"the text is longer than the limit of {reading.MAX_LINE_BYTES // 2**20} MB"
        raise InputError(name, cause, "Split it into several files, or read it with --from lines.")
    return reading.decode_utf8(data, name)


def _lines(stream: IO[bytes], name: str, fields: dict[str, str] | None, doc_id: str) -> Iterator[Item | Line]:
    for number, line in reading.byte_lines(stream):
        try:
            if (text := reading.line_text(line, name, number)) and not text.isspace():
                yield Line(text, name, number, fields, doc_id)
        except InputError as error:
            yield error


def _array_items(stream: IO[bytes], name: str, columns: Columns) -> Iterator[Item]:
    """Items are objects or texts. Each is placed by its number, since a whole array may be one line."""
    for number, (line, data) in enumerate(json_values(stream, name), 1):
        place = f"{name}, item {number}"
        try:
            value = decode_json(reading.decode_utf8(data, name, line), name, line, "Mend it, or export it again.")
            if not isinstance(value, dict | str):
                raise InputError(place, "this is neither an object nor a text", 'Write it as in {"text": "Ana left"}.')
            value = {"text": value} if isinstance(value, str) else value
            record = parse_record(with_fields(value, columns.fields, place), place)
            record.file, record.line = name, number
            yield record
        except InputError as error:
            yield error
