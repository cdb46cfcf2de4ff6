"""Parquet files, read and written a batch at a time through pyarrow."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from nnertk.errors import InputError, first_line
from nnertk.io.extras import import_extra
from nnertk.io.rows import Columns, Item, table_items

_ROWS_READ, _ROWS_WRITTEN = 256, 50_000


def import_parquet(place: object) -> Any:
    return import_extra("pyarrow.parquet", "tables", place)


def parquet_items(stream: IO[bytes], name: str, columns: Columns) -> Iterator[Item]:
    """A record for each row. Rows are numbered from 1."""
    parquet = import_parquet(name)
    with _parquet_errors(name):
        file = parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        batches = file.iter_batches(_ROWS_READ, use_threads=False)
        rows = (row for batch in batches for row in zip(*map(_values, batch.columns), strict=True))
        yield from table_items(file.schema_arrow.names, enumerate(rows, 1), name, columns)


def parquet_columns(path: Path) -> list[str]:
    parquet = import_parquet(path)
    with _parquet_errors(str(path)), path.open("rb") as stream:
        return list(parquet.read_schema(stream).names)


def write_parquet(rows: Iterable[Sequence[Any]], types: Mapping[str, str], stream: IO[bytes]) -> None:
    """`types` has each column's name and Arrow type."""
    import pyarrow

    schema, rows = pyarrow.schema(types.items()), iter(rows)
    with import_parquet("--to parquet").ParquetWriter(stream, schema) as writer:
        while batch := [*islice(rows, _ROWS_WRITTEN)]:
            writer.write_table(pyarrow.table([*map(list, zip(*batch, strict=True))], schema=schema))


@contextmanager
def _parquet_errors(name: str) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = f"this is not a Parquet file, or it is damaged ({first_line(error)})"
        raise InputError(name, cause, "Copy or export it again.") from None


def _values(column: Any) -> list[Any]:
    import pyarrow

    kind = column.type
    if pyarrow.types.is_timestamp(kind):  # Python's times have no nanoseconds.
        column = column.cast(pyarrow.timestamp("us", kind.tz), safe=False)
    values = column.to_pylist()
    if pyarrow.types.is_binary(kind) or pyarrow.types.is_large_binary(kind):  # Some programs save text as bytes.
        return [_text_or_bytes(value) for value in values]
    return list(values)


def _text_or_bytes(data: bytes | None) -> str | bytes | None:
    try:
        return None if data is None else data.decode()
    except UnicodeDecodeError:
        return data
