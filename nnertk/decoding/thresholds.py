"""Choosing on dev, for each type, the log odds that a mention must reach."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnertk.decoding.calibration import LARGEST_LOG_ODDS, Calibration
from nnertk.decoding.fitting import LOWEST_LOG_ODDS, Candidate

FEWEST_TO_SHOW = 10
"""Fewer mentions of a type show neither a precision nor a recall."""
_FEWEST_TO_MOVE = 500
"""Fewer mentions often come from a few documents, whose best threshold is not that of others."""
_STANDARD_ERRORS = 2.0
"""A threshold is the luckiest of many, and mentions come in documents, so one standard error is too little."""


class Cut(NamedTuple):
    """What a threshold keeps of one type's candidates."""

    threshold: float
    kept: int
    correct: int


class Reach(NamedTuple):
    """What dev shows for one type."""

    threshold: float | None
    """That meets the aim, if any does."""
    best: float | None
    """The highest aim that could be met. None if the mentions are too few."""


def cuts(candidates: Sequence[Candidate]) -> list[Cut]:
    """From the highest threshold to the lowest. Each adds a right mention, since one that adds only errors is no use.

    A threshold lies midway between two candidates, and ties stay together.
    """
    ordered = sorted(candidates, key=lambda candidate: -candidate.log_odds)
    found: list[Cut] = []
    correct = 0
    for kept, candidate in enumerate(ordered, 1):
        correct += candidate.is_correct
        following = ordered[kept].log_odds if kept < len(ordered) else candidate.log_odds - 0.1
        if following < candidate.log_odds and correct > (found[-1].correct if found else 0):
            found.append(Cut((candidate.log_odds + following) / 2, kept, correct))
    return found


def supported_share(hits: int, total: int) -> float:
    """The share that new text can be expected to reach: the lower end of Wilson's interval."""
    margin = _STANDARD_ERRORS * math.sqrt(hits * (total - hits) / total + _STANDARD_ERRORS**2 / 4)
    return (hits + _STANDARD_ERRORS**2 / 2 - margin) / (total + _STANDARD_ERRORS**2)


def for_precision(candidates: Sequence[Candidate], precision: float) -> Reach:
    """The lowest threshold at which one type's candidates support this precision."""
    shares = {
        cut.threshold: supported_share(cut.correct, cut.kept) for cut in cuts(candidates) if cut.kept >= FEWEST_TO_SHOW
    }
    enough = [threshold for threshold, share in shares.items() if share >= precision]
    return Reach(min(enough, default=None), max(shares.values(), default=None))


def for_recall(candidates: Sequence[Candidate], gold: int, recall: float) -> Reach:
    """The highest threshold at which they support this recall of the type's `gold` mentions."""
    if gold < FEWEST_TO_SHOW:
        return Reach(None, None)
    shares = {cut.threshold: supported_share(cut.correct, gold) for cut in cuts(candidates)}
    enough = [threshold for threshold, share in shares.items() if share >= recall]
    return Reach(max(enough, default=None), max(shares.values(), default=0.0))


def for_best_f1(
    candidates: Sequence[Candidate], gold: int, calibration: Calibration, default_line: float
) -> dict[str, float]:
    """A further mention pays if its score is over half of F1, whatever its type.

    The model's own line stays unless dev shows that moving it gains more than chance would.
    """
    if gold < _FEWEST_TO_MOVE or not candidates:
        return dict.fromkeys(calibration.curves, default_line)
    scores = np.array([calibration.scores(candidate.type, candidate.log_odds) for candidate in candidates])
    expected_correct = np.sort(scores)[::-1].cumsum()
    price = float((expected_correct / (gold + np.arange(1, len(scores) + 1))).max())
    is_correct = np.array([candidate.is_correct for candidate in candidates])
    was_kept = np.array([candidate.log_odds >= default_line for candidate in candidates])
    changes = (scores >= price).astype(int) - was_kept
    gain = changes @ (is_correct - price)
    error = math.sqrt(np.abs(changes) @ (scores * (1 - scores)))
    if gain <= _STANDARD_ERRORS * error:
        return dict.fromkeys(calibration.curves, default_line)
    lines = {type_: calibration.log_odds_for(type_, price) for type_ in calibration.curves}
    return {type_: min(max(line, LOWEST_LOG_ODDS), LARGEST_LOG_ODDS) for type_, line in lines.items()}
