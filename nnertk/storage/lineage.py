"""The data that a model descends from, and whether a file was part of it."""

import math
from collections.abc import Iterable, Sequence
from hashlib import blake2b

import numpy as np
from msgspec import Struct

from nnertk.data import Record

_BITS_A_SENTENCE = 2
_MOST_SHARED = 0.5
"""Real text repeats some of its sentences. A file that shares more than this with training was part of it."""
_DEVIATIONS = 4


class DataFile(Struct):
    """What a model was trained or chosen on."""

    name: str
    sha256: str | None
    """None unless it was a file."""
    sentences: int
    mentions: int


class Ancestor(Struct):
    """A model that this one, or an ancestor of it, went on from or was taught by."""

    role: str
    """The flag that named it: "--init" or "--teacher"."""
    id: str
    data: dict[str, DataFile]
    pretrained: list[str] = []
    """The names of the transformer, word vectors or clusters that it started from."""
    sketch: bytes = b""
    name: str = ""
    """A teacher's name and kind."""


def sketch_of(sentences: Iterable[Record]) -> bytes:
    """A Bloom filter of the sentences, with one hash and two bits a sentence.

    About 40% of all other sentences pass it too. So it tells whether a file was trained on, but it cannot confirm a
    guess at a single sentence, which would leak the training text.
    """
    hashes = _hashes(sentences)
    bits = np.zeros(8 * math.ceil(_BITS_A_SENTENCE * len(hashes) / 8), bool)
    bits[[number % len(bits) for number in hashes]] = True
    return np.packbits(bits).tobytes()


def is_mostly_in(sentences: Sequence[Record], sketch: bytes) -> bool:
    """Whether most of the distinct sentences were in the sketched text, beyond all doubt."""
    hashes = _hashes(sentences)
    if not hashes or not sketch:
        return False
    bits = np.unpackbits(np.frombuffer(sketch, np.uint8))
    by_chance = float(bits.mean())
    excess = float(bits[[number % len(bits) for number in hashes]].mean()) - by_chance
    deviation = math.sqrt(by_chance * (1 - by_chance) / len(hashes))
    return excess > max(_MOST_SHARED * (1 - by_chance), _DEVIATIONS * deviation)


def _hashes(sentences: Iterable[Record]) -> set[int]:
    """A sentence counts by its characters, however they were cut into tokens."""
    texts = ("".join(sentence.words).encode() for sentence in sentences)
    return {int.from_bytes(blake2b(text, digest_size=8).digest()) for text in texts if text}
