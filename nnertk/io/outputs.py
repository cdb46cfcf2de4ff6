"""What the commands that tag write: records as JSONL, or as a table in CSV, TSV or Parquet."""

import shlex
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import IO

import orjson

from nnertk.data import Record
from nnertk.errors import InputError, valid_utf8
from nnertk.io.jsonl import encode_record
from nnertk.io.parquet import import_parquet, write_parquet
from nnertk.io.reading import is_gzipped, is_special, is_stream
from nnertk.io.record_tables import MENTIONS, Rows, Table
from nnertk.io.tables import row_ending, spreadsheet_rows
from nnertk.io.texts import ending_of
from nnertk.io.writing import open_output

JSONL_ENDINGS = (".jsonl", ".json", ".ndjson")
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
            command = shlex.join(["nnertk", "convert", records, "--suggestions", "--to", format_, "-o", str(target)])
            remedy = f"Write {records}, and then run: {command}"
            raise InputError(path, f"the name says {format_}, which is not written here", remedy)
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

    def header(self, table: Table = MENTIONS) -> bytes:
        if self not in (OutputFormat.CSV, OutputFormat.TSV):
            return b""
        return b"".join(self._delimited([tuple(table.columns)], table.user_names, table))

    def pieces(self, record: Record, table: Table = MENTIONS) -> list[bytes]:
        """The record's output, to be written in order. For Parquet it is a draft, which `parquet_from_draft` reads."""
        if self is OutputFormat.JSONL:
            return [encode_record(record)]
        if self is OutputFormat.PARQUET:
            return _parquet_draft(record, table)
        rows = table.rows(record)
        return self._delimited(rows, table.user_cells(record), table) if rows else []

    def _delimited(self, rows: Rows, user_cells: Sequence[str | None], table: Table) -> list[bytes]:
        """The rows share one copy of the user's cells, which may be long. In TSV, a row of those is always one line."""
        delimiter = "," if self is OutputFormat.CSV else "\t"
        if not user_cells:
            return [spreadsheet_rows(rows, delimiter, table.keeps_lines).encode()]
        ending = row_ending(user_cells, delimiter, keeps_lines=self is OutputFormat.CSV).encode()
        pieces = []
        for row in rows:
            pieces += [spreadsheet_rows([row], delimiter).removesuffix("\n").encode(), ending]
        return pieces


def parquet_from_draft(draft: Path, target: Path, table: Table) -> None:
    """A Parquet file cannot be added to, so a job keeps its rows as lines of JSON until it ends."""
    with draft.open("rb") as lines, open_output(target) as stream:
        _write_draft_as_parquet(lines, table, stream)


def write_output(records: Iterable[Record], path: Path, format_: OutputFormat, table: Table = MENTIONS) -> None:
    """`table` gives the rows, for every format but JSONL."""
    format_.check(path)
    pieces = (piece for record in records for piece in format_.pieces(record, table))
    with open_output(path) as stream:
        if format_ is OutputFormat.PARQUET:
            _write_draft_as_parquet(pieces, table, stream)
        else:
            stream.write(format_.header(table))
            stream.writelines(pieces)


def _parquet_draft(record: Record, table: Table) -> list[bytes]:
    """A line with the record's rows and the user's cells that end each, or nothing if it has no row."""
    rows = _parquet_rows(record, table)
    return [orjson.dumps([rows, table.user_cells(record)]) + b"\n"] if rows else []


def _parquet_rows(record: Record, table: Table) -> Rows:
    return [(document, valid_utf8(source), *rest) for document, source, *rest in table.rows(record)]


def _write_draft_as_parquet(lines: Iterable[bytes], table: Table, stream: IO[bytes]) -> None:
    rows = (row + user_cells for own_rows, user_cells in map(orjson.loads, lines) for row in own_rows)
    user_columns = list(table.user_columns.by_key.values()) if table.user_columns else []
    write_parquet(rows, table.columns, user_columns, stream)
