"""Several taggers' answers as one, by a weighted vote.

A tagger that gives a span the probability p votes p for it and 1 - p against it, each times a weight of its own.
The span's probability is the share of all the votes that are for it. With every weight at 1, that is the mean.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from nnertk.data import Fragments, Mention
from nnertk.data.partial import ANY_TYPE
from nnertk.data.supervision import Probabilities
from nnertk.taggers.base import MARKED, Answer


class Voter(NamedTuple):
    """What the vote knows of a tagger."""

    types: Sequence[str]
    can_nest: bool
    weight_for: float = 1.0
    weight_against: float = 1.0


class Verdict(NamedTuple):
    """What the taggers together say of a sentence."""

    probabilities: dict[Mention, float]
    types: list[str]
    """Those of the taggers that answered. Nothing is known of any other."""
    open_inside: list[Mention]
    """Spans inside which no tagger could have marked this type."""
    unknown: frozenset[Fragments]
    """Spans that a tagger takes for mentions, of a type that it cannot name."""

    def knows(self, mention: Mention) -> bool:
        """Whether any tagger had a say on it."""
        if mention.type not in self.types:
            return False
        if mention in self.probabilities:
            return True
        around = (span for span in self.open_inside if span.start <= mention.start and mention.end <= span.end)
        return not any(span.type == mention.type and span != mention for span in around)


class _Ballot(NamedTuple):
    number: int
    voter: Voter
    found: Probabilities
    marked: list[Mention]

    def could_mark(self, mention: Mention) -> bool:
        """A flat tagger has no say on a span that overlaps one that it marks."""
        if mention.type not in self.voter.types:
            return False
        return self.voter.can_nest or not any(map(mention.overlaps, self.marked))


class Poll:
    """The voters' answers for one sentence. One that has no answer has no vote."""

    def __init__(self, voters: Sequence[Voter], answers: Sequence[Answer]) -> None:
        self._voters = voters
        self._ballots = [
            _Ballot(number, voter, found, [mention for mention in found if found[mention] >= MARKED])
            for number, (voter, found) in enumerate(zip(voters, answers, strict=True))
            if found is not None
        ]
        self._types = sorted({type_ for ballot in self._ballots for type_ in ballot.voter.types})
        self._mentions = sorted(set(chain.from_iterable(ballot.found for ballot in self._ballots)))

    def votes(self) -> Iterator[tuple[Mention, dict[int, float]]]:
        """Each span that any voter gave, with its probability from each that has a say, by their numbers."""
        for mention in self._mentions:
            if mention.type in self._types:
                ballots = (ballot for ballot in self._ballots if mention in ballot.found or ballot.could_mark(mention))
                yield mention, {ballot.number: ballot.found.get(mention, 0.0) for ballot in ballots}

    def verdict(self) -> Verdict:
        probabilities = {mention: self._share_for(votes) for mention, votes in self.votes()}
        unknown = frozenset(mention.fragments for mention in self._mentions if mention.type == ANY_TYPE)
        return Verdict(probabilities, self._types, self._open_inside(), unknown)

    def _share_for(self, votes: dict[int, float]) -> float:
        in_favour = sum(p * self._voters[number].weight_for for number, p in votes.items())
        against = sum((1 - p) * self._voters[number].weight_against for number, p in votes.items())
        return in_favour / (in_favour + against)

    def _open_inside(self) -> list[Mention]:
        flat = (mention for ballot in self._ballots if not ballot.voter.can_nest for mention in ballot.marked)
        spans = {(start, end) for mention in flat for start, end in mention.fragments if end - start > 1}
        candidates = (Mention(start, end, type_) for start, end in sorted(spans) for type_ in self._types)
        return [span for span in candidates if not any(ballot.could_mark(span) for ballot in self._ballots)]
