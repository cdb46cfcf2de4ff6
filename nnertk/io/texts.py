"""What `predict` reads: JSON, plain text, markup and tables, from files, folders, archives and standard input."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from nnertk.data import Record
from nnertk.data.validation import parse_record
from nnertk.errors import InputError, first_few, plural, valid_utf8
from nnertk.io import reading, signatures
from nnertk.io.archives import is_archive
from nnertk.io.fields import parse_fields
from nnertk.io.json import MEND_IT, decode_json
from nnertk.io.jsonl import parse_line
from nnertk.io.markup_files import MARKUP_ENDINGS, is_about_the_data
from nnertk.io.record_fields import ROLES, with_fields
from nnertk.io.row_records import Columns, arrow_items, delimited_items, workbook_items
from nnertk.io.rows import Item
from nnertk.io.rows.arrow import is_arrow, is_dataset_cache
from nnertk.io.rows.json import filled_lines, streamed_values
from nnertk.io.rows.workbooks import is_workbook
from nnertk.io.source import Source, stream_sources

TEXT_ENDINGS = (".txt", ".txt.gz")

# A raw text may start with a bracket too, so these ask for more than a reader of JSON does.
_JSON_ARRAY = re.compile(r'\[\s*({\s*("|$)|\]\s*$|$)')
_INDENTED_OBJECT = re.compile(r'{ *\n\s*("|$)')


class InputFormat(StrEnum):
    JSONL = "jsonl"
    TEXT = "text"
    LINES = "lines"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"
    PARQUET = "parquet"
    ARROW = "arrow"


_TABLE_ENDINGS = {".csv": InputFormat.CSV, ".tsv": InputFormat.TSV, ".xlsx": InputFormat.XLSX}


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

    def for_a_table(self) -> "InputOptions":
        """The same, for records that will be written as a table, whose cells need not be JSON."""
        return self._replace(columns=self.columns._replace(keeps_cells=True))

    @property
    def endings(self) -> tuple[str, ...]:
        """Of the files that a folder or an archive gives."""
        if self.columns.fields:
            return (".csv", ".tsv", ".xlsx", ".parquet", ".arrow", ".feather", ".json", ".jsonl")
        return (".txt", ".jsonl", *MARKUP_ENDINGS)

    def takes(self, path: PurePath) -> bool:
        """Whether a folder or an archive gives this file."""
        if self.format:
            return True
        is_excel_lock = path.match("~$*.xlsx")
        return ending_of(path) in self.endings and not is_excel_lock and not is_dataset_cache(path)


class Line(Struct, gc=False):
    """A line that has not been parsed. It costs far less to send to another process than its record would."""

    text: str
    name: str
    number: int
    fields: dict[str, str] | None
    """The `--field` of a line of JSON, and None for a raw text."""
    doc_id: str


def parsed(item: Item | Line) -> Item:
    """A line's record or error. Anything else is returned as it is."""
    if not isinstance(item, Line):
        return item
    text, name, number, fields, doc_id = astuple(item)
    try:
        if fields is None:
            return parse_record({"doc_id": f"{doc_id}:{number}", "text": text}, name, number)
        if not fields:
            return parse_line(text, name, number)
        value = decode_json(text, name, number)
        return parse_record(with_fields(value, fields, f"{name}:{number}"), name, number)
    except InputError as error:
        return error


def ending_of(path: PurePath) -> str:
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
        below = [_file_in_folder(file) for file in reading.files_below(path)]
        files += [source.name for source in _sources_to_read(below, path, "folder", options, report)]
    return files


def _file_in_folder(path: Path) -> Source:
    return Source(str(path), PurePosixPath(path.name), partial(reading.open_input, path))


def _sources_to_read(
    sources: list[Source], path: Path, kind: str, options: InputOptions, report: Callable[[str], None]
) -> list[Source]:
    """The files that a folder or an archive gives. It reports the others, and markup that is read beside those."""
    found = []
    markup = []
    of_other_kinds = []
    about_the_data = []
    for source in sources:
        if not options.takes(source.relative):
            of_other_kinds.append(source.name)
        elif options.format or ending_of(source.relative) not in MARKUP_ENDINGS:
            found.append(source)
        elif is_about_the_data(source.relative.name, source.open):
            about_the_data.append(source.name)
        else:
            found.append(source)
            markup.append(source.name)

    if about_the_data:
        which = "such as a README or nnertk's own report"
        report(f"Left out {_listed(about_the_data, which)}. Name such a file to read it.")
    if not found:
        remedy = "Check the path, or add --from text, or for tables --field text=NAME."
        raise InputError(path, f"the {kind} has no {' or '.join(options.endings)} file to read", remedy)
    if of_other_kinds:
        endings = ", ".join(options.endings)
        report(f"Left out {_listed(of_other_kinds, 'of no kind that is read')}. A folder gives {endings}.")
    if 0 < len(markup) < len(found):
        report(f"Also reading {_listed(markup, 'in HTML or Markdown')}.")
    return found


