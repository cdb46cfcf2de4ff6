"""The few facts about labelled sentences that a plan depends on."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import NamedTuple

from nnertk.data.supervision import Labelled
from nnertk.models.gap_finder import window_for

_COVERAGE = 0.995


class LabelCounts(NamedTuple):
    sentences: int
    types: frozenset[str]
    """Those that have a mention."""
    used_types: frozenset[str]
    """With those that are only rejected, or named as complete."""
    open_types: frozenset[str] = frozenset()
    """Those whose mentions all lie in sentences that are not complete for them."""
    length_cap: int = 1
    """It covers 99.5% of the mentions, and of the spans that are marked as unknown. Those with gaps do not count."""
    gap_window: int = 0
    """It covers 99.5% of the mentions with gaps, and their fragments. It is 0 if there are none."""

    @classmethod
    def of(cls, sentences: Sequence[Labelled]) -> "LabelCounts":
        types: set[str] = set()
        used_types: set[str] = set()
        closed_types: set[str] = set()
        mention_lengths = []
        unknown_lengths = []
        windows = []
        for _, supervision in sentences:
            listed = {mention.type for mention in (*supervision.true, *supervision.probabilities)}
            types |= listed
            used_types |= supervision.used_types
            closed_types.update(filter(supervision.covers, listed))
            mention_lengths += [mention.length for mention in supervision.likely if not mention.gaps]
            unknown_lengths += [end - start for start, end in supervision.unknown_spans]
            windows += [window_for(mention.fragments) for mention in supervision.likely if mention.gaps]
        length_cap = max(_covering(mention_lengths), _covering(unknown_lengths))
        gap_window = _covering(windows) if windows else 0
        open_types = frozenset(types - closed_types)
        return cls(len(sentences), frozenset(types), frozenset(used_types), open_types, length_cap, gap_window)


def _covering(lengths: Iterable[int]) -> int:
    ordered = sorted(lengths)
    return ordered[ceil(_COVERAGE * len(ordered)) - 1] if ordered else 1
