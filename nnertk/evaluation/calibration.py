"""Scores that mean what they say: a monotone map that is fitted on dev, and how far scores are from the truth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

FEWEST_MENTIONS = 50
_EDGE, _LEAST_SLOPE, _BINS = 1e-6, 0.05, 10


class Judged(NamedTuple):
    """A predicted mention."""

    type: str
    score: float
    is_correct: bool


class Calibration(Struct, frozen=True):
    """Platt scaling: the new score's log odds are linear in the old one's."""

    slope: float
    intercept: float
    thresholds: dict[str, float] = {}
    """For some types, the old score that a mention must reach. One over 1 leaves the type out."""

    def __call__(self, scores: ArrayLike) -> NDArray[np.float64]:
        return _sigmoid(self.slope * _log_odds(scores) + self.intercept)


def fit_calibration(mentions: Sequence[Judged]) -> Calibration | None:
    """By Newton's method, on Platt's smoothed targets. None if the mentions are too few to say."""
    if len(mentions) < FEWEST_MENTIONS:
        return None
    correct = np.array([mention.is_correct for mention in mentions])
    targets = np.where(correct, 1 - 1 / (correct.sum() + 2), 1 / ((~correct).sum() + 2))
    log_odds = _log_odds([mention.score for mention in mentions])
    inputs = np.column_stack([log_odds, np.ones(len(mentions))])
    slope, intercept = _logistic_regression(inputs, targets, np.zeros(len(mentions)))
    if slope < _LEAST_SLOPE:  # The order of the mentions must stay as it is.
        slope, (intercept,) = _LEAST_SLOPE, _logistic_regression(inputs[:, 1:], targets, _LEAST_SLOPE * log_odds)
    return Calibration(round(slope, 6), round(intercept, 6))


def _logistic_regression(
    inputs: NDArray[np.float64], targets: NDArray[np.float64], offsets: NDArray[np.float64]
) -> list[float]:
    weights = np.zeros(inputs.shape[1])
    for _ in range(50):
        scores = _sigmoid(inputs @ weights + offsets)
        curvature = (inputs.T * scores * (1 - scores)) @ inputs + 1e-3 * np.eye(len(weights))
        step = np.linalg.solve(curvature, inputs.T @ (targets - scores))
        weights += step / max(1, np.abs(inputs @ step).max())  # A whole step may overshoot.
    return [*map(float, weights)]


def _log_odds(scores: ArrayLike) -> NDArray[np.float64]:
    inside = np.clip(np.asarray(scores, np.float64), _EDGE, 1 - _EDGE)
    return np.log(inside / (1 - inside))


def _sigmoid(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(values / 2)


class Bin(NamedTuple):
    mentions: int
    score: float
    precision: float
    """Both are means, from 0 to 1."""


def reliability(mentions: Sequence[Judged]) -> list[Bin]:
    """Of ten equal ranges of the score, those that have a mention."""
    groups: list[list[Judged]] = [[] for _ in range(_BINS)]
    for mention in mentions:
        groups[max(0, min(int(mention.score * _BINS), _BINS - 1))].append(mention)
    return [
        Bin(len(own), sum(m.score for m in own) / len(own), sum(m.is_correct for m in own) / len(own))
        for own in groups
        if own
    ]


def calibration_error(mentions: Sequence[Judged]) -> float:
    """The expected calibration error, in points."""
    return 100 * sum(b.mentions * abs(b.score - b.precision) for b in reliability(mentions)) / max(1, len(mentions))
