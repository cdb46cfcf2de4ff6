from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nnertk.data.records import Record
from nnertk.errors import InputError
from nnertk.evaluation.scores import Counts
from nnertk.inference.judging import count
from nnertk.inputs.batches import plan_batches
from nnertk.inputs.preprocessor import MAX_UNCAPPED_SENTENCE
from nnertk.training.engine import loop
from tests.helpers import SENTENCES
from tests.tiny_models import trained, untrained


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

    def score(*_):
        seen.append(weights(predictor))
        return Counts(9, 9, [3, 7, 5][len(seen) - 1])

    monkeypatch.setattr(loop, "count", score)
    log = predictor.fit(examples, examples)
    assert [epoch.is_best_so_far for epoch in log] == [True, True, False]
    assert torch.equal(weights(predictor), seen[1])
    assert not torch.equal(seen[1], seen[2])


@pytest.mark.parametrize("model", ["segmental", "local"])
def test_accumulated_batches_equal_one_large_batch(model):
    common = {"model": model, "epochs": 2, "optimizer": "adam", "learning_rate": 1e-3}
    large = trained(batch_size=6, **common)[0]
    small = trained(batch_size=2, accumulate=3, **common)[0]
    torch.testing.assert_close(weights(small), weights(large), atol=1e-4, rtol=0)


def test_checkpointing_recomputes_layers_and_changes_no_weight(transformers):
    predictor, examples = untrained(encoder=transformers["bpe"], checkpointing=True)
    calls = []
    layer = predictor.model.encoder.transformers[0].network.encoder.layer[0]
    layer.attention.register_forward_pre_hook(lambda *_: calls.append(1))
    predictor.model.train().loss(predictor.batch(examples[:2])).backward()
    assert len(calls) == 2

    runs = [trained(encoder=transformers["bpe"], epochs=2, checkpointing=on)[0] for on in (False, True)]
    torch.testing.assert_close(weights(runs[0]), weights(runs[1]))


@pytest.mark.parametrize("freeze", [False, True])
def test_only_a_frozen_transformer_keeps_its_weights(transformers, freeze):
    before, after = (make(encoder=transformers["bpe"], freeze=freeze, epochs=2)[0] for make in (untrained, trained))
    pairs = zip(*(r.model.encoder.transformers.parameters() for r in (before, after)), strict=True)
    assert all(torch.equal(*pair) for pair in pairs) == freeze


def test_mentions_past_the_cap_leave_the_loss_but_not_the_score():
    predictor, examples = trained(max_length=2)
    lengths = [entity["end"] - entity["start"] for value in SENTENCES for entity in value["entities"]]
    short = sum(length <= 2 for length in lengths)
    assert count(predictor, examples) == Counts(len(lengths), short, short)


def test_an_uncapped_model_refuses_a_huge_sentence():
    predictor, _ = untrained(max_length="none")
    with pytest.raises(InputError, match="past this model's limit"):
        list(predictor.predict([Record(tokens=["a"] * (MAX_UNCAPPED_SENTENCE + 1))]))


def test_out_of_memory_names_the_settings_to_lower(monkeypatch):
    predictor, examples = untrained()

    def exhausted(batch):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(predictor.model, "loss", exhausted)
    monkeypatch.setattr(predictor.model, "decode", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(InputError, match=r"out of memory.*batch_tokens.*checkpointing"):
        predictor.fit(examples)
    with pytest.raises(InputError, match=r"out of memory.*--batch-size"):
        predictor.decode(examples)


def test_divergence_is_a_message():
    predictor, examples = untrained()
    predictor.model.edges.bias.data.fill_(torch.nan)
    with pytest.raises(InputError, match="diverged"):
        predictor.fit(examples)
