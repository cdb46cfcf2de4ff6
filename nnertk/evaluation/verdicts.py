"""What went right and wrong in a sentence, mention by mention."""

from enum import StrEnum

from nnertk.data import Mention
from nnertk.evaluation.nesting import overlapping_pairs


class Verdict(StrEnum):
    PLAIN = "plain"
    """There is no gold to compare with."""
    CORRECT = "correct"
    MISSED = "missed"
    FALSE = "false"
    WRONG_TYPE = "wrong type"
    WRONG_BOUNDARY = "wrong boundary"
    EXPECTED = "expected"
    """The gold mention that a wrong type or a wrong boundary should have been."""
    MATCHED = "matched"
    """The gold mention that a correct prediction differs from, under a loose matching."""
    MISSING = "missing"
    """In an audit, a mention that probably should have been labelled."""
    SUGGESTED = "suggested"
    """In an audit, what a label of a wrong type or a wrong boundary probably should be."""

    @property
    def is_error(self) -> bool:
        return self not in (Verdict.PLAIN, Verdict.CORRECT, Verdict.MATCHED)


def pair_errors(missed: set[Mention], false: set[Mention]) -> dict[Mention, Mention]:
    """Pair missed mentions with overlapping false ones of the same span or type, one to one and the nearest first."""
    errors = [*missed, *false]
    # Missed mentions have the lower indices, so in a mixed pair the missed one comes first.
    candidates = [(errors[min(pair)], errors[max(pair)]) for pair in overlapping_pairs(errors)]
    paired: dict[Mention, Mention] = {}
    taken: set[Mention] = set()
    for expected, prediction in sorted(candidates, key=lambda pair: (_distance(*pair), pair)):
        is_mixed = expected in missed and prediction in false
        is_near_miss = expected.fragments == prediction.fragments or expected.type == prediction.type
        if is_mixed and is_near_miss and taken.isdisjoint((expected, prediction)):
            paired[expected] = prediction
            taken.update((expected, prediction))
    return paired


def _distance(first: Mention, second: Mention) -> int:
    if first.gaps or second.gaps:
        return first.length + second.length - 2 * first.shared_length(second)
    return abs(first.start - second.start) + abs(first.end - second.end)
