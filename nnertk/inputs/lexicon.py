"""From words to the indices that the embeddings read. Each distinct word is looked up once."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, count, repeat
from zlib import crc32

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from nnertk.data import Example, Record
from nnertk.data.text.normal_form import fold_case
from nnertk.features.index import Features
from nnertk.features.shapes import shape
from nnertk.features.vectors import Floats
from nnertk.inputs.batches import Arrays, in_rows, padded

PADDING = 0
UNKNOWN = 1
FIRST = 2
"""The row of a table's first word, character or tag."""
SHAPES = 5
"""A word has two prefixes, two suffixes and a pattern of case and digits, each hashed into its own buckets."""
SHAPE_BUCKETS = 4096
SPELLING = 32
"""Of a longer word, the character encoder reads both ends."""
_MIN_PSEUDO_LABELLED_COUNT = 5
_MOST_ENTRIES = 2**15

# The columns of a word's entry.
_ROW = 0
_OUTSIDE_ROW = 1
_FIRST_SHAPE = 2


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
    folds_case: bool = False
    """Whether its words are in folded case, and not in lower case, as a model's were before format 4."""

    def key(self, form: str) -> str:
        return fold_case(form) if self.folds_case else form.lower()

    @classmethod
    def of(cls, examples: Sequence[Example], taught: Iterable[Record] = (), folds_case: bool = True) -> "Vocabulary":
        """The vocabulary of the training examples.

        The pseudo-labelled sentences in `taught` add only their common words, which keeps the table small.
        """
        key = fold_case if folds_case else str.lower
        forms = Counter(word for example in examples for word in example.words)
        chars: Counter[str] = Counter()
        for form, times in forms.items():
            for char in form:
                chars[char] += times
        words: Counter[str] = Counter()
        for form, times in forms.items():
            words[key(form)] += times
        for form, times in Counter(word for record in taught for word in record.words).items():
            if times >= _MIN_PSEUDO_LABELLED_COUNT:
                words[key(form)] += times
        return cls(
            words=[word for word, _ in words.most_common()],
            common=sum(times > 1 for times in words.values()),
            chars=sorted(char for char, times in chars.items() if times > 1),
            tags=sorted({tag for example in examples for tag in example.pos or ()}),
            folds_case=folds_case,
        )


class Lexicon:
    """Looks up a batch's words, shapes, characters and POS tags in a vocabulary."""

    def __init__(self, vocabulary: Vocabulary, outside_vectors: Floats | None = None) -> None:
        self.vocabulary = vocabulary
        self.outside_vectors = outside_vectors
        self._words = _numbered(vocabulary.words, FIRST)
        self._chars = _numbered(vocabulary.chars, FIRST)
        self._tags = _numbered(vocabulary.tags, FIRST)
        self._outside = _numbered(vocabulary.outside, 0)
        self._entries = _Rows(self._entry)
        self._spellings = _Rows(self._spelling)

    def __contains__(self, word: object) -> bool:
        return word in self._words or word in self._outside

    def __call__(self, sentences: Sequence[list[str]], with_chars: bool) -> Arrays:
        """The arrays of the distinct forms, and `forms` [batch, word], which points into them."""
        rows: dict[str, int] = defaultdict(count().__next__)  # Each new form takes the next row.
        forms = in_rows(map(rows.__getitem__, chain.from_iterable(sentences)), sentences)
        return {"forms": forms} | self.of_forms(rows, with_chars, use_cache=True)

    def of_forms(self, forms: Collection[str], with_chars: bool, use_cache: bool = False) -> Arrays:
        """Arrays with a row for each form. `use_cache` is for a caller that will ask for the same forms again."""
        entries = self._entries.of(forms, use_cache).astype(np.int64)
        arrays: Arrays = {"words": entries[:, _ROW].copy(), "shapes": entries[:, _FIRST_SHAPE:].copy()}
        if with_chars:
            arrays["chars"] = self._spellings.of(forms, use_cache)[:, : max(map(len, forms))].astype(np.int64)
            arrays["char_places"] = np.flatnonzero(arrays["chars"] != PADDING)
        if self.outside_vectors is not None:
            outside = np.flatnonzero(entries[:, _OUTSIDE_ROW] >= 0)
            arrays["outside"] = np.zeros((len(forms), self.outside_vectors.shape[1]), np.float32)
            arrays["outside"][outside] = self.outside_vectors[entries[outside, _OUTSIDE_ROW]]
        return arrays

    def of_tags(self, examples: Sequence[Example]) -> Arrays:
        """`tags` [batch, word], if the vocabulary has any."""
        if not self._tags:
            return {}
        return {"tags": padded([[self._tags.get(tag, UNKNOWN) for tag in example.pos or ()] for example in examples])}

    def _entry(self, form: str) -> list[int]:
        """A word's row, its row in the outside vectors or -1, and its shapes."""
        word = self.vocabulary.key(form)
        outside = self._outside.get(word, -1)
        row = self._words.get(word, UNKNOWN if outside < 0 else PADDING)
        features = (word[:2], word[:3], word[-2:], word[-3:], shape(form))
        shapes = [kind * SHAPE_BUCKETS + crc32(text.encode()) % SHAPE_BUCKETS for kind, text in enumerate(features)]
        return [row, outside, *shapes]

    def _spelling(self, form: str) -> list[int]:
        spelling = form if len(form) <= SPELLING else form[: SPELLING // 2] + form[-SPELLING // 2 :]
        return [*map(self._chars.get, spelling, repeat(UNKNOWN)), *repeat(PADDING, SPELLING - len(spelling))]


class _Rows(dict[str, bytes]):
    """A cache of a row of numbers for each form. Bytes join into a batch's array much faster than lists do.

    It starts afresh when it is full, since keeping `lru_cache`'s order would cost more than the lookups.
    """

    def __init__(self, row_of: Callable[[str], list[int]]) -> None:
        self._row_of = row_of

    def __missing__(self, form: str) -> bytes:
        if len(self) >= _MOST_ENTRIES:
            self.clear()
        row = self[form] = array("i", self._row_of(form)).tobytes()
        return row

    def of(self, forms: Collection[str], use_cache: bool) -> NDArray[np.int32]:
        if not use_cache:
            return np.array([self._row_of(form) for form in forms], np.int32)
        return np.frombuffer(b"".join(map(self.__getitem__, forms)), np.int32).reshape(len(forms), -1)


def _numbered(items: Iterable[str], first: int) -> dict[str, int]:
    return dict(zip(items, count(first), strict=False))
