"""What the folder of a Hugging Face token classifier says, without loading transformers."""

import hashlib
import re
from pathlib import Path
from typing import Any

from nnertk.errors import InputError, valid_utf8
from nnertk.io.extras import require_torch
from nnertk.io.json import read_json
from nnertk.io.reading import checksum
from nnertk.storage.hub import CLASSIFIER_CONFIG, CLASSIFIER_FILES, PICKLED_WEIGHTS, hub_name, require_classifier
from nnertk.taggers.base import Profile
from nnertk.taggers.word_tags import Tag

_UNNAMED = re.compile(r"LABEL_\d+")
_EXAMPLE = '"id2label": {"0": "O", "1": "B-PER", "2": "I-PER"}'


def classifier_profile(folder: Path) -> Profile:
    types = types_of(read_tags(folder))
    require_torch(folder)
    checksums = [(file.name, checksum(file)) for file in classifier_files(folder)]
    fingerprint = hashlib.sha256(ascii(checksums).encode()).hexdigest()[:12]
    name = hub_name(folder) or valid_utf8(folder.resolve().name)
    return Profile(name, "a Hugging Face token classifier", types, can_nest=False, fingerprint=fingerprint)


def classifier_files(folder: Path) -> list[Path]:
    return sorted({file for pattern in (*CLASSIFIER_FILES, *PICKLED_WEIGHTS) for file in folder.glob(pattern)})


def read_tags(folder: Path) -> list[Tag]:
    """The meaning of each of the network's outputs."""
    path = folder / CLASSIFIER_CONFIG
    require_classifier(folder, path)
    labels = read_json(path, dict[str, Any]).get("id2label")
    if not isinstance(labels, dict) or set(labels) != set(map(str, range(len(labels)))):
        raise InputError(path, "the labels are not listed by their numbers from 0", f"Write them as in {_EXAMPLE}.")
    names = [str(labels[str(number)]) for number in range(len(labels))]
    tags = [Tag.parse(name) for name in names]
    if all(map(_UNNAMED.fullmatch, names)) or not types_of(tags):
        raise InputError(path, "the labels name no types", f"Name them as in {_EXAMPLE}.")
    return tags


def types_of(tags: list[Tag]) -> list[str]:
    return sorted({tag.type for tag in tags if tag.type})
