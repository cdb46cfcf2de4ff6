"""Calibration of mention scores: the reliability diagram, its error, and the precision-recall curve."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

_BINS = 10


class Judged(NamedTuple):
    """A predicted mention's type and score, and whether the gold has it."""

    type: str
    score: float
    is_correct: bool


class Bin(NamedTuple):
    """A bin of the reliability diagram: how many mentions it has, their mean score and their precision, from 0 to 1."""

    mentions: int
    score: float
    precision: float


def reliability(mentions: Sequence[Judged]) -> list[Bin]:
    """The reliability diagram, over ten equal ranges of the score. Empty bins are left out."""
    groups: list[list[Judged]] = [[] for _ in range(_BINS)]
    for mention in mentions:
        groups[max(0, min(int(mention.score * _BINS), _BINS - 1))].append(mention)
    return [
        Bin(len(group), fmean(mention.score for mention in group), fmean(mention.is_correct for mention in group))
        for group in groups
        if group
    ]


def calibration_error(mentions: Sequence[Judged]) -> float:
    """The expected calibration error, in points."""
    errors = (bin_.mentions * abs(bin_.score - bin_.precision) for bin_ in reliability(mentions))
    return 100 * sum(errors) / max(1, len(mentions))


def precision_and_recall(mentions: Sequence[Judged], gold: int) -> list[tuple[float, float]]:
    """Precision and recall, from 0 to 1, with each distinct score as the threshold, from the highest to the lowest."""
    points = {}
    correct = 0
    for kept, mention in enumerate(sorted(mentions, key=lambda mention: -mention.score), 1):
        correct += mention.is_correct
        points[mention.score] = correct / kept, correct / gold
    return list(points.values())
