"""Brown clustering (Brown et al. 1992), with Liang's (2005) window.

Words enter a window of clusters, most frequent first. After each, the two clusters are merged whose merging loses
the least mutual information between neighbours. With f(x) = x log x, that information is, but for constants,

    sum of f(pairs[c, d]) - sum of (bigrams that c is in) log(tokens of c)

over the words that have entered. A merge changes the first sum little for other pairs, so it is kept up to date in
O(clusters^2), and the whole takes O(words x clusters^2).
"""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class Bigrams(NamedTuple):
    """A word's number is its rank by frequency."""

    words: list[str]
    counts: Integers
    left: Integers
    right: Integers
    times: Integers

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]], min_count: int = 1) -> "Bigrams":
        """The bigrams that cross no sentence's end, and hold no word seen fewer than `min_count` times."""
        numbers, text = {"": 0}, array("i")  # The empty word stands between sentences.
        for sentence in sentences:
            text.extend(numbers.setdefault(word, len(numbers)) for word in (*sentence, ""))
        counts = np.bincount(text, minlength=1)
        counts[0] = 0
        order = np.argsort(-counts, kind="stable")
        size, ranks = int((counts >= min_count).sum()), np.argsort(order)[text]
        kept = (ranks[:-1] < size) & (ranks[1:] < size)
        pairs, times = np.unique(ranks[:-1][kept] * size + ranks[1:][kept], return_counts=True)
        words, (left, right) = [*numbers], divmod(pairs, size or 1)
        return cls([words[number] for number in order[:size]], counts[order[:size]], left, right, times)


class Clustered(NamedTuple):
    path: str
    word: str
    times: int


def cluster(bigrams: Bigrams, clusters: int, progress: Callable[[int, int], None] | None = None) -> list[Clustered]:
    """Each word with its cluster's path in the tree of the last merges, in the order of a `paths` file."""
    size = len(bigrams.words)
    members = {word: [word] for word in range(size)}
    paths = [""] * size
    for done, (kept, merged) in enumerate(merges(bigrams, clusters), 1):
        if len(members) <= clusters:
            for bit, name in (("0", kept), ("1", merged)):
                for word in members[name]:
                    paths[word] = bit + paths[word]
        members[kept] += members.pop(merged)
        if progress:
            progress(done, size - 1)
    found = map(Clustered, (path or "0" for path in paths), bigrams.words, bigrams.counts.tolist())
    return sorted(found, key=lambda entry: entry.path)


def merges(bigrams: Bigrams, clusters: int) -> Iterator[tuple[int, int]]:
    """Every merge, down to one cluster. A cluster is named by its most frequent word, and the first is kept."""
    window = _Window(bigrams, min(clusters + 1, len(bigrams.words)))
    for word in range(len(bigrams.words)):
        window.add(word)
        if word >= clusters:
            yield window.merge_best()
    for _ in range(min(clusters, len(bigrams.words)) - 1):
        yield window.merge_best()


def _f(x: Floats) -> Floats:
    return x * np.log(np.maximum(x, 1))


def _lost(a: Floats, b: Floats) -> Floats:
    """The fall in the sum of f when two counts become one."""
    return _f(a) + _f(b) - _f(a + b)


class _Window:
    def __init__(self, bigrams: Bigrams, slots: int) -> None:
        self.counts = bigrams.counts
        self.followers = _neighbours(bigrams.left, bigrams.right, bigrams.times, len(bigrams.words))
        self.leaders = _neighbours(bigrams.right, bigrams.left, bigrams.times, len(bigrams.words))
        self.slot_of = np.full(len(bigrams.words), slots)  # Words that have not entered share one past the last.
        self.names = np.full(slots, -1)
        self.tokens = np.ones(slots)
        self.pairs = np.zeros((slots, slots))
        self.losses = np.zeros((slots, slots))
        """What merging two slots' rows, and their columns, would lose."""

    def add(self, word: int) -> None:
        slot = self.slot_of[word] = int(self.names.argmin())
        self.names[slot], self.tokens[slot] = word, self.counts[word]
        for line, neighbours in ((self.pairs[slot], self.followers), (self.pairs[:, slot], self.leaders)):
            words, times = neighbours(word)
            line[:] = np.bincount(self.slot_of[words], times, len(line) + 1)[:-1]
        self._enter(slot)

    def merge_best(self) -> tuple[int, int]:
        best = divmod(int(self._merge_losses().argmin()), len(self.names))
        kept, merged = sorted(best, key=self.names.__getitem__)
        names = int(self.names[kept]), int(self.names[merged])
        self._count(kept, -1)
        self._count(merged, -1)
        for pairs in (self.pairs, self.pairs.T):
            pairs[kept] += pairs[merged]
            pairs[merged] = 0
        self.tokens[kept] += self.tokens[merged]
        self.slot_of[self.slot_of == merged], self.names[merged] = kept, -1
        self._enter(kept)
        return names

    def _enter(self, slot: int) -> None:
        self._count(slot, 1)
        own = np.zeros(len(self.names))
        for pairs in (self.pairs, self.pairs.T):
            seen = pairs[slot].nonzero()[0]
            own += _lost(pairs[slot, seen], pairs[:, seen]).sum(1)
        self.losses[slot] = self.losses[:, slot] = own

    def _count(self, slot: int, sign: int) -> None:
        """Add or remove what every two clusters would lose in their bigrams with this one."""
        for line in (self.pairs[slot], self.pairs[:, slot]):
            seen = line.nonzero()[0]
            self.losses[np.ix_(seen, seen)] += sign * _lost(line[seen, None], line[seen])

    def _merge_losses(self) -> Floats:
        pairs, within = self.pairs, self.pairs.diagonal()[:, None]
        # The four counts inside a pair become one. `losses` has them as two rows and as two columns.
        halves = _f(within + pairs) + _f(within + pairs.T) - _f(within) - _f(pairs)
        corner = halves + halves.T - _f(within + within.T + pairs + pairs.T)
        touching = pairs.sum(0) + pairs.sum(1)
        apart = touching * np.log(self.tokens)
        together = np.add.outer(touching, touching) * np.log(np.add.outer(self.tokens, self.tokens))
        losses: Floats = self.losses + corner + together - np.add.outer(apart, apart)
        losses[self.names < 0] = losses[:, self.names < 0] = np.inf
        np.fill_diagonal(losses, np.inf)
        return losses


def _neighbours(
    words: Integers, others: Integers, times: Integers, size: int
) -> Callable[[int], tuple[Integers, Integers]]:
    order = np.argsort(words, kind="stable")
    others, times, edges = others[order], times[order], np.searchsorted(words[order], np.arange(size + 1))
    return lambda word: (others[edges[word] : edges[word + 1]], times[edges[word] : edges[word + 1]])
