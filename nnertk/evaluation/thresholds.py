"""Choosing, for each type, the score that a mention must reach."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import NamedTuple

from nnertk.evaluation.calibration import Judged

NEVER = 2.0
_FEWEST_FOR_OWN = 100
"""A type with fewer correct mentions on dev would fit its own threshold to chance."""


class Cut(NamedTuple):
    """What a threshold keeps."""

    threshold: float
    kept: int
    correct: int


def cuts(mentions: Iterable[Judged]) -> list[Cut]:
    """From keeping nothing to keeping all. A threshold lies midway between two scores."""
    ordered = sorted(mentions, key=lambda mention: -mention.score)
    found, correct = [Cut(NEVER, 0, 0)], 0
    for kept, mention in enumerate(ordered, 1):
        correct += mention.is_correct
        if kept == len(ordered):
            found.append(Cut(mention.score, kept, correct))
        elif ordered[kept].score < mention.score:
            found.append(Cut((mention.score + ordered[kept].score) / 2, kept, correct))
    return found


def for_best_f1(mentions: Sequence[Judged], gold: int, types: Sequence[str]) -> dict[str, float]:
    """A further mention pays if its chance of being right is over half of F1. Rare types share one threshold."""
    shared = max(cuts(mentions)[1:], key=lambda cut: cut.correct / (gold + cut.kept))
    price, thresholds = shared.correct / (gold + shared.kept), {}
    for type_ in types:
        own = cuts(mention for mention in mentions if mention.type == type_)
        best = max(own, key=lambda cut: cut.correct - price * cut.kept)
        thresholds[type_] = (best if best.correct >= _FEWEST_FOR_OWN else shared).threshold
    return thresholds


def fewest_to_show(precision: float) -> int:
    """Enough mentions that two may be wrong."""
    return max(10, ceil(2 / (1 - precision) - 1e-9))


def for_precision(mentions: Sequence[Judged], precision: float, types: Sequence[str]) -> dict[str, float]:
    """The lowest threshold at which dev shows this precision for the type, or `NEVER`."""

    def lowest(type_: str) -> float:
        own = cuts(mention for mention in mentions if mention.type == type_)
        enough = (cut for cut in own if cut.kept >= fewest_to_show(precision) and cut.correct >= precision * cut.kept)
        return min((cut.threshold for cut in enough), default=NEVER)

    return {type_: lowest(type_) for type_ in types}
