"""The rows of a Parquet or Arrow file, read a batch at a time through pyarrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, NamedTuple

from nnertk.errors import InputError, first_line
from nnertk.io import reading, signatures
from nnertk.io.extras import import_extra
from nnertk.io.rows import Row, within_limit
from nnertk.io.source import Source

_BATCH_ROWS = 256
_SIGNATURES = (signatures.PARQUET, signatures.ARROW_FILE, signatures.ARROW_STREAM)


class ArrowTable(NamedTuple):
    header: list[str]
    metadata: dict[bytes, bytes]
    rows: Iterator[Row]


def is_arrow(source: Source) -> bool:
    """Whether it is Parquet, or Arrow's file or stream format. A name that says so counts, so damage is reported."""
    return source.ends_with(".parquet", ".arrow", ".feather") or source.first_bytes.startswith(_SIGNATURES)


def is_dataset_cache(path: PurePath) -> bool:
    """Whether it is one of the copies that Hugging Face's `Dataset.map` leaves in a saved dataset's folder."""
    return path.match("cache-*.arrow")


@contextmanager
def open_arrow(source: Source) -> Iterator[ArrowTable]:
    """The table, whose rows can be read inside the block."""
    pyarrow = import_extra("pyarrow", "tables", source.name)
    start = source.first_bytes
    is_arrow_format = start.startswith((signatures.ARROW_FILE, signatures.ARROW_STREAM))
    is_parquet = start.startswith(signatures.PARQUET) or not (is_arrow_format or source.ends_with(".arrow", ".feather"))
    with source.open_seekable() as stream, arrow_errors(source.name, "a Parquet" if is_parquet else "an Arrow"):
        if is_parquet:
            parquet = import_extra("pyarrow.parquet", "tables", source.name)
            file = parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            schema = file.schema_arrow
            batches = file.iter_batches(_BATCH_ROWS, use_threads=False)
        elif start.startswith(signatures.ARROW_FILE):
            file = pyarrow.ipc.open_file(stream)
            schema = file.schema
            batches = map(file.get_batch, range(file.num_record_batches))
        else:
            batches = pyarrow.ipc.open_stream(stream)
            schema = batches.schema
        yield ArrowTable(schema.names, schema.metadata or {}, _rows(batches, source.name))


@contextmanager
def arrow_errors(name: str, kind: str) -> Iterator[None]:
    """Turn pyarrow's errors into a message. `kind` is "a Parquet" or "an Arrow"."""
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, MemoryError) as error:
        cause = f"this is not {kind} file, or it is damaged ({first_line(error)})"
        raise InputError(name, cause, "Copy or export it again.") from None


def _rows(batches: Iterator[Any], name: str) -> Iterator[Row]:
    number = 0
    for batch in batches:
        for start in range(0, batch.num_rows, _BATCH_ROWS):
            part = batch.slice(start, _BATCH_ROWS)
            is_large = part.nbytes > reading.MAX_LINE_BYTES
            for cells in zip(*map(_python_values, part.columns), strict=True):
                number += 1
                yield number, within_limit(cells, f"{name}:{number}") if is_large else cells


def _python_values(column: Any) -> list[Any]:
    import pyarrow

    kind = column.type
    if pyarrow.types.is_timestamp(kind):  # Python's times have no nanoseconds.
        column = column.cast(pyarrow.timestamp("us", kind.tz), safe=False)
    values: list[Any] = column.to_pylist()
    if pyarrow.types.is_binary(kind) or pyarrow.types.is_large_binary(kind):  # Some programs save text as bytes.
        return [_text_or_bytes(value) for value in values]
    return values


def _text_or_bytes(data: bytes | None) -> str | bytes | None:
    try:
        return None if data is None else data.decode()
    except UnicodeDecodeError:
        return data
