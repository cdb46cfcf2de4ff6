"""A file of any tool's guesses as a `Tagger`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations

from nnertk.data import Mention, Record
from nnertk.data.supervision import Labelled, Probabilities
from nnertk.taggers.base import Answer


class GuessesTagger:
    """It knows a sentence by its words, and has no answer for any that the file lacks.

    A guess with no score has probability 1. A sentence that stands several times has the mean of its guesses.
    """

    def __init__(self, sentences: Sequence[Labelled]) -> None:
        self._guesses: dict[tuple[str, ...], list[Probabilities]] = defaultdict(list)
        types: set[str] = set()
        for sentence, labels in sentences:
            guesses = {**labels.probabilities, **dict.fromkeys(labels.true, 1.0)}
            self._guesses[tuple(sentence.words)].append(guesses)
            types.update(mention.type for mention in guesses)
        self.types = sorted(types)
        self.can_nest = any(_any_overlap(labels.likely) for _, labels in sentences)

    def announce(self, sentences: Iterable[Record]) -> None:
        """Looking up costs nothing."""

    def tag(self, sentences: Sequence[Record]) -> Iterator[Answer]:
        for sentence in sentences:
            copies = self._guesses.get(tuple(sentence.words))
            yield _mean(copies) if copies else None


def _any_overlap(mentions: Iterable[Mention]) -> bool:
    return any(first.overlaps(second) for first, second in combinations(mentions, 2))


def _mean(copies: Sequence[Probabilities]) -> dict[Mention, float]:
    mentions = set(chain.from_iterable(copies))
    return {mention: sum(copy.get(mention, 0.0) for copy in copies) / len(copies) for mention in mentions}
