"""The protocol of a teacher."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Protocol

from nnertk.data import Mention, Record
from nnertk.data.supervision import Probabilities


class Tagger(Protocol):
    @property
    def types(self) -> Sequence[str]:
        """Those that it marks. It says nothing of any other."""

    @property
    def can_nest(self) -> bool:
        """Whether it can mark two mentions that overlap."""

    @property
    def fingerprint(self) -> str:
        """It changes whenever the tagger's labels may."""

    def tag(self, sentences: Sequence[Record]) -> Iterator[Probabilities]:
        """Each sentence's possible mentions. It would mark those with a probability of one half or more."""


def mean_probabilities(taggers: Sequence[Tagger], sentences: Sequence[Record]) -> Iterator[dict[Mention, float]]:
    """Each mention's mean probability, over the taggers that could have marked it."""
    for labels in zip(*(tagger.tag(sentences) for tagger in taggers), strict=True):
        means = {}
        for mention in sorted(set(chain.from_iterable(labels))):
            votes = [
                found.get(mention, 0.0)
                for tagger, found in zip(taggers, labels, strict=True)
                if mention in found or _could_mark(tagger, found, mention)
            ]
            means[mention] = sum(votes) / len(votes)
        yield means


def _could_mark(tagger: Tagger, found: Probabilities, mention: Mention) -> bool:
    """A flat tagger has no say on a span that overlaps one that it marks."""
    if mention.type not in tagger.types:
        return False
    marked = (other for other, probability in found.items() if probability >= 0.5)
    return tagger.can_nest or not any(map(mention.overlaps, marked))
