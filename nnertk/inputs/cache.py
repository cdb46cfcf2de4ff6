"""A frozen transformer's word vectors on disk, so that training need not run it."""

import hashlib
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from nnertk.config.settings import TransformerSettings, user_path
from nnertk.data import Example
from nnertk.errors import InputError, first_line
from nnertk.inputs.batches import Arrays, stacked
from nnertk.io.json import encode_json, read_json

_REMAKE = "Run `nnertk features embed` again, on the training and dev files, with the encoder and settings of this run."
INDEX_FILE, VECTORS_FILE = "embeddings.json", "vectors.npy"


class CacheIndex(msgspec.Struct):
    encoder: str
    """A digest of the weights and the vocabulary: a name could stand for another model tomorrow."""
    settings: dict[str, str | int]
    rows: dict[str, int]
    """From `cache_key` to the row of the sentence's first word."""

    @classmethod
    def empty(cls, encoder: str, settings: TransformerSettings) -> "CacheIndex":
        return cls(encoder, {"pooling": settings.pooling, "window": settings.window, "context": settings.context}, {})


def cache_key(example: Example) -> str:
    """A digest of a sentence and its context."""
    return hashlib.blake2b(encode_json([example.before, example.words, example.after]), digest_size=12).hexdigest()


class Cache:
    """Refuses a folder that was made with another model, other settings or other data."""

    def __init__(self, examples: Iterable[Example], encoder: str, name: str, settings: TransformerSettings) -> None:
        """`encoder` is the digest of the transformer called `name`."""
        folder = user_path(settings.cache)
        try:
            index = read_json(folder / INDEX_FILE, CacheIndex)
            self._rows, self._vectors = index.rows, np.load(folder / VECTORS_FILE, mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            cause = f"this is not a whole cache of embeddings ({first_line(error)})"
            raise InputError(folder, cause, _REMAKE) from None
        if index.encoder != encoder:
            raise InputError(folder, f"the cache was made with another model than {name}", _REMAKE)
        for key, value in CacheIndex.empty(encoder, settings).settings.items():
            if (made_with := index.settings.get(key)) != value:
                raise InputError(folder, f"the cache was made with {key}={made_with}, not {value}", _REMAKE)
        for example in examples:
            if example.words and cache_key(example) not in index.rows:
                cause = f"the cache {folder} was made from other data: it lacks this sentence"
                raise InputError(example.record.place, cause, _REMAKE)

    def __call__(self, examples: Sequence[Example]) -> Arrays:
        rows = [self._vectors[self._rows[cache_key(example)] :][: len(example.words)] for example in examples]
        return {"cached": stacked(rows).astype(np.float32)}
