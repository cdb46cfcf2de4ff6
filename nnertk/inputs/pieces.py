"""From words to a transformer's pieces, in overlapping windows."""

from collections.abc import Iterator, Sequence, Sized
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnertk.data import Example
from nnertk.inputs.batches import Arrays, padded

_WORDS_KEPT = 2**17


class Window(NamedTuple):
    """A run of pieces that is read at once, and the part of it whose vectors are used."""

    start: int
    end: int
    used: range


def windows(length: int, wanted: range, capacity: int) -> Iterator[Window]:
    """Windows that cover the `wanted` pieces of `length`, each once, and as near a window's middle as is cheap.

    Pieces outside `wanted` are context, which is read as far as there is room.
    """
    step = len(wanted) if len(wanted) <= capacity else max(1, capacity // 2)
    for first in wanted[::step]:
        used = range(first, min(first + step, wanted.stop))
        start = max(0, min(first - (capacity - len(used)) // 2, length - capacity))
        yield Window(start, min(start + capacity, length), used)


class PieceTokenizer:
    """Splits each word alone, as after a space, so that pieces and words align with every tokeniser."""

    def __init__(self, tokenizer: Any, limit: int, pooling: str) -> None:
        self.tokenizer, self.limit, self.pooling = tokenizer, limit, pooling
        probe = tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self._opening, self._closing = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
        self.capacity = limit - len(self._opening) - len(self._closing)
        self._padding = tokenizer.pad_token_id or 0
        self._unknown = self._padding if tokenizer.unk_token_id is None else tokenizer.unk_token_id
        self._special = set(tokenizer.all_special_ids)
        # Byte-level BPE marks the start of a word only when it sees the space before it.
        both, first, second = self._encode(["a b", "a", "b"])
        self.space = "" if both == first + second else " "
        self._known: dict[str, list[int]] = {}

    def _encode(self, texts: list[str]) -> list[list[int]]:
        # A word that spells a special token, such as [SEP], is still only a word.
        encoded = self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return [[self._unknown if piece in self._special else piece for piece in ids] for ids in encoded["input_ids"]]

    def split(self, words: Sequence[str]) -> list[list[int]]:
        """Each word's pieces. The words that have not been seen lately go to the tokeniser in one call."""
        if len(known := self._known) > _WORDS_KEPT:
            known = self._known = {}  # Replaced and not cleared, since another thread may be reading it.
        if new := [*set(words).difference(known)]:
            encoded = self._encode([self.space + word for word in new])
            known.update((word, ids or [self._unknown]) for word, ids in zip(new, encoded, strict=True))
        return [*map(known.__getitem__, words)]

    def count(self, words: Sequence[str]) -> int:
        return sum(map(len, self.split(words)))

    def sizes(self, examples: Sequence[Example]) -> list[int]:
        """About how many pieces are read for each sentence: 0 for an empty one, whatever its context."""
        _, edges = self._pieces(examples)
        own, whole = edges[:, 2] - edges[:, 1], edges[:, 3] - edges[:, 0]
        sizes: list[int] = np.where(own, np.maximum(own, np.minimum(whole, self.capacity)), 0).tolist()
        return sizes

    def _pieces(self, examples: Sequence[Example]) -> tuple[list[list[int]], NDArray[np.int64]]:
        """The pieces of all the words in a row, and the edges [example, 4] of its three parts among those pieces."""
        parts = [part for example in examples for part in (example.before, example.words, example.after)]
        split = self.split([*chain.from_iterable(parts)])
        edges = _offsets(split)[_offsets(parts)]
        return split, np.column_stack([edges[:-1].reshape(-1, 3), edges[3::3]])

    def __call__(self, examples: Sequence[Example]) -> Arrays:
        """`pieces` [window, piece], and for each piece that is pooled, its `sources` there and its `owners`.

        Both index flattened arrays: [window x piece] and [batch x word].
        """
        split, edges = self._pieces(examples)
        pieces, rows, used_columns = [*chain.from_iterable(split)], [], []
        for first, own_start, own_end, last in edges.tolist():
            for start, end, used in windows(last - first, range(own_start - first, own_end - first), self.capacity):
                rows.append(self._opening + pieces[first + start : first + end] + self._closing)
                used_columns.append(np.arange(used.start, used.stop) + len(self._opening) - start)
        width = max(map(len, rows))
        sources = np.concatenate([columns + row * width for row, columns in enumerate(used_columns)])
        lengths = np.array([len(example.words) for example in examples])
        owners = np.flatnonzero(np.arange(lengths.max()) < lengths[:, None])
        offsets = _offsets(self.split([word for example in examples for word in example.words]))
        if self.pooling in ("first", "last"):
            sources = sources[offsets[:-1] if self.pooling == "first" else offsets[1:] - 1]
        else:
            owners = owners.repeat(np.diff(offsets))
        return {
            "pieces": padded(rows, self._padding),
            "piece_lengths": np.array([len(row) for row in rows], np.int64),
            "sources": sources,
            "owners": owners,
            "shape_on_host": np.array([len(examples), lengths.max()], np.int64),
        }


def _offsets(runs: Sequence[Sized]) -> NDArray[np.int64]:
    """Where each run starts when they are joined, and where the last one ends."""
    return np.fromiter(chain([0], map(len, runs)), np.int64, len(runs) + 1).cumsum()
