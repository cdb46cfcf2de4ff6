"""What `predict` writes: records as JSONL, or a row for each mention as CSV, TSV or Parquet."""

import shlex
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import IO, Any

import orjson

from nnertk.data import Record
from nnertk.errors import InputError, valid_utf8
from nnertk.io.jsonl import encode_record
from nnertk.io.parquet import import_parquet, write_parquet
from nnertk.io.reading import is_gzipped, is_special, is_stream
from nnertk.io.tables import spreadsheet_rows
from nnertk.io.texts import ending_of
from nnertk.io.writing import open_output

_MENTION_COLUMNS = {
    "document": "string",
    "source": "string",
    "type": "string",
    "text": "string",
    "score": "float64",
    "char_start": "int64",
    "char_end": "int64",
    "start": "int64",
    "end": "int64",
}
CONVERTED = {
    ".conll": "conll",
    ".iob": "iob",
    ".iob2": "iob",
    ".spacy": "docbin",
    ".ann": "brat",
    ".pubtator": "pubtator",
}
"""The endings that name a format of `convert`."""
NOT_WRITTEN = ".xlsx .xlsm .xls .ods .arrow .feather .conllu .xml .html .zip .tar .tgz .bz2 .xz .zst".split()  # noqa: SIM905


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    TSV = "tsv"
    CSV = "csv"
    PARQUET = "parquet"

    @classmethod
    def by_name(cls, path: Path) -> "OutputFormat":
        """The format that the name says, or JSONL if it says none. A name that says another format is refused."""
        ending = ending_of(path)
        if format_ := CONVERTED.get(ending):
            stem = path.name[: path.name.lower().rindex(ending)]
            records = str(path.with_name(f"{stem}.jsonl"))
            target = path.with_name(stem) if format_ == "brat" else path
            command = shlex.join(["nnertk", "convert", records, "--to", format_, "-o", str(target)])
            remedy = f"Write {records}, and then run: {command}"
            raise InputError(path, f"the name says {format_}, which is not written from Python", remedy)
        if ending in NOT_WRITTEN:
            remedy = "Name it .jsonl, .csv, .tsv or .parquet. A spreadsheet opens .csv."
            raise InputError(path, f"{ending} files are not written", remedy)
        return next((known for known in cls if ending == f".{known}"), cls.JSONL)

    def check(self, path: Path) -> None:
        """Fail before slow work, rather than after it."""
        if self is OutputFormat.PARQUET:
            import_parquet(path)
            if is_stream(path) or is_special(path) or is_gzipped(path):
                raise InputError(path, "Parquet cannot go to a pipe or through gzip", "Write to a file NAME.parquet.")

    @property
    def header(self) -> bytes:
        return self._delimited([_MENTION_COLUMNS]) if self in (OutputFormat.CSV, OutputFormat.TSV) else b""

    def lines(self, record: Record) -> bytes:
        """The record's lines. For Parquet they are a draft, which `parquet_from_draft` reads."""
        if self is OutputFormat.JSONL:
            return encode_record(record)
        if self is OutputFormat.PARQUET:
            return b"".join(orjson.dumps(row) + b"\n" for row in _parquet_rows(record))
        return self._delimited(mention_rows(record))

    def _delimited(self, rows: Iterable[Iterable[object]]) -> bytes:
        return spreadsheet_rows(rows, "," if self is OutputFormat.CSV else "\t").encode()


def mention_rows(record: Record) -> list[tuple[Any, ...]]:
    names, entities = (record.document_name, record.place), record.entities or ()
    return [(*names, e.type, e.text, e.score, e.char_start, e.char_end, e.start, e.end) for e in entities]


def parquet_from_draft(draft: IO[bytes], stream: IO[bytes]) -> None:
    """A Parquet file cannot be added to, so a job keeps its rows as lines of JSON until it ends."""
    write_parquet(map(orjson.loads, draft), _MENTION_COLUMNS, stream)


def write_output(records: Iterable[Record], path: Path, format_: OutputFormat) -> None:
    format_.check(path)
    with open_output(path) as stream:
        if format_ is OutputFormat.PARQUET:
            write_parquet((row for record in records for row in _parquet_rows(record)), _MENTION_COLUMNS, stream)
        else:
            stream.write(format_.header)
            stream.writelines(map(format_.lines, records))


def _parquet_rows(record: Record) -> list[tuple[Any, ...]]:
    return [(document, valid_utf8(source), *rest) for document, source, *rest in mention_rows(record)]
