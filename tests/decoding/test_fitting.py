"""Calibration curves and thresholds, on candidates whose true chances are known."""

from itertools import product

import numpy as np
import pytest

from nnertk.decoding.calibration import sigmoid
from nnertk.decoding.fitting import Candidate, fit_calibration
from nnertk.decoding.thresholds import cuts, for_best_f1, for_precision, for_recall, supported_share
from nnertk.evaluation.calibration import Judged, calibration_error

GRID = np.linspace(-10, 40, 51)


def drawn(count, slope, intercept, type_="A", seed=0):
    random = np.random.default_rng(seed)
    log_odds = random.uniform(-10, 20, count)
    correct = random.random(count) < sigmoid(slope * log_odds + intercept)
    return [Candidate(type_, float(x), bool(is_right)) for x, is_right in zip(log_odds, correct, strict=True)]


def test_each_types_own_curve_is_recovered():
    calibration = fit_calibration(drawn(5000, 0.3, 0, "A") + drawn(5000, 0.4, -2, "B", seed=1), "ABC")
    log_odds = np.arange(-8, 20)
    assert calibration.scores("A", log_odds) == pytest.approx(sigmoid(0.3 * log_odds), abs=0.04)
    assert calibration.scores("B", log_odds) == pytest.approx(sigmoid(0.4 * log_odds - 2), abs=0.04)
    assert calibration.scores("B", 0) < calibration.scores("C", 0) < calibration.scores("A", 0)


def test_a_rare_type_stays_near_the_shared_curve():
    calibration = fit_calibration(drawn(2000, 0.3, 0) + [Candidate("B", 5.0, False)] * 3, "AB")
    assert 0 < calibration.scores("A", 5) - calibration.scores("B", 5) < 0.15


@pytest.mark.parametrize(
    "candidates", [drawn(300, 0.3, 0), drawn(300, -1, 0), drawn(99, 0, 99), [Candidate("A", 69.0, True)] * 50]
)
def test_a_curve_always_rises_and_has_no_ceiling(candidates):
    calibration = fit_calibration(candidates, "A")
    assert (np.diff(calibration.scores("A", GRID)) > 0).all()
    scores = calibration.scores("A", [candidate.log_odds for candidate in candidates])
    assert scores.mean() == pytest.approx(np.mean([candidate.is_correct for candidate in candidates]), abs=0.03)


def test_a_score_leads_back_to_its_log_odds():
    calibration = fit_calibration(drawn(500, 0.3, 0), "A")
    assert [calibration.log_odds_for("A", score) for score in calibration.scores("A", GRID)] == pytest.approx(GRID)


def test_too_few_right_mentions_are_not_fitted():
    assert fit_calibration([Candidate("A", 1.0, True)] * 49 + [Candidate("A", 0.0, False)] * 99, "A") is None


def test_the_calibration_error_weighs_each_range_of_scores():
    mentions = [Judged("A", 0.9, True), Judged("A", 1.0, False), Judged("A", 0.2, False)]
    assert calibration_error(mentions) == pytest.approx(110 / 3)


def test_the_best_f1_comes_close_to_the_best_pair_of_thresholds():
    sides = [drawn(500, 1, 2, "A"), drawn(500, 1, -8, "B")]
    candidates = sides[0] + sides[1]
    gold = sum(candidate.is_correct for candidate in candidates) + 50
    thresholds = for_best_f1(candidates, gold, fit_calibration(candidates, "AB"), 0.0)
    kept = [candidate for candidate in candidates if candidate.log_odds >= thresholds[candidate.type]]
    best = max((a.correct + b.correct) / (gold + a.kept + b.kept) for a, b in product(*map(cuts, sides)))
    assert sum(candidate.is_correct for candidate in kept) / (gold + len(kept)) == pytest.approx(best, abs=0.015)


def test_a_line_that_is_about_right_is_not_moved_by_chance():
    candidates = drawn(900, 0.5, -0.3)
    gold = sum(candidate.is_correct for candidate in candidates)
    assert for_best_f1(candidates, gold, fit_calibration(candidates, "A"), 0.0) == {"A": 0.0}


def test_a_threshold_is_never_lowered_to_add_only_errors():
    candidates = [Candidate("A", 5.0, True)] * 99 + [Candidate("A", 1.0 - n / 10, False) for n in range(9)]
    assert for_precision(candidates, 0.8).threshold == 3.0


def test_a_precision_that_dev_shows_only_by_luck_is_not_supported():
    lucky = [Candidate("A", 2.0, True)] * 16 + [Candidate("A", 2.0, False)] * 4
    assert for_precision(lucky, 0.8) == (None, supported_share(16, 20))
    assert for_precision(lucky[:9], 0.1) == (None, None)


@pytest.mark.parametrize("seed", range(10))
def test_thresholds_from_a_small_dev_file_hold_on_new_text(seed):
    dev = drawn(300, 0.3, -1, seed=seed)
    test = drawn(20_000, 0.3, -1, seed=99)
    precise = for_precision(dev, 0.8).threshold
    assert np.mean([candidate.is_correct for candidate in test if candidate.log_odds >= precise]) > 0.78
    thorough = for_recall(dev, sum(candidate.is_correct for candidate in dev), 0.8).threshold
    assert np.mean([candidate.log_odds >= thorough for candidate in test if candidate.is_correct]) > 0.78
