"""From a token classifier's probabilities for each word to mentions."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnertk.data import Mention
from nnertk.decoding.calibration import Floats
from nnertk.taggers.base import LEAST_PROBABILITY, MARKED

_PREFIXED = re.compile(r"(?P<role>[BIESLU])[-_](?P<type>.+)")
_SUFFIXED = re.compile(r"(?P<type>.+)-(?P<role>[BIESLU])")
_BARE_TYPE = "ENTITY"
"""That of a classifier whose labels are just B, I and O."""
_BELOW_MARKED = 0.499


class Tag(NamedTuple):
    """A label of IO, BIO, BIOES or BILOU."""

    type: str
    """It is empty outside all mentions."""
    begins: bool = False
    ends: bool = False

    @classmethod
    def parse(cls, label: str) -> "Tag":
        if label in ("O", "o", "0", ""):
            return OUTSIDE
        if label in ("B", "I"):
            return cls(_BARE_TYPE, begins=label == "B")
        if match := _PREFIXED.fullmatch(label) or _SUFFIXED.fullmatch(label):
            return cls(match["type"], begins=match["role"] in "BSU", ends=match["role"] in "ELSU")
        return cls(label)


OUTSIDE = Tag("")


def mentions_of(probabilities: Floats, tags: Sequence[Tag]) -> dict[Mention, float]:
    """The mentions that the likeliest tags spell, and the runners-up among the words that those leave outside.

    `probabilities` is [word, tag]. A mention's score is the mean of its tags' probabilities, as in transformers. It is
    raised to one half if the mention is marked, and kept below that if it is not.
    """
    best = [tags[number] for number in probabilities.argmax(1)]
    found = {mention: max(score, MARKED) for mention, score in _runs(best, probabilities.max(1))}
    of_mentions = probabilities * np.array([bool(tag.type) for tag in tags])
    scores = of_mentions.max(1)
    second = [
        tags[number] if not first.type and score >= LEAST_PROBABILITY else OUTSIDE
        for first, number, score in zip(best, of_mentions.argmax(1), scores, strict=True)
    ]
    return found | {mention: min(score, _BELOW_MARKED) for mention, score in _runs(second, scores)}


def _runs(tags: Sequence[Tag], scores: Floats) -> Iterator[tuple[Mention, float]]:
    """A tag that continues nothing begins a mention."""
    start = 0
    for end, tag in enumerate(tags, 1):
        following = tags[end] if end < len(tags) else OUTSIDE
        if tag.ends or following.begins or following.type != tag.type:
            if tag.type:
                yield Mention(start, end, tag.type), float(scores[start:end].mean())
            start = end
