"""Models on the Hugging Face Hub. No other name is ever downloaded."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nnertk.errors import InputError, first_line
from nnertk.io.json import read_json
from nnertk.io.telemetry import disable_hub_telemetry
from nnertk.storage.description import DESCRIPTION_FILE
from nnertk.storage.folder import ALL_FILES

_PREFIX = re.compile(r"hf://?", re.IGNORECASE)  # `Path` makes one slash of two.
_NAME = re.compile(r"([\w.-]+/[\w.-]+)(?:@(.+?))?/?")
_CACHED = re.compile(r"/models--([^/]+?)--([^/]+)/snapshots/[^/]+$")

CLASSIFIER_CONFIG = "config.json"
CLASSIFIER_FILES = (
    CLASSIFIER_CONFIG,
    "model*.safetensors",
    "model.safetensors.index.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "*.model",
)
PICKLED_WEIGHTS = ("pytorch_model*.bin", "pytorch_model.bin.index.json")
"""Fetched only if there are no others. transformers reads nothing from them but tensors."""


def model_folder(name: str | os.PathLike[str]) -> Path:
    """The folder itself, or for `hf://owner/name` or `hf://owner/name@revision` its copy in the hub's cache."""
    folder = _download(name, [*ALL_FILES, CLASSIFIER_CONFIG])
    if folder and _is_from_transformers(folder):
        remedy = "A token classifier can teach one, as `train --teacher`. An encoder belongs in --encoder."
        raise InputError(hub_name(folder), "this is not an nnertk model", remedy)
    return folder or Path(name)


def tagger_path(name: str | os.PathLike[str]) -> Path:
    """As `model_folder`, where the hub's model may also be a token classifier."""
    folder = _download(name, [*ALL_FILES, CLASSIFIER_CONFIG])
    if folder is None:
        return Path(name)
    if _is_from_transformers(folder):
        require_classifier(folder, hub_name(folder))
        _download(name, CLASSIFIER_FILES)
        if not any(folder.glob("model*.safetensors")):
            _download(name, PICKLED_WEIGHTS)
    return folder


def _is_from_transformers(folder: Path) -> bool:
    return (folder / CLASSIFIER_CONFIG).is_file() and not (folder / DESCRIPTION_FILE).is_file()


def require_classifier(folder: Path, place: object) -> None:
    """Judged by the config, before any weights are downloaded."""
    architectures = read_json(folder / CLASSIFIER_CONFIG, dict[str, Any]).get("architectures")
    if architectures and "ForTokenClassification" not in str(architectures):
        cause = f"this is neither an nnertk model nor a token classifier, but {architectures}"
        raise InputError(place, cause, "Name a model that was trained for NER. An encoder belongs in --encoder.")


def hub_name(folder: Path) -> str | None:
    """`hf://owner/name`, if the folder is a copy in the hub's cache."""
    match = _CACHED.search(folder.as_posix())
    return f"hf://{match[1]}/{match[2]}" if match else None


def _download(name: str | os.PathLike[str], patterns: Sequence[str]) -> Path | None:
    """None if the name is not the hub's."""
    if not (prefix := _PREFIX.match(text := Path(name).as_posix())):
        return None
    place = f"hf://{text[prefix.end() :]}"
    if not (match := _NAME.fullmatch(text, prefix.end())):
        raise InputError(
            place, "this is not the name of a model", "Write hf://owner/name, or hf://owner/name@revision."
        )
    from huggingface_hub import snapshot_download

    disable_hub_telemetry()
    try:
        return Path(snapshot_download(match[1], revision=match[2], allow_patterns=list(patterns)))
    except Exception as error:  # The hub's, its HTTP client's and the file system's.
        remedy = "Check the name and your connection. For a private model, set HF_TOKEN."
        raise InputError(place, f"the model cannot be downloaded ({first_line(error)})", remedy) from None
