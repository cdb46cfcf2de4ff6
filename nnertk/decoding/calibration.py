"""The map from a network's probabilities to the scores that users see."""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_SMALLEST = 1e-30
LARGEST_LOG_ODDS = -math.log(_SMALLEST)
_EDGES = [-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS]
_SEARCH_MARGIN = 1e-3
"""In log odds, so that rounding in the network never loses a mention that a threshold would keep."""


class Calibration(Struct, frozen=True, omit_defaults=True):
    """For each type, a rising, piecewise linear curve from the network's log odds to the log odds of being right."""

    knots: list[float]
    """The network's log odds, rising. Every curve is flat outside them."""
    curves: dict[str, list[float]]
    """For each type, the calibrated log odds at each knot."""
    thresholds: dict[str, float] = {}
    """The log odds, of the network, that a mention of each type must reach. `calibrate` chooses them."""
    search_threshold: float | None = None
    """The probability down to which the network looks for mentions, if there are `thresholds`."""
    reads_complements: bool = True
    """False in folders of format 3, whose curves were fitted to probabilities that had been rounded to float32."""
    gap_shift: float = 0.0
    """It is added to the log odds of a mention with gaps, before the curves and thresholds. It is never positive."""

    def log_odds(self, probabilities: Floats, complements: Floats) -> Floats:
        """What the curves and thresholds read."""
        return logit(probabilities, complements if self.reads_complements else None)

    def scores(self, type_: str, log_odds: ArrayLike) -> Floats:
        """How likely mentions with these log odds are to be right."""
        return sigmoid(np.interp(np.asarray(log_odds), self.knots, self.curves[type_]))

    def log_odds_for(self, type_: str, score: float) -> float:
        """The least log odds whose score is `score`. It is infinite if all scores are higher, or all lower."""
        return float(np.interp(logit(score), self.curves[type_], self.knots, left=-math.inf, right=math.inf))

    def with_thresholds(self, thresholds: dict[str, float], own_threshold: float | None) -> "Calibration":
        """`own_threshold` is the probability that the network would otherwise search down to, if it has one."""
        lowest = float(sigmoid(min(thresholds.values()) - _SEARCH_MARGIN))
        search_threshold = None if own_threshold is None else min(own_threshold, lowest)
        return replace(self, thresholds=thresholds, search_threshold=search_threshold)

    def with_types(self, types: list[str], source: "Calibration | None", own_threshold: float | None) -> "Calibration":
        """With these further types. They have the source's curves, or without one the network's own probabilities."""
        source = source or Calibration(_EDGES, dict.fromkeys(types, _EDGES))
        knots = sorted({*self.knots, *source.knots})
        curves = {type_: np.interp(knots, self.knots, curve).tolist() for type_, curve in self.curves.items()}
        curves |= {type_: np.interp(knots, source.knots, source.curves[type_]).tolist() for type_ in types}
        joined = replace(self, knots=knots, curves=curves)
        if not self.thresholds:
            return joined
        own_line = float(logit(own_threshold or 0.0))
        return joined.with_thresholds(self.thresholds | dict.fromkeys(types, own_line), own_threshold)


def logit(probabilities: ArrayLike, complements: ArrayLike | None = None) -> Floats:
    """Log odds, within `LARGEST_LOG_ODDS` of 0. `complements` is 1 - p, from a source that knows it more exactly."""
    present = np.asarray(probabilities, np.float64)
    absent = 1 - present if complements is None else np.asarray(complements, np.float64)
    log_odds: Floats = np.log(np.maximum(present, _SMALLEST)) - np.log(np.maximum(absent, _SMALLEST))
    return log_odds


def sigmoid(log_odds: ArrayLike) -> Floats:
    probabilities: Floats = np.exp(-np.logaddexp(0, -np.asarray(log_odds, np.float64)))
    return probabilities
