"""The best few of a stream of texts, of which no two are nearly the same."""

import heapq
import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Generic, TypeVar

Item = TypeVar("Item")
Shingles = frozenset[int]

_DIGITS = re.compile(r"\d+")
_NEARLY_THE_SAME = 0.6
"""The Jaccard similarity of two texts' shingles. One word in twelve may differ."""


def shingles(words: Sequence[str]) -> Shingles:
    """Its runs of three words, hashed, with letter case and numbers' values ignored."""
    plain = _DIGITS.sub("0", " ".join(words).casefold()).split()
    return frozenset(hash(tuple(plain[first : first + 3])) for first in range(max(1, len(plain) - 2)))


class Shortlist(Generic[Item]):
    """It holds twice as many as are wanted, since one newcomer may push out several that are like it."""

    def __init__(self, size: int) -> None:
        self._size, self._numbers = size, count(0, -1)  # Of two as good, the earlier wins.
        self._items: dict[int, tuple[float, Shingles, Item]] = {}
        self._worst_first: list[tuple[float, int]] = []
        self._holders: dict[int, set[int]] = {}

    def would_take(self, value: float) -> bool:
        while self._worst_first and self._worst_first[0][1] not in self._items:
            heapq.heappop(self._worst_first)
        return len(self._items) < 2 * self._size or value > self._worst_first[0][0]

    def offer(self, value: float, own: Shingles, item: Item) -> None:
        if not self.would_take(value):
            return
        shared = Counter(number for shingle in own for number in self._holders.get(shingle, ()))
        alike = [
            n for n, both in shared.items() if both >= _NEARLY_THE_SAME * (len(own) + len(self._items[n][1]) - both)
        ]
        if any(self._items[number][0] >= value for number in alike):
            return
        for number in alike or ([self._worst_first[0][1]] if len(self._items) == 2 * self._size else []):
            self._remove(number)
        self._items[number := next(self._numbers)] = value, own, item
        heapq.heappush(self._worst_first, (value, number))
        for shingle in own:
            self._holders.setdefault(shingle, set()).add(number)

    def best(self) -> list[tuple[float, Item]]:
        numbers = sorted(self._items, key=lambda number: (self._items[number][0], number), reverse=True)
        return [(self._items[number][0], self._items[number][2]) for number in numbers[: self._size]]

    def _remove(self, number: int) -> None:
        for shingle in self._items.pop(number)[1]:
            self._holders[shingle].remove(number)
            if not self._holders[shingle]:
                del self._holders[shingle]
