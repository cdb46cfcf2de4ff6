"""Several taggers' answers as one."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from nnertk.data import Mention, Record
from nnertk.data.supervision import Probabilities
from nnertk.taggers.base import MARKED, Tagger


class Verdict(NamedTuple):
    """What the taggers together say of a sentence."""

    probabilities: dict[Mention, float]
    """Each mention's mean, over the taggers that could have marked it."""
    types: list[str]
    """Those of the taggers that answered. Nothing is known of any other."""
    open_inside: list[Mention]
    """Spans inside which no tagger could have marked this type."""


class _Vote(NamedTuple):
    tagger: Tagger
    found: Probabilities
    marked: list[Mention]

    def could_mark(self, mention: Mention) -> bool:
        """A flat tagger has no say on a span that overlaps one that it marks."""
        if mention.type not in self.tagger.types:
            return False
        return self.tagger.can_nest or not any(map(mention.overlaps, self.marked))


def verdicts(taggers: Sequence[Tagger], sentences: Sequence[Record]) -> Iterator[Verdict]:
    """One for each sentence. A tagger that has no answer for it has no vote on it."""
    for answers in zip(*(tagger.tag(sentences) for tagger in taggers), strict=True):
        votes = [
            _Vote(tagger, found, [mention for mention in found if found[mention] >= MARKED])
            for tagger, found in zip(taggers, answers, strict=True)
            if found is not None
        ]
        types = sorted({type_ for vote in votes for type_ in vote.tagger.types})
        yield Verdict(_means(votes, types), types, _open_inside(votes, types))


def _means(votes: Sequence[_Vote], types: Sequence[str]) -> dict[Mention, float]:
    means = {}
    for mention in sorted(set(chain.from_iterable(vote.found for vote in votes))):
        if mention.type in types:
            voters = [vote for vote in votes if mention in vote.found or vote.could_mark(mention)]
            means[mention] = sum(vote.found.get(mention, 0.0) for vote in voters) / len(voters)
    return means


def _open_inside(votes: Sequence[_Vote], types: Sequence[str]) -> list[Mention]:
    flat = (mention for vote in votes if not vote.tagger.can_nest for mention in vote.marked)
    spans = {(start, end) for mention in flat for start, end in mention.fragments if end - start > 1}
    candidates = (Mention(start, end, type_) for start, end in sorted(spans) for type_ in types)
    return [span for span in candidates if not any(vote.could_mark(span) for vote in votes)]
