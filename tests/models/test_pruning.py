"""Skipping unlikely spans, and choosing on dev how many."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from nnertk.models import segmental
from nnertk.nn.spans import SpanLSTM
from nnertk.structures.masks import span_mask, spans_by_width
from nnertk.structures.segmental import word_level_log_odds
from nnertk.training.log import Listener
from nnertk.training.tuning import tune_pruning
from tests.tiny_models import trained

WAITING = (torch.ops.aten._local_scalar_dense, torch.ops.aten.nonzero, torch.ops.aten.masked_select)


@pytest.fixture(scope="module")
def overfitted():
    return trained()


@pytest.fixture
def decode(overfitted):
    predictor, examples = overfitted
    return lambda **changes: predictor.with_settings(**changes).decode(examples)


@pytest.mark.parametrize("widths", [1, 3, 5])
def test_word_level_log_odds_sum_the_edges_of_each_span_inside_its_sentence(widths):
    torch.manual_seed(widths)
    tx, ti, ii = torch.randn(3, 3, 5, 2)
    lengths = torch.tensor([5, 1, 4])
    log_odds = word_level_log_odds(tx, ti, ii, widths)
    is_inside = spans_by_width(lengths, 5, widths)
    assert torch.equal(is_inside.T, span_mask(lengths, 5, widths).flatten(0, 1))
    for width, word in is_inside.nonzero().tolist():
        sentence, start = divmod(word, 5)
        expected = ti[sentence, start] - tx[sentence, start] + ii[sentence, start : start + width].sum(0)
        torch.testing.assert_close(log_odds[width, :, word], expected)


@pytest.mark.parametrize("changes", [{}, {"decoding": "best"}, {"threshold": 0.01}, {"mention_penalty": -3.0}])
def test_a_wide_margin_is_exact(decode, changes):
    exact = decode(prune_margin="none", **changes)
    assert decode(prune_margin=1000, **changes) == [pytest.approx(found, abs=1e-5) for found in exact]


def test_a_lower_threshold_prunes_less(decode, monkeypatch):
    scored = []
    only = SpanLSTM.only
    monkeypatch.setattr(SpanLSTM, "only", lambda *given: scored.append(len(given[2].start)) or only(*given))
    for threshold in (1, 0.5, 1e-4):
        decode(prune_margin=0, auto_threshold=threshold)
    assert 0 == scored[0] < scored[1] < scored[2]
    exact = decode(prune_margin="none", threshold=0)
    assert decode(prune_margin=0, threshold=0) == [pytest.approx(own, abs=1e-5) for own in exact]


@pytest.mark.parametrize("changes", [{}, {"members": 2, "biaffine_dim": 4}, {"span_layer": "ends"}])
def test_masking_spans_as_a_gpu_does_equals_skipping_them(changes, monkeypatch):
    predictor, examples = trained(epochs=15, **changes)
    model = predictor.model
    batch = predictor.batch(examples[:4])

    def results():
        found = predictor.with_settings(prune_margin=1, threshold=0.3).decode(examples)
        loss = model.train().loss(batch)
        return found, (loss, torch.autograd.grad(loss, list(model.parameters())))

    skipping, of_skipping = results()
    monkeypatch.setattr(segmental, "_can_skip_spans", lambda _: False)
    masking, of_masking = results()
    assert any(skipping)
    assert masking == [pytest.approx(found, abs=1e-5) for found in skipping]
    torch.testing.assert_close(of_masking, of_skipping, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(("margin", "skips"), [("auto", True), ("none", False)])
def test_training_skips_unlikely_spans_unless_decoding_is_to_be_exact(margin, skips, monkeypatch):
    shares = []
    only = SpanLSTM.only

    def counted(scorer, states, spans, batch):
        shares.append(len(spans.start) / states.shape[:2].numel())
        return only(scorer, states, spans, batch)

    monkeypatch.setattr(SpanLSTM, "only", counted)
    trained(epochs=30, prune_margin=margin)
    assert bool(shares) == skips
    assert not skips or shares[-1] < shares[0]


class Waits(TorchDispatchMode):
    """Counts the operations whose result, or its shape, the host needs."""

    count = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        has_mask = "index" in operation.__name__ and any(
            torch.is_tensor(leaf) and leaf.dtype == torch.bool for leaf in tree_leaves(args[1:2])
        )
        self.count += has_mask or operation.overloadpacket in WAITING
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("margin", [2, "none"])
def test_on_a_gpu_the_host_waits_once_to_decode_a_batch_and_never_for_its_loss(overfitted, margin, monkeypatch):
    predictor, examples = overfitted
    batch = predictor.batch(examples[:4])
    decoding = predictor.with_settings(prune_margin=margin).decoding

    def waits(compute):
        with Waits() as counter:
            compute()
        return counter.count

    assert waits(lambda: predictor.model.train().loss(batch)) > 1  # So the count can see them.
    monkeypatch.setattr(segmental, "_can_skip_spans", lambda _: False)
    assert waits(lambda: predictor.model.train().loss(batch)) == 0
    assert waits(lambda: predictor.model.eval().decode(batch, decoding)) == 1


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
