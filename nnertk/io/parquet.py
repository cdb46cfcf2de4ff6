"""Writing Parquet, a batch at a time, and telling whether a file is an earlier such output."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

from nnertk.io.extras import import_extra
from nnertk.io.rows.arrow import arrow_errors

_BATCH_ROWS = 50_000


def import_parquet(place: object) -> Any:
    return import_extra("pyarrow.parquet", "tables", place)


def parquet_columns(path: Path) -> list[str]:
    parquet = import_parquet(path)
    with arrow_errors(str(path), "a Parquet"), path.open("rb") as stream:
        return list(parquet.read_schema(stream).names)


def write_parquet(rows: Iterable[Sequence[Any]], types: Mapping[str, str], stream: IO[bytes]) -> None:
    """`types` has each column's name and Arrow type."""
    import pyarrow

    schema = pyarrow.schema(types.items())
    rows = iter(rows)
    with import_parquet("--to parquet").ParquetWriter(stream, schema) as writer:
        while batch := list(islice(rows, _BATCH_ROWS)):
            columns = [list(column) for column in zip(*batch, strict=True)]
            writer.write_table(pyarrow.table(columns, schema=schema))
