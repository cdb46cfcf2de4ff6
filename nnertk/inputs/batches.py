"""Batches of sentences of like length, within a budget of tokens."""

from collections.abc import Iterable, Sequence, Sized
from itertools import chain
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
"""A batch on the host. One named `..._on_host` stays there when the rest go to a device."""


def plan_batches(
    sizes: Sequence[int], tokens: int, sentences: int | None = None, shuffle: Random | None = None
) -> list[list[int]]:
    """Indices in batches, each of which holds, once padded, at most `tokens` and `sentences`.

    A sentence over the budget is a batch of its own, and one of size 0 is in none. `shuffle` changes which
    sentences of one length meet and the order of the batches, but not their number.
    """
    order = [index for index, size in enumerate(sizes) if size]
    if shuffle:
        shuffle.shuffle(order)
    batches: list[list[int]] = []
    batch: list[int] = []
    for index in sorted(order, key=sizes.__getitem__):
        is_full = len(batch) == sentences or (len(batch) + 1) * sizes[index] > tokens
        if is_full or not batch:
            batch = []
            batches.append(batch)
        batch.append(index)
    if shuffle:
        shuffle.shuffle(batches)
    return batches


def padded(rows: Sequence[Sequence[int]], padding: int = 0) -> NDArray[np.int64]:
    """Rows of any lengths as one array [row, longest]."""
    return in_rows(chain.from_iterable(rows), rows, padding)


def in_rows(values: Iterable[int], rows: Sequence[Sized], padding: int = 0) -> NDArray[np.int64]:
    """The values in padded rows, which have the lengths of `rows`."""
    lengths = np.fromiter(map(len, rows), np.int64)
    array = np.full((len(rows), lengths.max()), padding, dtype=np.int64)
    array[np.arange(array.shape[1]) < lengths[:, None]] = np.fromiter(values, np.int64, lengths.sum())
    return array


def stacked(sentences: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Arrays [word, ...] as one [batch, word, ...], padded with zeros."""
    longest = max(map(len, sentences))
    batch = np.zeros((len(sentences), longest, *sentences[0].shape[1:]), sentences[0].dtype)
    for row, sentence in zip(batch, sentences, strict=True):
        row[: len(sentence)] = sentence
    return batch
