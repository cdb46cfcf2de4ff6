"""Whether an annotation scheme puts one mention inside another, as its labels show."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from nnertk.data import Mention
from nnertk.data.supervision import Labelled

_LEAST_SHARE = 0.02
_FEWEST_GOLD_MENTIONS = 50


class Nesting(NamedTuple):
    """Whether a mention may lie inside one of its own type, and inside one of another."""

    same_type: bool
    other_type: bool

    @classmethod
    def of(cls, sentences: Iterable[Collection[Mention]]) -> "Nesting":
        """A kind of nesting counts if 2% of the mentions show it."""
        mentions = 0
        in_same = 0
        in_other = 0
        for sentence in sentences:
            for inner in sentence:
                outer_types = {outer.type for outer in sentence if _holds(outer, inner)}
                mentions += 1
                in_same += inner.type in outer_types
                in_other += bool(outer_types - {inner.type})
        return cls(in_same > _LEAST_SHARE * mentions, in_other > _LEAST_SHARE * mentions)

    @classmethod
    def of_gold(cls, gold: Sequence[Labelled]) -> "Nesting | None":
        """None if too few sentences are labelled in full to show it."""
        complete = [labels.true for _, labels in gold if labels.complete is True]
        return cls.of(complete) if sum(map(len, complete)) >= _FEWEST_GOLD_MENTIONS else None

    @property
    def for_matches(self) -> "Nesting":
        """A string that is matched inside a longer one of its own type is mostly no mention, in nested corpora too."""
        return self._replace(same_type=False)

    def forbids(self, inner: Mention, outer: Mention) -> bool:
        return _holds(outer, inner) and not (self.same_type if inner.type == outer.type else self.other_type)


def _holds(outer: Mention, inner: Mention) -> bool:
    is_within = outer.start <= inner.start and inner.end <= outer.end
    return is_within and inner[:2] != outer[:2] and not outer.gaps
