"""Parquet and Arrow files, and the names that Hugging Face stores for their integer labels."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nnertk.converters.sources import Source
from nnertk.errors import InputError, first_line
from nnertk.io.extras import import_extra
from nnertk.io.json import decode_json

_PARQUET, _ARROW_FILE = "PAR1\x15", "ARROW1\0"
_BATCH_ROWS = 1000


def is_table(source: Source) -> bool:
    return source.ends_with(".parquet", ".arrow") or source.head.startswith((_PARQUET, _ARROW_FILE))


def is_cache(source: Source) -> bool:
    """Whether it is one of the copies that `Dataset.map` leaves in a saved dataset's folder."""
    return bool(re.fullmatch(r"cache-\w+\.arrow", source.relative.name))


@contextmanager
def _open_table(source: Source) -> Iterator[tuple[Any, Iterator[Any]]]:
    """Yields the schema, and the batches of rows."""
    arrow = import_extra("pyarrow", "tables", source.name)
    is_parquet = source.ends_with(".parquet") or source.head.startswith(_PARQUET)
    is_stream = not source.head.startswith(_ARROW_FILE)
    with source.open() as stream:
        try:
            if is_parquet:
                parquet = import_extra("pyarrow.parquet", "tables", source.name)
                file = parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
                yield file.schema_arrow, file.iter_batches(_BATCH_ROWS, use_threads=False)
            elif is_stream:
                file = arrow.ipc.open_stream(stream)
                yield file.schema, iter(file)
            else:
                file = arrow.ipc.open_file(stream)
                yield file.schema, map(file.get_batch, range(file.num_record_batches))
        except (arrow.ArrowException, OSError, ValueError, OverflowError, MemoryError) as error:
            cause = f"this cannot be read as {'Parquet' if is_parquet else 'Arrow'} ({first_line(error)})"
            raise InputError(source.name, cause, "Download or save it again.") from None


def table_rows(source: Source) -> Iterator[dict[str, Any]]:
    with _open_table(source) as (_, batches):
        for batch in batches:
            for start in range(0, batch.num_rows, _BATCH_ROWS):
                yield from batch.slice(start, _BATCH_ROWS).to_pylist()


def read_features(source: Source) -> Any:
    """Hugging Face's description of the columns: from the schema, else from the dataset_info.json beside the file."""
    remedy = "Save the dataset again."
    if is_table(source):
        with _open_table(source) as (schema, _):
            metadata = (schema.metadata or {}).get(b"huggingface", b"{}").decode()
        if features := _member(_member(decode_json(metadata, source.name, remedy=remedy), "info"), "features"):
            return features
    info = source.beside("dataset_info.json")
    return _member(decode_json(info.read_text(), info.name, remedy=remedy), "features") if info else None


def class_names(features: Any, *path: str) -> tuple[str, ...]:
    """The names of the `ClassLabel` under these keys, however it is wrapped in lists. Empty if it has none."""
    for key in (*path, "names"):
        while features and (isinstance(features, list) or _member(features, "feature")):
            features = features[0] if isinstance(features, list) else features["feature"]
        features = _member(features, key)
    return tuple(map(str, features)) if isinstance(features, list) else ()


def _member(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None
