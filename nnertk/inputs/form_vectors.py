"""What an exported network makes of a word's form alone, computed once for each form that it meets."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, count, islice
from threading import Lock

import numpy as np

from nnertk.features.vectors import Floats
from nnertk.inputs.batches import Arrays, in_rows

_MOST_FORMS = 2**15
"""In a long text, about one word in 40 is then missing from the table. With no limit, one in 60 would be."""


class FormVectors:
    """A table that grows by each new form, and starts afresh when it is full. Threads may share one."""

    def __init__(self, vectors_of: Callable[[list[str]], Floats], size: int) -> None:
        self._vectors_of = vectors_of
        self._lock = Lock()
        self._table = np.empty((0, size), np.float32)
        self._rows: dict[str, int] = {}
        self._filled = 0
        """How many rows have their vector. After a call that failed, some do not."""

    def __call__(self, sentences: Sequence[list[str]]) -> Arrays:
        """The table as `form_vectors`, and `forms` [batch, word], which points into it."""
        words = sum(map(len, sentences))
        with self._lock:
            if len(self._rows) != self._filled or self._filled + words > len(self._table):
                self._start_afresh(max(_MOST_FORMS, words))
            rows = self._rows
            forms = in_rows(map(rows.__getitem__, chain.from_iterable(sentences)), sentences)
            if newest_first := list(islice(reversed(rows), len(rows) - self._filled)):
                self._table[self._filled : len(rows)] = self._vectors_of(newest_first[::-1])
                self._filled = len(rows)
            return {"forms": forms, "form_vectors": self._table[: self._filled]}

    def _start_afresh(self, capacity: int) -> None:
        """With a new array, since a batch that is under way may still read the old one."""
        self._table = np.empty((capacity, self._table.shape[1]), np.float32)
        self._rows = defaultdict(count().__next__)  # Each new form takes the next row.
        self._filled = 0
