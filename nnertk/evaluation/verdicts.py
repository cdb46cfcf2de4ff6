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
    gold, predicted = set(gold), set(predicted)
    verdicts = dict.fromkeys(gold - predicted, Verdict.MISSED) | dict.fromkeys(predicted - gold, Verdict.FALSE)
    for g, p in pair_errors(gold - predicted, predicted - gold).items():
        verdicts[g], verdicts[p] = Verdict.EXPECTED, Verdict.WRONG_BOUNDARY if g.type == p.type else Verdict.WRONG_TYPE
    return verdicts | dict.fromkeys(gold & predicted, Verdict.CORRECT)


def pair_errors(missed: set[Mention], false: set[Mention]) -> dict[Mention, Mention]:
    """For some missed mentions, the false one that stands in for each."""
    errors, paired, taken = [*missed, *false], dict[Mention, Mention](), set[Mention]()
    pairs = [(errors[min(pair)], errors[max(pair)]) for pair in overlapping_pairs(errors)]  # The missed come first.
    for g, p in sorted(pairs, key=lambda pair: (_distance(*pair), pair)):
        if g in missed and p in false and taken.isdisjoint((g, p)) and (g[:2] == p[:2] or g.type == p.type):
            paired[g] = p
            taken.update((g, p))
    return paired


def _distance(first: Mention, second: Mention) -> int:
    return abs(first.start - second.start) + abs(first.end - second.end)
