"""From words to a transformer's pieces, in overlapping windows."""

from collections.abc import Callable, Iterator, Sequence, Sized
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnertk.data import Example
from nnertk.data.tokens import JOINER
from nnertk.inputs.batches import Arrays, padded

_WORDS_KEPT = 2**17
_STEM = "9"
"""It stands in for the start of a word whose rest is split."""

Encode = Callable[[list[str], bool], list[list[int]]]
"""From texts to their pieces. The flag adds the special pieces that open and close a window."""


class SpecialPieces(NamedTuple):
    padding: int | None
    unknown: int | None
    all: list[int]


class PieceWindow(NamedTuple):
    """A run of pieces that is read at once, and the part of it whose vectors are used."""

    start: int
    end: int
    used: range


def windows(length: int, wanted: range, capacity: int) -> Iterator[PieceWindow]:
    """Windows that cover the `wanted` pieces of `length`, each once, and as near a window's middle as is cheap.

    Pieces outside `wanted` are context, which is read as far as there is room.
    """
    step = len(wanted) if len(wanted) <= capacity else max(1, capacity // 2)
    for first in wanted[::step]:
        used = range(first, min(first + step, wanted.stop))
        start = max(0, min(first - (capacity - len(used)) // 2, length - capacity))
        yield PieceWindow(start, min(start + capacity, length), used)


def encoder_of(tokenizer: Any) -> Encode:
    """The `Encode` of a `tokenizers.Tokenizer`, which is set to neither pad nor truncate."""
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # A word that spells a special token, such as [SEP], is still only a word.

    def encode(texts: list[str], add_special: bool) -> list[list[int]]:
        return [encoding.ids for encoding in tokenizer.encode_batch_fast(texts, add_special_tokens=add_special)]

    return encode


class PieceTokenizer:
    """Splits each word alone, as after a space, so that pieces and words align with every tokeniser.

    Attributes:
        limit: The most pieces in a window, special ones included.
        capacity: The most pieces of words in a window.
        space: What is put before each word: a space, or nothing.
        tokenizer: The `transformers` tokeniser behind `encode`, for saving it. An exported model has none.
    """

    def __init__(self, encode: Encode, special: SpecialPieces, limit: int, pooling: str, tokenizer: Any = None) -> None:
        self.special = special
        self.limit = limit
        self.pooling = pooling
        self.tokenizer = tokenizer
        self._encode = encode
        self._opening, self._closing = _opening_and_closing(encode)
        self.capacity = limit - len(self._opening) - len(self._closing)
        self._padding = special.padding or 0
        self._unknown = self._padding if special.unknown is None else special.unknown
        self._special = set(special.all)
        # Byte-level BPE marks the start of a word only when it sees the space before it.
        both, first, second = self._ordinary_pieces(["a b", "a", "b"])
        self.space = "" if both == first + second else " "
        (self._stem,) = self._ordinary_pieces([self.space + _STEM])
        self._known: dict[str, list[int]] = {}

    def _ordinary_pieces(self, texts: list[str]) -> list[list[int]]:
        """Each text's pieces, with the unknown piece in place of any special one."""
        encoded = self._encode(texts, False)
        return [[self._unknown if piece in self._special else piece for piece in pieces] for pieces in encoded]

    def split(self, words: Sequence[str]) -> list[list[int]]:
        """Each word's pieces. The words that have not been seen lately go to the tokeniser in one call."""
        known = self._known
        if len(known) > _WORDS_KEPT:
            known = self._known = {}  # Replaced and not cleared, since another thread may be reading it.
        new = list(set(words).difference(known))
        if new:
            encoded = self._ordinary_pieces([self._in_context(word) for word in new])
            for word, pieces in zip(new, encoded, strict=True):
                if _continues(word):
                    pieces = self._continuation(word, pieces)
                known[word] = pieces or [self._unknown]
        return [known[word] for word in words]

    def _in_context(self, word: str) -> str:
        return self.space + (_STEM + word[1:] if _continues(word) else word)

    def _continuation(self, word: str, after_stem: list[int]) -> list[int]:
        """The pieces that the rest of a word has inside one, or if they merge with the stem, those it has alone."""
        if after_stem[: len(self._stem)] == self._stem:
            return after_stem[len(self._stem) :]
        return self._ordinary_pieces([self.space + word[1:]])[0]

    def count(self, words: Sequence[str]) -> int:
        return sum(map(len, self.split(words)))

    def sizes(self, examples: Sequence[Example]) -> list[int]:
        """About how many pieces are read for each sentence: 0 for an empty one, whatever its context."""
        _, edges = self._pieces(examples)
        alone = edges[:, 2] - edges[:, 1]
        with_context = np.minimum(edges[:, 3] - edges[:, 0], self.capacity)
        sizes: list[int] = np.where(alone > 0, np.maximum(alone, with_context), 0).tolist()
        return sizes

    def _pieces(self, examples: Sequence[Example]) -> tuple[list[list[int]], NDArray[np.int64]]:
        """The pieces of each word of all the examples, and the edges [example, 4] among those pieces.

        The edges are where an example's context starts, its sentence starts, its sentence ends and its context ends.
        """
        parts = [part for example in examples for part in (example.before, example.words, example.after)]
        split = self.split(list(chain.from_iterable(parts)))
        edges = _offsets(split)[_offsets(parts)]
        return split, np.column_stack([edges[:-1].reshape(-1, 3), edges[3::3]])

    def __call__(self, examples: Sequence[Example]) -> Arrays:
        """`pieces` [window, piece], and for each piece that is pooled, its `sources` there and its `owners`.

        Both index flattened arrays: [window x piece] and [batch x word].
        """
        rows, sources = self._windows(examples)
        lengths = np.array([len(example.words) for example in examples])
        owners = np.flatnonzero(np.arange(lengths.max()) < lengths[:, None])
        offsets = _offsets(self.split([word for example in examples for word in example.words]))
        if self.pooling == "first":
            sources = sources[offsets[:-1]]
        elif self.pooling == "last":
            sources = sources[offsets[1:] - 1]
        else:
            owners = owners.repeat(np.diff(offsets))
        return {
            "pieces": padded(rows, self._padding),
            "piece_lengths": np.array([len(row) for row in rows], np.int64),
            "sources": sources,
            "owners": owners,
            "shape_on_host": np.array([len(examples), lengths.max()], np.int64),
        }

    def _windows(self, examples: Sequence[Example]) -> tuple[list[list[int]], NDArray[np.int64]]:
        """Each window's pieces, and where each piece of the sentences lies once the windows are padded and joined."""
        split, edges = self._pieces(examples)
        pieces = list(chain.from_iterable(split))
        rows = []
        used_columns = []
        for first, sentence_start, sentence_end, last in edges.tolist():
            sentence = range(sentence_start - first, sentence_end - first)
            for start, end, used in windows(last - first, sentence, self.capacity):
                rows.append(self._opening + pieces[first + start : first + end] + self._closing)
                used_columns.append(np.arange(used.start, used.stop) + len(self._opening) - start)
        width = max(map(len, rows))
        return rows, np.concatenate([columns + row * width for row, columns in enumerate(used_columns)])


def _continues(word: str) -> bool:
    return len(word) > 1 and word[0] == JOINER


def _opening_and_closing(encode: Encode) -> tuple[list[int], list[int]]:
    """The special pieces that the tokeniser puts before a text and after it, such as [CLS] and [SEP]."""
    (bare,) = encode(["a"], False)
    (framed,) = encode(["a"], True)
    start = framed.index(bare[0])
    return framed[:start], framed[start + len(bare) :]


def _offsets(runs: Sequence[Sized]) -> NDArray[np.int64]:
    """Where each run starts when they are joined, and where the last one ends."""
    return np.fromiter(chain([0], map(len, runs)), np.int64, len(runs) + 1).cumsum()
