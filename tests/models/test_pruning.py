"""Skipping unlikely spans, and choosing on dev how many."""

import pytest

from nnertk.nn.spans import SpanLSTM
from nnertk.training.log import Listener
from nnertk.training.tuning import tune_pruning
from tests.tiny_models import trained


@pytest.fixture(scope="module")
def overfitted():
    return trained()


@pytest.fixture
def decode(overfitted):
    predictor, examples = overfitted
    return lambda **changes: predictor.with_settings(**changes).decode(examples)


@pytest.mark.parametrize("changes", [{}, {"decoding": "best"}, {"threshold": 0.01}, {"mention_penalty": -3.0}])
def test_a_wide_margin_is_exact(decode, changes):
    exact = decode(prune_margin="none", **changes)
    assert decode(prune_margin=1000, **changes) == [pytest.approx(found, abs=1e-5) for found in exact]


def test_a_lower_threshold_prunes_less(decode, monkeypatch):
    scored = []
    only = SpanLSTM.only
    monkeypatch.setattr(SpanLSTM, "only", lambda *given: scored.append(int(given[2].sum())) or only(*given))
    for threshold in (1, 0.5, 1e-4):
        decode(prune_margin=0, auto_threshold=threshold)
    assert 0 == scored[0] < scored[1] < scored[2]
    exact = decode(prune_margin="none", threshold=0)
    assert decode(prune_margin=0, threshold=0) == [pytest.approx(own, abs=1e-5) for own in exact]


def tuned_margin(predictor, dev):
    return tune_pruning(predictor, predictor.model.settings, dev, Listener()).segmental.prune_margin


def test_the_tuned_margin_keeps_devs_mentions(overfitted, decode):
    predictor, examples = overfitted
    margin = tuned_margin(predictor, examples * 50)
    assert margin >= 1
    assert list(map(set, decode(prune_margin=margin))) == list(map(set, decode(prune_margin="none")))


def test_a_small_dev_set_leaves_decoding_exact(overfitted):
    assert tuned_margin(*overfitted) == "none"


def test_so_does_a_model_that_relies_on_its_span_scores():
    predictor, examples = trained()
    predictor.model.edges.bias.data[predictor.model.types :][: predictor.model.types] -= 50
    predictor.model.spans.bias.data += 50
    assert tuned_margin(predictor, examples * 50) == "none"
