"""Batches of sentences of like length, within a budget of tokens."""

from collections.abc import Sequence
from random import Random


def plan_batches(
    sizes: Sequence[int], tokens: int, sentences: int | None = None, shuffle: Random | None = None
) -> list[list[int]]:
    """Group indices so that each batch, once padded, holds at most `tokens` and `sentences`.

    A sentence over the budget is a batch of its own, and one of size 0 is in none. `shuffle` changes which
    sentences of one length meet and the order of the batches, but not their number.
    """
    order = [index for index, size in enumerate(sizes) if size]
    if shuffle:
        shuffle.shuffle(order)
    batches: list[list[int]] = []
    for index in sorted(order, key=sizes.__getitem__):
        if not batches or len(batches[-1]) == sentences or (len(batches[-1]) + 1) * sizes[index] > tokens:
            batches.append([])
        batches[-1].append(index)
    if shuffle:
        shuffle.shuffle(batches)
    return batches
