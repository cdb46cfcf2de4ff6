"""What went right and wrong in a sentence, mention by mention."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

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

    @property
    def is_error(self) -> bool:
        return self not in (Verdict.PLAIN, Verdict.CORRECT)


class Mark(NamedTuple):
    """A mention to display, with its verdict."""

    start: int
    end: int
    type: str
    verdict: Verdict
    score: float | None = None

    @property
    def label(self) -> str:
        return f"{self.type}: {self.verdict}" if self.verdict.is_error else self.type


def judge(gold: Iterable[Mention], predicted: Iterable[Mention]) -> dict[Mention, Verdict]:
    """Each mention's verdict. A false one is paired with a missed one on its span, else the nearest of its type."""
    gold = set(gold)
    predicted = set(predicted)
    missed = gold - predicted
    false = predicted - gold
    verdicts = dict.fromkeys(missed, Verdict.MISSED) | dict.fromkeys(false, Verdict.FALSE)
    for expected, prediction in pair_errors(missed, false).items():
        verdicts[expected] = Verdict.EXPECTED
        verdicts[prediction] = Verdict.WRONG_BOUNDARY if expected.type == prediction.type else Verdict.WRONG_TYPE
    return verdicts | dict.fromkeys(gold & predicted, Verdict.CORRECT)


def pair_errors(missed: set[Mention], false: set[Mention]) -> dict[Mention, Mention]:
    """Pair missed mentions with overlapping false ones of the same span or type, one to one and the nearest first."""
    errors = [*missed, *false]
    # Missed mentions have the lower indices, so in a mixed pair the missed one comes first.
    candidates = [(errors[min(pair)], errors[max(pair)]) for pair in overlapping_pairs(errors)]
    paired: dict[Mention, Mention] = {}
    taken: set[Mention] = set()
    for expected, prediction in sorted(candidates, key=lambda pair: (_distance(*pair), pair)):
        is_mixed = expected in missed and prediction in false
        is_near_miss = expected[:2] == prediction[:2] or expected.type == prediction.type
        if is_mixed and is_near_miss and taken.isdisjoint((expected, prediction)):
            paired[expected] = prediction
            taken.update((expected, prediction))
    return paired


def _distance(first: Mention, second: Mention) -> int:
    return abs(first.start - second.start) + abs(first.end - second.end)
