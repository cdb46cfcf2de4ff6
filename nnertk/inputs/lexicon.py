"""From words to the indices that the embeddings read. Each distinct word is looked up once."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, count, repeat
from zlib import crc32

import numpy as np
from msgspec import Struct

from nnertk.data import Example, Record
from nnertk.features.index import Features
from nnertk.features.shapes import shape
from nnertk.features.vectors import Floats
from nnertk.inputs.batches import Arrays, in_rows, padded

PADDING, UNKNOWN, FIRST = 0, 1, 2
SHAPES, SHAPE_BUCKETS = 5, 4096
SPELLING = 32
"""Of a longer word, the character encoder reads both ends."""
_FEWEST_IN_TAUGHT = 5


class Vocabulary(Struct):
    words: list[str]
    """The training words, lower-cased, most frequent first."""
    common: int
    """How many of them were seen more than once."""
    chars: list[str]
    tags: list[str]
    outside: list[str] = []
    """Words that training never saw, but the loaded vectors have."""
    features: Features | None = None
    """A hand-crafted model has these alone."""

    @classmethod
    def of(cls, examples: Sequence[Example], taught: Iterable[Record] = ()) -> "Vocabulary":
        """The sentences that a teacher labelled add only their common words, which keeps the table small."""
        forms = Counter(word for example in examples for word in example.words)
        chars: Counter[str] = Counter()
        for form, times in forms.items():
            for char in form:
                chars[char] += times
        others = Counter(chain.from_iterable(record.words for record in taught))
        words: Counter[str] = Counter()
        for form, times in chain(forms.items(), (pair for pair in others.items() if pair[1] >= _FEWEST_IN_TAUGHT)):
            words[form.lower()] += times
        return cls(
            words=[word for word, _ in words.most_common()],
            common=sum(times > 1 for times in words.values()),
            chars=sorted(char for char, times in chars.items() if times > 1),
            tags=sorted({tag for example in examples for tag in example.pos or ()}),
        )


class Lexicon:
    def __init__(self, vocabulary: Vocabulary, outside_vectors: Floats | None = None) -> None:
        self.vocabulary, self.outside_vectors = vocabulary, outside_vectors
        self._words = _numbered(vocabulary.words, FIRST)
        self._chars = _numbered(vocabulary.chars, FIRST)
        self._tags = _numbered(vocabulary.tags, FIRST)
        self._outside = _numbered(vocabulary.outside, 0)
        self._entry = lru_cache(maxsize=2**16)(self._look_up)

    def __call__(self, examples: Sequence[Example]) -> Arrays:
        """`forms` [batch, word], which points into the other arrays. Those have a row for each distinct word."""
        sentences = [example.words for example in examples]
        words = [*chain.from_iterable(sentences)]
        rows = dict(zip(dict.fromkeys(words), count(), strict=False))
        entries = np.frombuffer(b"".join(map(self._entry, rows)), np.int32).reshape(len(rows), -1)
        chars = entries[:, 3 + SHAPES :][:, : entries[:, 2].max()].astype(np.int64)
        arrays = {"forms": in_rows(map(rows.__getitem__, words), sentences), "words": entries[:, 0].astype(np.int64)}
        arrays |= {"shapes": entries[:, 3 : 3 + SHAPES].astype(np.int64), "chars": chars}
        arrays["char_places"] = np.flatnonzero(chars != PADDING)
        if self._tags:
            arrays["tags"] = padded([[self._tags.get(tag, UNKNOWN) for tag in e.pos or ()] for e in examples])
        if self.outside_vectors is not None:
            (outside,) = (entries[:, 1] >= 0).nonzero()
            arrays["outside"] = np.zeros((len(rows), self.outside_vectors.shape[1]), np.float32)
            arrays["outside"][outside] = self.outside_vectors[entries[outside, 1]]
        return arrays

    def _look_up(self, form: str) -> bytes:
        """Its row in the table, its row in the outside vectors or -1, its length, its shapes and its characters."""
        word = form.lower()
        outside = self._outside.get(word, -1)
        spelling = form if len(form) <= SPELLING else form[: SPELLING // 2] + form[-SPELLING // 2 :]
        features = (word[:2], word[:3], word[-2:], word[-3:], shape(form))
        shapes = [kind * SHAPE_BUCKETS + crc32(text.encode()) % SHAPE_BUCKETS for kind, text in enumerate(features)]
        row = self._words.get(word, UNKNOWN if outside < 0 else PADDING)
        values = [row, outside, len(spelling), *shapes, *map(self._chars.get, spelling, repeat(UNKNOWN))]
        return array("i", values).tobytes().ljust(4 * (3 + SHAPES + SPELLING), b"\0")


def _numbered(items: list[str], first: int) -> dict[str, int]:
    return dict(zip(items, count(first), strict=False))