def _listed(names: list[str], which: str) -> str:
    return f"{plural(len(names), 'file')}, {which}: {valid_utf8(first_few(names))}"


def read_items(files: Iterable[str], options: InputOptions, report: Callable[[str], None]) -> Iterator[Item]:
    """The files' records, in order. A record or a file that cannot be read gives its error instead."""
    return map(parsed, read_unparsed(files, options, report))


def read_unparsed(files: Iterable[str], options: InputOptions, report: Callable[[str], None]) -> Iterator[Item | Line]:
    """As `read_items`, with the lines of JSONL and of `--from lines` left for `parsed`."""
    for path in map(Path, files):
        try:
            with stream_sources(path) as sources:
                if is_archive(path):
                    sources = _sources_to_read(sources, path, "archive", options, report)
                for source in sources:
                    try:
                        yield from _items(source, _doc_id(source, path), options, report)
                    except InputError as error:
                        yield error
        except InputError as error:
            yield error


def raise_errors(items: Iterable[Item]) -> Iterator[Record]:
    for item in items:
        if isinstance(item, InputError):
            raise item
        yield item


def _doc_id(source: Source, path: Path) -> str:
    """The id of a raw text: its path, which for a member goes on from its archive's."""
    return valid_utf8(path.as_posix() + source.name.removeprefix(reading.input_name(path)))


def _detect(source: Source, has_fields: bool) -> InputFormat:
    """The format that the first bytes show, or else the name."""
    if is_workbook(source):
        return InputFormat.XLSX
    if is_arrow(source):
        return InputFormat.ARROW
    if source.ending in MARKUP_ENDINGS or (source.ending == ".txt" and not has_fields):
        return InputFormat.TEXT
    head = source.head.lstrip()
    if _JSON_ARRAY.match(head) or _INDENTED_OBJECT.match(head) or (source.ending == ".json" and head.startswith("[")):
        return InputFormat.JSON
    if head.startswith("{") or source.ending in (".json", ".jsonl", ".ndjson"):
        return InputFormat.JSONL
    if source.ending in _TABLE_ENDINGS:
        return _TABLE_ENDINGS[source.ending]
    if has_fields:
        return InputFormat.CSV
    if head and reading.is_stream(Path(source.relative)):
        return InputFormat.TEXT
    return InputFormat.JSONL


def _items(source: Source, doc_id: str, options: InputOptions, report: Callable[[str], None]) -> Iterator[Item | Line]:
    columns = options.columns
    format_ = options.format or _detect(source, bool(columns.fields))
    if format_ in (InputFormat.PARQUET, InputFormat.ARROW):
        return arrow_items(source, columns)
    if not (format_ is InputFormat.XLSX and is_workbook(source)):
        signatures.refuse_binary(source.first_bytes, source.name)
    match format_:
        case InputFormat.XLSX:
            return workbook_items(source, columns, report)
        case InputFormat.CSV | InputFormat.TSV:
            return delimited_items(source, columns, report)
        case InputFormat.JSON:
            return _array_items(source, columns)
        case InputFormat.JSONL:
            return _lines(source, dict(columns.fields), doc_id)
        case InputFormat.LINES:
            return _lines(source, None, doc_id)
        case _:
            return _whole_text(source, doc_id)


def _whole_text(source: Source, doc_id: str) -> Iterator[Record]:
    with source.open() as stream:
        data = reading.read_up_to(stream, reading.MAX_LINE_BYTES)
    if len(data) > reading.MAX_LINE_BYTES:
        raise reading.too_long_error(source.name, "text", "Split it into several files, or read it with --from lines.")
    yield parse_record({"doc_id": doc_id, "text": reading.decode_utf8(data, source.name)}, source.name)


def _lines(source: Source, fields: dict[str, str] | None, doc_id: str) -> Iterator[Item | Line]:
    for number, text in filled_lines(source):
        yield text if isinstance(text, InputError) else Line(text, source.name, number, fields, doc_id)


def _array_items(source: Source, columns: Columns) -> Iterator[Item]:
    """Items are objects or texts. Each is placed by its number, since a whole array may be one line."""
    for number, (line, text) in enumerate(streamed_values(source), 1):
        place = f"{source.name}, item {number}"
        try:
            if isinstance(text, InputError):
                raise text
            value = decode_json(text, source.name, line, MEND_IT)
            if isinstance(value, str):
                value = {"text": value}
            elif not isinstance(value, dict):
                raise InputError(place, "this is neither an object nor a text", 'Write it as in {"text": "Ana left"}.')
            record = parse_record(with_fields(value, columns.fields, place), place)
            record.file = source.name
            record.line = number
            yield record
        except InputError as error:
            yield error
