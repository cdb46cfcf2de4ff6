"""Fitting calibration curves on dev, by logistic regression with priors that keep a small file from doing harm."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nnertk.decoding.calibration import LARGEST_LOG_ODDS, Calibration, Floats, sigmoid

FEWEST_MENTIONS = 50
"""How many of dev's mentions a model must find to be calibrated."""
LOWEST_LOG_ODDS = -10.0
"""Curves are fitted on all spans down to here, so that scores stay true under a low threshold."""

_KNOTS = [-LARGEST_LOG_ODDS, -8.0, -4.0, 0.0, 4.0, 8.0, 14.0, 20.0, LARGEST_LOG_ODDS]
_POSITIONS = np.array([-LARGEST_LOG_ODDS, -8, -4, 0, 4, 8, 14, 18, 27]) / 4
"""The scale on which slopes are measured. Its top is squeezed, since ever higher log odds say ever less."""
_USUAL_SLOPE = 1.5
_LEAST_SLOPE = 0.1
_GAP_SHIFTS = -np.arange(0, 8, 0.125)
_LIKELY_WITH_GAPS = -2.0
_FEWEST_WITH_GAPS = 10

# The precisions of the Gaussian priors.
_SLOPE_PRIOR = 0.1
_BEND_PRIOR = 15.0
_TYPE_OFFSET_PRIOR = 10.0
_TYPE_SLOPE_PRIOR = 30.0
_FLAT_PRIOR = 0.01


class Candidate(NamedTuple):
    """A span that the network found on dev."""

    type: str
    log_odds: float
    is_correct: bool
    has_gaps: bool = False


class _Bins(NamedTuple):
    """Candidates of one type and nearly the same log odds count together."""

    types: Floats
    """[bin, type]: one-hot."""
    positions: Floats
    totals: Floats
    correct: Floats


def fit_calibration(candidates: Sequence[Candidate], types: Sequence[str]) -> Calibration | None:
    """The types share one curve, from which each departs in height and steepness as far as its own candidates show.

    None if too few candidates are right to say.
    """
    with_gaps = [candidate for candidate in candidates if candidate.has_gaps]
    candidates = [candidate for candidate in candidates if not candidate.has_gaps]
    if sum(candidate.is_correct for candidate in candidates) < FEWEST_MENTIONS:
        return None
    bins = _binned(candidates, types)
    # A curve must rise. Once its slopes are made to, its height is fitted again.
    slopes = np.maximum(_fit_slopes(bins), _LEAST_SLOPE)
    rises = (_segments(bins.positions) * (bins.types @ slopes)).sum(1)
    inputs = np.column_stack([np.ones(len(rises)), bins.types])
    prior = np.diag([_FLAT_PRIOR] + [_TYPE_OFFSET_PRIOR] * len(types))
    shared_height, *type_heights = _logistic_regression(inputs, rises, bins, prior)
    curves = slopes @ _segments(_POSITIONS).T + shared_height + np.array(type_heights)[:, None]
    calibration = Calibration(_KNOTS, dict(zip(types, curves.round(5).tolist(), strict=True)))
    return replace(calibration, gap_shift=_gap_shift(with_gaps, calibration))


def _gap_shift(candidates: Sequence[Candidate], calibration: Calibration) -> float:
    """Training favours mentions with gaps. This shift makes the scores of the likelier ones add up to their hits."""
    likely = [candidate for candidate in candidates if candidate.log_odds > _LIKELY_WITH_GAPS]
    correct = sum(candidate.is_correct for candidate in likely)
    expected = np.zeros(len(_GAP_SHIFTS))
    for candidate in likely:
        expected += calibration.scores(candidate.type, candidate.log_odds + _GAP_SHIFTS)
    return float(_GAP_SHIFTS[np.abs(expected - correct).argmin()]) if len(likely) >= _FEWEST_WITH_GAPS else 0.0


def _binned(candidates: Sequence[Candidate], types: Sequence[str]) -> _Bins:
    keys = [(candidate.type, round(candidate.log_odds, 1)) for candidate in candidates]
    totals = Counter(keys)
    correct = Counter(key for key, candidate in zip(keys, candidates, strict=True) if candidate.is_correct)
    return _Bins(
        types=np.eye(len(types))[[types.index(type_) for type_, _ in totals]],
        positions=np.interp([log_odds for _, log_odds in totals], _KNOTS, _POSITIONS),
        totals=np.array(list(totals.values()), float),
        correct=np.array([correct[key] for key in totals], float),
    )


def _segments(positions: Floats) -> Floats:
    """[position, segment]: how much of each segment between two knots lies between 0 and the position."""
    starts = _POSITIONS[:-1]
    ends = _POSITIONS[1:]
    lengths: Floats = positions[:, None].clip(starts, ends) - np.clip(0, starts, ends)
    return lengths


def _fit_slopes(bins: _Bins) -> Floats:
    """[type, segment]. The weights are the segments' slopes, the types' slopes, the types' heights and one height."""
    segments = len(_KNOTS) - 1
    types = bins.types.shape[1]
    ones = np.ones(len(bins.positions))
    inputs = np.column_stack([_segments(bins.positions), bins.types * bins.positions[:, None], bins.types, ones])
    precisions = [_SLOPE_PRIOR] * segments + [_TYPE_SLOPE_PRIOR] * types + [_TYPE_OFFSET_PRIOR] * types + [_FLAT_PRIOR]
    prior = np.diag(precisions)
    bends = np.diff(np.eye(segments), axis=0)
    prior[:segments, :segments] += _BEND_PRIOR * bends.T @ bends
    weights = _logistic_regression(inputs, _USUAL_SLOPE * bins.positions, bins, prior)
    return _USUAL_SLOPE + weights[None, :segments] + weights[segments : segments + types, None]


def _logistic_regression(inputs: Floats, offsets: Floats, bins: _Bins, prior: Floats) -> Floats:
    """The likeliest weights under a Gaussian prior with this precision matrix, by Newton's method."""
    weights = np.zeros(inputs.shape[1])
    for _ in range(100):
        scores = sigmoid(inputs @ weights + offsets)
        gradient = inputs.T @ (bins.correct - bins.totals * scores) - prior @ weights
        curvature = (inputs.T * bins.totals * scores * (1 - scores)) @ inputs + prior
        step = np.linalg.solve(curvature, gradient)
        change = np.abs(inputs @ step).max()
        weights += step / max(1, change)  # A whole step may overshoot.
        if change < 1e-6:
            break
    return weights
