"""The mention penalty moves only as far as dev really shows."""

import numpy as np
import pytest

from nnertk import Counts, Recognizer
from nnertk.training.log import Listener
from nnertk.training.tuning import f1_difference, tune_penalty
from tests.helpers import records
from tests.invented import corpus


def penalty(folder, dev, start=0.0):
    recognizer = Recognizer.load(folder, settings={"prune_margin": "none"})
    examples = list(recognizer.predictor.preprocessor.examples(records(dev)))
    settings = recognizer.settings.changed(mention_penalty="auto")
    return tune_penalty(recognizer.predictor, settings, examples, Listener(), start).mention_penalty


def test_a_few_sentences_seldom_move_it(unsure_folder):
    penalties = [penalty(unsure_folder, corpus(8, seed)) for seed in range(10, 20)]
    assert penalties.count(0) >= 8


def test_a_clear_gain_moves_it(unsure_folder):
    assert penalty(unsure_folder, corpus(200, seed=10), start=7.0) < 5


def test_the_standard_error_is_the_bootstraps():
    random = np.random.default_rng(0)
    before = [Counts(3, 3, int(correct)) for correct in random.integers(0, 3, 300)]
    after = [Counts(3, 4, counts.correct + int(random.random() < 0.4)) for counts in before]

    def gain(sample):
        return f1_difference([before[n] for n in sample], [after[n] for n in sample])[0]

    resampled = [gain(random.integers(0, 300, 300)) for _ in range(100)]
    assert f1_difference(before, after)[1] == pytest.approx(np.std(resampled), rel=0.2)
