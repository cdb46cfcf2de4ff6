"""From words to a transformer's pieces, in overlapping windows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from nnertk.data import Example
from nnertk.inputs.batches import Arrays, padded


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
        self.tokenizer, self.pooling = tokenizer, pooling
        probe = tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self._opening, self._closing = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
        self.capacity = limit - len(self._opening) - len(self._closing)
        self._padding = tokenizer.pad_token_id or 0
        self._unknown = self._padding if tokenizer.unk_token_id is None else tokenizer.unk_token_id
        self._special = set(tokenizer.all_special_ids)
        # Byte-level BPE marks the start of a word only when it sees the space before it.
        self.space = "" if self._encode("a b") == self._encode("a") + self._encode("b") else " "
        self.split = lru_cache(maxsize=2**16)(self._split)

    def _encode(self, text: str) -> list[int]:
        # A word that spells a special token, such as [SEP], is still only a word.
        encoded = self.tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return [self._unknown if piece in self._special else piece for piece in encoded["input_ids"]]

    def _split(self, word: str) -> list[int]:
        return self._encode(self.space + word) or [self._unknown]

    def size(self, example: Example) -> int:
        """About how many pieces are read for the sentence: 0 for an empty one, whatever its context."""
        parts = example.words, example.before, example.after
        own, *context = (sum(map(len, map(self.split, words))) for words in parts)
        return own and max(own, min(own + sum(context), self.capacity))

    def __call__(self, examples: Sequence[Example]) -> Arrays:
        """`pieces` [window, piece], and for each piece that is pooled, its `sources` there and its `owners`.

        Both index flattened arrays: [window x piece] and [batch x word].
        """
        rows: list[list[int]] = []
        pooled: list[tuple[int, int, int]] = []
        longest = max(len(example.words) for example in examples)
        for number, example in enumerate(examples):
            split = [self.split(word) for word in (*example.before, *example.words, *example.after)]
            pieces = list(chain.from_iterable(split))
            edges = [0, *accumulate(map(len, split))][len(example.before) :][: len(example.words) + 1]
            places = []
            for start, end, used in windows(len(pieces), range(edges[0], edges[-1]), self.capacity):
                places += [(len(rows), len(self._opening) + piece - start) for piece in used]
                rows.append(self._opening + pieces[start:end] + self._closing)
            for word, (start, end) in enumerate(pairwise(edges), number * longest):
                own = places[start - edges[0] : end - edges[0]]
                own = own[:1] if self.pooling == "first" else own[-1:] if self.pooling == "last" else own
                pooled += [(row, column, word) for row, column in own]
        row, column, owners = np.array(pooled, np.int64).T.copy()
        return {
            "pieces": padded(rows, self._padding),
            "piece_lengths": np.array([len(row) for row in rows], np.int64),
            "sources": row * max(map(len, rows)) + column,
            "owners": owners,
            "shape_on_host": np.array([len(examples), longest], np.int64),
        }
