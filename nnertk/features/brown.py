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
    """A corpus's word and bigram counts. A word's number is its rank by frequency.

    `words` and `counts` have an entry for each word. Bigram i is the words `left[i]` and `right[i]`, seen `times[i]`.
    """

    words: list[str]
    counts: Integers
    left: Integers
    right: Integers
    times: Integers

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]], min_count: int = 1) -> "Bigrams":
        """The bigrams that cross no sentence's end, and hold no word seen fewer than `min_count` times."""
        numbers = {"": 0}  # The empty word stands between sentences.
        text = array("i")
        for sentence in sentences:
            text.extend(numbers.setdefault(word, len(numbers)) for word in (*sentence, ""))
        counts = np.bincount(text, minlength=1)
        counts[0] = 0
        order = np.argsort(-counts, kind="stable")
        size = int((counts >= min_count).sum())
        ranks = np.argsort(order)[text]
        kept = (ranks[:-1] < size) & (ranks[1:] < size)
        # A bigram is packed into one number, so that `np.unique` can count it.
        packed, times = np.unique(ranks[:-1][kept] * size + ranks[1:][kept], return_counts=True)
        left, right = divmod(packed, size or 1)
        words = list(numbers)
        frequent = order[:size]
        return cls([words[number] for number in frequent], counts[frequent], left, right, times)


class Clustered(NamedTuple):
    """A line of a `paths` file: a cluster's bit string, a word in it, and the word's count."""

    path: str
    word: str
    times: int


def cluster(bigrams: Bigrams, clusters: int, progress: Callable[[int, int], None] | None = None) -> list[Clustered]:
    """Each word with its cluster's path in the binary tree over the final clusters, sorted by path."""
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
    """The clusters that may be merged. Each has a slot, which is its row and column in `pairs` and `losses`."""

    def __init__(self, bigrams: Bigrams, slots: int) -> None:
        self.counts = bigrams.counts
        self.followers = _neighbours(bigrams.left, bigrams.right, bigrams.times, len(bigrams.words))
        self.leaders = _neighbours(bigrams.right, bigrams.left, bigrams.times, len(bigrams.words))
        self.slot_of = np.full(len(bigrams.words), slots)  # Words that have not entered share one past the last.
        self.names = np.full(slots, -1)  # Each slot's most frequent word, or -1 if the slot is free.
        self.tokens = np.ones(slots)
        self.pairs = np.zeros((slots, slots))
        self.losses = np.zeros((slots, slots))
        """What merging two slots' rows, and their columns, would lose."""

    def add(self, word: int) -> None:
        """Put a word in a free slot, as a cluster of its own."""
        slot = int(self.names.argmin())
        self.slot_of[word] = slot
        self.names[slot] = word
        self.tokens[slot] = self.counts[word]
        for line, neighbours in ((self.pairs[slot], self.followers), (self.pairs[:, slot], self.leaders)):
            words, times = neighbours(word)
            line[:] = np.bincount(self.slot_of[words], times, len(line) + 1)[:-1]
        self._enter(slot)

    def merge_best(self) -> tuple[int, int]:
        """Merge the two clusters that lose least, and give their names, the kept one first."""
        best = divmod(int(self._merge_losses().argmin()), len(self.names))
        kept, merged = sorted(best, key=lambda slot: self.names[slot])
        names = int(self.names[kept]), int(self.names[merged])
        self._update_losses(kept, -1)
        self._update_losses(merged, -1)
        for pairs in (self.pairs, self.pairs.T):
            pairs[kept] += pairs[merged]
            pairs[merged] = 0
        self.tokens[kept] += self.tokens[merged]
        self.slot_of[self.slot_of == merged] = kept
        self.names[merged] = -1
        self._enter(kept)
        return names

    def _enter(self, slot: int) -> None:
        """Bring `losses` up to date for a slot's new cluster."""
        self._update_losses(slot, 1)
        slot_losses = np.zeros(len(self.names))
        for pairs in (self.pairs, self.pairs.T):
            seen = pairs[slot].nonzero()[0]
            slot_losses += _lost(pairs[slot, seen], pairs[:, seen]).sum(1)
        self.losses[slot] = slot_losses
        self.losses[:, slot] = slot_losses

    def _update_losses(self, slot: int, sign: int) -> None:
        """Add or remove what every two clusters would lose in their bigrams with this one."""
        for line in (self.pairs[slot], self.pairs[:, slot]):
            seen = line.nonzero()[0]
            self.losses[np.ix_(seen, seen)] += sign * _lost(line[seen, None], line[seen])

    def _merge_losses(self) -> Floats:
        """[slot, slot]: the mutual information that merging two slots would lose. It is infinite for a free slot."""
        pairs = self.pairs
        within = pairs.diagonal()[:, None]
        # The four counts inside a pair become one. `losses` has them as two rows and as two columns.
        halves = _f(within + pairs) + _f(within + pairs.T) - _f(within) - _f(pairs)
        corner = halves + halves.T - _f(within + within.T + pairs + pairs.T)
        touching = pairs.sum(0) + pairs.sum(1)
        apart = touching * np.log(self.tokens)
        together = np.add.outer(touching, touching) * np.log(np.add.outer(self.tokens, self.tokens))
        losses: Floats = self.losses + corner + together - np.add.outer(apart, apart)
        is_free = self.names < 0
        losses[is_free] = np.inf
        losses[:, is_free] = np.inf
        np.fill_diagonal(losses, np.inf)
        return losses


def _neighbours(
    words: Integers, others: Integers, times: Integers, size: int
) -> Callable[[int], tuple[Integers, Integers]]:
    """A lookup from a word to the other words of its bigrams, and those bigrams' counts."""
    order = np.argsort(words, kind="stable")
    others = others[order]
    times = times[order]
    edges = np.searchsorted(words[order], np.arange(size + 1))

    def of_word(word: int) -> tuple[Integers, Integers]:
        bigrams = slice(edges[word], edges[word + 1])
        return others[bigrams], times[bigrams]

    return of_word
