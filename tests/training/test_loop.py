from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nnertk.config.settings import Settings
from nnertk.data.records import Mention, Record
from nnertk.errors import InputError
from nnertk.evaluation.scores import Counts
from nnertk.inputs.batches import plan_batches
from nnertk.models.segmental import SegmentalModel
from nnertk.models.word_model import LONGEST_UNCAPPED_SENTENCE
from nnertk.training import loop
from nnertk.training.log import Listener
from nnertk.training.optimizer import Optimizer
from tests.helpers import SENTENCES, trained, untrained


def weights(predictor):
    return torch.cat([parameter.detach().flatten() for parameter in predictor.model.parameters()])


@given(st.lists(st.integers(0, 30)), st.integers(1, 60), st.none() | st.integers(1, 4))
def test_batches_hold_each_sentence_once_within_the_budget(sizes, tokens, sentences):
    batches = plan_batches(sizes, tokens, sentences, Random(0))
    assert sorted(i for batch in batches for i in batch) == [i for i, size in enumerate(sizes) if size]
    assert len(batches) == len(plan_batches(sizes, tokens, sentences))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(sizes[i] for i in batch) <= tokens
        assert len(batch) <= (sentences or len(sizes))


def test_the_best_epoch_on_dev_is_kept(monkeypatch):
    predictor, examples = untrained(epochs=3)
    seen = []

    def score(predictor, _):
        seen.append(weights(predictor))
        return Counts(9, 9, [3, 7, 5][len(seen) - 1])

    monkeypatch.setattr(loop, "score", score)
    log = loop.fit(predictor, examples, examples, Listener())
    assert [epoch.kept for epoch in log] == [True, True, False]
    assert torch.equal(weights(predictor), seen[1]) and not torch.equal(seen[1], seen[2])


@pytest.mark.parametrize("model", ["segmental", "local"])
def test_accumulated_batches_equal_one_large_batch(model):
    common = {"model": model, "epochs": 2, "optimizer": "adam", "learning_rate": 1e-3}
    large, small = trained(batch_size=6, **common)[0], trained(batch_size=2, accumulate=3, **common)[0]
    torch.testing.assert_close(weights(small), weights(large), atol=1e-4, rtol=0)


def test_checkpointing_recomputes_layers_and_changes_no_weight(transformers):
    predictor, examples = untrained(encoder=transformers["bpe"], checkpointing=True)
    calls = []
    layer = predictor.model.encoder.transformers[0].network.encoder.layer[0]
    layer.attention.register_forward_pre_hook(lambda *_: calls.append(1))
    predictor.model.train().loss(loop.training_batch(predictor, examples[:2])).backward()
    assert len(calls) == 2

    runs = [trained(encoder=transformers["bpe"], epochs=2, checkpointing=on)[0] for on in (False, True)]
    torch.testing.assert_close(weights(runs[0]), weights(runs[1]))


@pytest.mark.parametrize("freeze", [False, True])
def test_only_a_frozen_transformer_keeps_its_weights(transformers, freeze):
    before, after = (make(encoder=transformers["bpe"], freeze=freeze, epochs=2)[0] for make in (untrained, trained))
    pairs = zip(*(r.model.encoder.transformers.parameters() for r in (before, after)), strict=True)
    assert all(torch.equal(*pair) for pair in pairs) == freeze


def optimizer(steps, **changes):
    return Optimizer(untrained(**changes)[0].model, steps, 1, torch.float32)


def test_linear_schedule_warms_up_and_decays():
    linear, rates = optimizer(10, warmup=0.2), []
    for _ in range(10):
        rates.append(linear.rate)
        linear.step()
    assert rates == pytest.approx([1 / 3, 2 / 3, 1, *(n / 8 for n in range(7, 0, -1))])


def test_plateau_schedule_cuts_after_four_stalled_epochs():
    plateau, rates = optimizer(10, schedule="plateau"), []
    for improved in (False, True, False, False, False, False, False):
        plateau.end_epoch(improved)
        rates.append(plateau.rate)
    assert rates == [1, 1, 1, 1, 1, 0.1, 0.1]


@pytest.mark.parametrize(
    ("setting", "cap", "coverage"), [("auto", 3, "99.50%"), (2, 2, "95.00%"), ("none", "none", "every")]
)
def test_length_cap(setting, cap, coverage):
    mentions = [{Mention(0, length, "A")} for length in [1] * 190 + [3] * 9 + [40]]
    settings, note = SegmentalModel.adapt(Settings(max_length=setting), mentions)
    assert settings.max_length == cap and coverage in note


def test_mentions_past_the_cap_leave_the_loss_but_not_the_score():
    predictor, examples = trained(max_length=2)
    lengths = [entity["end"] - entity["start"] for value in SENTENCES for entity in value["entities"]]
    short = sum(length <= 2 for length in lengths)
    assert loop.score(predictor, examples) == Counts(len(lengths), short, short)


def test_an_uncapped_model_refuses_a_huge_sentence():
    predictor, _ = untrained(max_length="none")
    with pytest.raises(InputError, match="past this model's limit"):
        list(predictor.predict([Record(tokens=["a"] * (LONGEST_UNCAPPED_SENTENCE + 1))]))


def test_out_of_memory_names_the_settings_to_lower(monkeypatch):
    predictor, examples = untrained()

    def exhausted(batch):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(predictor.model, "loss", exhausted)
    monkeypatch.setattr(predictor.model, "decode", lambda batch: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(InputError, match=r"out of memory.*batch_tokens.*checkpointing"):
        loop.fit(predictor, examples, [], Listener())
    with pytest.raises(InputError, match=r"out of memory.*--batch-size"):
        predictor.decode(examples)


def test_divergence_is_a_message():
    predictor, examples = untrained()
    predictor.model.edges.bias.data.fill_(torch.nan)
    with pytest.raises(InputError, match="diverged"):
        loop.fit(predictor, examples, [], Listener())
