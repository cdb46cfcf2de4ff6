"""The names that Hugging Face stores for a dataset's integer labels."""

from typing import Any

from nnertk.io.json import decode_json
from nnertk.io.rows.arrow import is_arrow, open_arrow
from nnertk.io.source import Source

_REMEDY = "Save the dataset again."


def read_features(source: Source) -> Any:
    """Hugging Face's description of the columns: from the schema, else from the dataset_info.json beside the file."""
    if is_arrow(source):
        with open_arrow(source) as table:
            metadata = table.metadata.get(b"huggingface", b"{}").decode()
        info = _member(decode_json(metadata, source.name, remedy=_REMEDY), "info")
        if features := _member(info, "features"):
            return features
    info_file = source.beside("dataset_info.json")
    if info_file is None:
        return None
    return _member(decode_json(info_file.read_text(), info_file.name, remedy=_REMEDY), "features")


def class_names(features: Any, *path: str) -> tuple[str, ...]:
    """The names of the `ClassLabel` under these keys, however it is wrapped in lists. Empty if it has none."""
    for key in (*path, "names"):
        while features and (isinstance(features, list) or _member(features, "feature")):
            features = features[0] if isinstance(features, list) else features["feature"]
        features = _member(features, key)
    return tuple(map(str, features)) if isinstance(features, list) else ()


def _member(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None
