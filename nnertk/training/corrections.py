"""Letting the gold overrule the teachers everywhere, on the phrases that it shows them to get wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nnertk.data import Mention
from nnertk.data.supervision import Labelled, Probabilities
from nnertk.taggers.base import MARKED
from nnertk.taggers.voting import Verdict
from nnertk.training.phrases.places import Phrase, PhraseFinder, phrase_of


class _Tally(NamedTuple):
    """Of a phrase as one type, in the gold sentences."""

    places: int
    true: int


class Corrections:
    """A phrase is corrected if the teachers were wrong at most of its places in the gold.

    Each of those places then has a vote wherever the phrase stands, and the teachers together have one.
    """

    def __init__(self, gold: Sequence[Labelled], verdicts: Sequence[Verdict]) -> None:
        errors = Counter(
            (phrase_of(mention, sentence.words), mention.type)
            for (sentence, labels), verdict in zip(gold, verdicts, strict=True)
            for mention in labels.true ^ {m for m, p in verdict.probabilities.items() if p >= MARKED}
            if labels.knows(mention) and verdict.knows(mention) and not mention.gaps
        )
        self._tallies: dict[Phrase, dict[str, _Tally]] = defaultdict(dict)
        for (phrase, type_), tally in _tallies(gold, errors).items():
            if 2 * errors[phrase, type_] > tally.places:
                self._tallies[phrase][type_] = tally
        self._finder = PhraseFinder(self._tallies)

    def __len__(self) -> int:
        """The number of phrases."""
        return len(self._tallies)

    def corrected(self, words: Sequence[str], probabilities: Probabilities) -> dict[Mention, float]:
        corrected = dict(probabilities)
        for start, end, phrase in self._finder.places(words):
            for type_, tally in self._tallies[phrase].items():
                mention = Mention(start, end, type_)
                if probability := (tally.true + probabilities.get(mention, 0.0)) / (tally.places + 1):
                    corrected[mention] = probability
        return corrected


def _tallies(gold: Sequence[Labelled], errors: Counter[tuple[Phrase, str]]) -> dict[tuple[Phrase, str], _Tally]:
    types: dict[Phrase, list[str]] = defaultdict(list)
    for phrase, type_ in errors:
        types[phrase].append(type_)
    finder = PhraseFinder(types)

    def judged() -> Iterator[tuple[tuple[Phrase, str], bool]]:
        for sentence, labels in gold:
            for start, end, phrase in finder.places(sentence.words):
                for type_ in types[phrase]:
                    if labels.knows(mention := Mention(start, end, type_)):
                        yield (phrase, type_), mention in labels.true

    counts = Counter(judged())
    return {key: _Tally(counts[key, True] + counts[key, False], counts[key, True]) for key in errors}
