"""Writing Parquet, a batch at a time, and telling whether a file is an earlier such output."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from nnertk.io.extras import import_extra
from nnertk.io.rows.arrow import arrow_errors
from nnertk.io.user_columns import UserColumn

_BATCH_ROWS = 50_000
_BATCH_SIZE = 2**24
"""In characters, with 16 more for each cell. The user's columns may be many, or long."""


def import_parquet(place: object) -> Any:
    return import_extra("pyarrow.parquet", "tables", place)


def parquet_columns(path: Path) -> list[str]:
    parquet = import_parquet(path)
    with arrow_errors(str(path), "a Parquet"), path.open("rb") as stream:
        return list(parquet.read_schema(stream).names)


def write_parquet(
    rows: Iterable[Sequence[Any]], types: Mapping[str, str], user_columns: Sequence[UserColumn], stream: IO[bytes]
) -> None:
    """`types` has the name and Arrow type of each of nnertk's columns. The user's cells follow those, as text."""
    import pyarrow

    schema = pyarrow.schema([*types.items(), *((column.name, column.type.arrow_type()) for column in user_columns)])
    with import_parquet("--to parquet").ParquetWriter(stream, schema) as writer:
        for batch in _batches(rows):
            columns = [list(column) for column in zip(*batch, strict=True)]
            for index, column in enumerate(user_columns, len(types)):
                parse = column.type.parser
                columns[index] = [None if text is None else parse(text) for text in columns[index]]
            writer.write_table(pyarrow.table(columns, schema=schema))


def _batches(rows: Iterable[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    batch = []
    size = 0
    for row in rows:
        batch.append(row)
        size += 16 * len(row) + sum(len(cell) for cell in row if isinstance(cell, str))
        if len(batch) >= _BATCH_ROWS or size >= _BATCH_SIZE:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch
