"""A frozen transformer's word vectors, kept so that training need not run it."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from nnertk.config.settings import Settings, user_path
from nnertk.data import Example
from nnertk.errors import InputError, first_line
from nnertk.inputs.batches import Arrays, stacked
from nnertk.io.json import encode_json, read_json

_REMAKE = "Run `nnertk features embed` again, on the training and dev files, with the encoder and settings of this run."
INDEX_FILE = "embeddings.json"
VECTORS_FILE = "vectors.npy"


class CacheIndex(msgspec.Struct):
    encoder: str
    """A digest of the weights and the vocabulary: a name could stand for another model tomorrow."""
    settings: dict[str, str | int]
    rows: dict[str, int]
    """From `cache_key` to the row of the sentence's first word."""


def shaping_settings(settings: Settings) -> dict[str, str | int]:
    """The settings that the vectors depend on."""
    values = settings.as_dict()
    return {key: values[key] for key in ("pooling", "window", "context", "passage", "mixed_layers")}


def cache_key(example: Example) -> str:
    """A digest of a sentence and its context."""
    return hashlib.blake2b(encode_json([example.before, example.words, example.after]), digest_size=12).hexdigest()


@dataclass
class Cache:
    rows: dict[str, int]
    vectors: NDArray[np.float16]

    def __call__(self, examples: Sequence[Example]) -> Arrays:
        sentences = []
        for example in examples:
            first = self.rows[cache_key(example)]
            sentences.append(self.vectors[first : first + len(example.words)])
        return {"cached": stacked(sentences)}


def with_layers_of_cache(settings: Settings) -> Settings:
    """The settings, with the `mixed_layers` that their cache was made with. `read_cache` explains a damaged one."""
    with suppress(OSError, ValueError, KeyError):
        index = read_json(user_path(settings.transformer.cache) / INDEX_FILE, CacheIndex)
        return settings.changed(mixed_layers=index.settings["mixed_layers"])
    return settings


def read_cache(examples: Iterable[Example], encoder: str, settings: Settings) -> Cache:
    """Refuses a folder that was made with another model, other settings or other data. `encoder` is a digest."""
    folder = user_path(settings.transformer.cache)
    try:
        index = read_json(folder / INDEX_FILE, CacheIndex)
        cache = Cache(index.rows, np.load(folder / VECTORS_FILE, mmap_mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(folder, f"this is not a whole cache of embeddings ({first_line(error)})", _REMAKE) from None
    if index.encoder != encoder:
        raise InputError(folder, f"the cache was made with another model than {settings.encoder}", _REMAKE)
    for key, value in shaping_settings(settings).items():
        made_with = index.settings.get(key)
        if made_with is None:
            raise InputError(folder, f"the cache does not say what {key} it was made with", _REMAKE)
        if made_with != value:
            remedy = f"Train with --set {key}={made_with}, or run `nnertk features embed` with --set {key}={value}."
            raise InputError(folder, f"the cache was made with {key}={made_with}, not {value}", remedy)
    for example in examples:
        if example.words and cache_key(example) not in index.rows:
            cause = f"the cache {folder} was made from other data: it lacks this sentence"
            raise InputError(example.record.place, cause, _REMAKE)
    return cache
