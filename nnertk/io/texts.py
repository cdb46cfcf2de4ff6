"""What `predict` reads: JSONL, plain text, folders of both, and standard input."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import IO

from nnertk.data import Record
from nnertk.data.validation import parse_record
from nnertk.errors import InputError, first_few, plural, valid_utf8
from nnertk.io import reading
from nnertk.io.jsonl import parse_line
from nnertk.io.writing import refuse_output_inside

Item = Record | InputError
"""A record, or why it cannot be read."""

TEXT_ENDINGS = (".txt", ".txt.gz")
_IN_FOLDERS = (*TEXT_ENDINGS, ".jsonl", ".jsonl.gz")


class InputFormat(StrEnum):
    JSONL = "jsonl"
    TEXT = "text"
    LINES = "lines"


def list_files(paths: Iterable[Path], input_format: InputFormat | None, report: Callable[[str], None]) -> list[str]:
    """The files to read. A folder gives its texts and records in name order, or all, if a format is given."""
    files: list[str] = []
    for path in paths:
        if reading.is_stream(path) or not path.is_dir():
            reading.check_readable(path)
            files.append(str(path))
            continue
        found, others = list[str](), list[str]()
        for file in map(str, reading.files_below(path)):
            (found if input_format or file.lower().endswith(_IN_FOLDERS) else others).append(file)
        if not found:
            raise InputError(path, "the folder has no .txt or .jsonl file", "Check the path, or add --from text.")
        if others:
            report(f"Left out {plural(len(others), 'file')}, neither .txt nor .jsonl: {valid_utf8(first_few(others))}.")
        files += found
    return files


def refuse_output_among_inputs(output: Path, paths: Iterable[Path], input_format: InputFormat | None) -> None:
    """Refuse an output that the next shard, or the next run, would read."""
    if not reading.is_stream(output) and (input_format or output.name.lower().endswith(_IN_FOLDERS)):
        refuse_output_inside(output, paths)


def read_items(files: Iterable[str], input_format: InputFormat | None) -> Iterator[Item]:
    for path in map(Path, files):
        try:
            with reading.open_input(path) as stream:
                yield from _items(stream, path, input_format)
        except InputError as error:
            yield error


def raise_errors(items: Iterable[Item]) -> Iterator[Record]:
    for item in items:
        if isinstance(item, InputError):
            raise item
        yield item


def _items(stream: IO[bytes], path: Path, input_format: InputFormat | None) -> Iterator[Item]:
    name, doc_id, head = reading.input_name(path), valid_utf8(path.as_posix()), b""
    if input_format is None and reading.is_stream(path):
        head = _first_lines(stream)
        input_format = InputFormat.JSONL if _visible(head)[:1] in (b"{", b"") else InputFormat.TEXT
    if input_format is InputFormat.TEXT or (input_format is None and path.name.lower().endswith(TEXT_ENDINGS)):
        if len(data := head + reading.read_up_to(stream, reading.MAX_LINE_BYTES)) > reading.MAX_LINE_BYTES:
            cause = f"the text is longer than the limit of {reading.MAX_LINE_BYTES // 2**20} MB"
            raise InputError(name, cause, "Split it into several files, or read it with --from lines.")
        yield parse_record({"doc_id": doc_id, "text": reading.decode_utf8(data, name)}, name)
        return
    for number, line in reading.byte_lines(stream, head):
        try:
            if not (text := reading.line_text(line, name, number)).strip():
                continue
            if input_format is InputFormat.LINES:
                yield parse_record({"doc_id": f"{doc_id}:{number}", "text": text}, name, number)
            else:
                yield parse_line(text, name, number)
        except InputError as error:
            yield error


def _visible(data: bytes) -> bytes:
    return data.removeprefix(codecs.BOM_UTF8).lstrip()


def _first_lines(stream: IO[bytes]) -> bytes:
    """The lines up to the first that is not blank."""
    lines = [stream.readline(reading.MAX_LINE_BYTES + 1)]
    while lines[-1] and not _visible(lines[-1]):
        lines.append(stream.readline(reading.MAX_LINE_BYTES + 1))
    return b"".join(lines)
