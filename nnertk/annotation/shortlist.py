"""The best few of a stream of texts, of which no two are nearly the same."""

import heapq
import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")
Shingles = frozenset[int]

_DIGITS = re.compile(r"\d+")
_NEARLY_THE_SAME = 0.6
"""The Jaccard similarity of two texts' shingles. One word in twelve may differ."""


def shingles(words: Sequence[str]) -> Shingles:
    """Its runs of three words, hashed, with letter case and numbers' values ignored."""
    plain = _DIGITS.sub("0", " ".join(words).casefold()).split()
    return frozenset(hash(tuple(plain[first : first + 3])) for first in range(max(1, len(plain) - 2)))


class _Entry(NamedTuple, Generic[Item]):
    value: float
    shingles: Shingles
    item: Item


class Shortlist(Generic[Item]):
    """It holds twice as many as are wanted, since one newcomer may push out several that are like it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._numbers = count(0, -1)  # Of two as good, the earlier wins.
        self._items: dict[int, _Entry[Item]] = {}
        self._worst_first: list[tuple[float, int]] = []
        self._holders: dict[int, set[int]] = {}

    def would_take(self, value: float) -> bool:
        while self._worst_first and self._worst_first[0][1] not in self._items:
            heapq.heappop(self._worst_first)
        return len(self._items) < 2 * self._size or value > self._worst_first[0][0]

    def offer(self, value: float, text: Shingles, item: Item) -> None:
        """Take the item, unless a near-duplicate is as good. It replaces its near-duplicates, or else the worst."""
        if not self.would_take(value):
            return
        duplicates = self._near_duplicates(text)
        if any(self._items[number].value >= value for number in duplicates):
            return
        for number in duplicates:
            self._remove(number)
        if len(self._items) == 2 * self._size:
            _, worst = self._worst_first[0]
            self._remove(worst)
        number = next(self._numbers)
        self._items[number] = _Entry(value, text, item)
        heapq.heappush(self._worst_first, (value, number))
        for shingle in text:
            self._holders.setdefault(shingle, set()).add(number)

    def best(self) -> list[tuple[float, Item]]:
        numbers = sorted(self._items, key=lambda number: (self._items[number].value, number), reverse=True)
        return [(self._items[number].value, self._items[number].item) for number in numbers[: self._size]]

    def _near_duplicates(self, text: Shingles) -> list[int]:
        overlaps = Counter(number for shingle in text for number in self._holders.get(shingle, ()))
        duplicates = []
        for number, intersection in overlaps.items():
            union = len(text) + len(self._items[number].shingles) - intersection
            if intersection >= _NEARLY_THE_SAME * union:
                duplicates.append(number)
        return duplicates

    def _remove(self, number: int) -> None:
        for shingle in self._items.pop(number).shingles:
            self._holders[shingle].remove(number)
            if not self._holders[shingle]:
                del self._holders[shingle]
