"""What must hold for every model, with every encoder and setting."""

from dataclasses import replace

import pytest
import torch

from nnertk.data import Mention
from nnertk.data.records import Record
from nnertk.models import MODELS
from nnertk.nn.devices import autocast, kernels
from tests.helpers import SENTENCES, records, sentence
from tests.tiny_models import trained, untrained
from tests.tiny_transformers import FAMILIES

TAGGED = [value | {"pos": [word[0] for word in value["tokens"]]} for value in SENTENCES]
ONLY_TRANSFORMER = {"word_dim": 0, "shape_dim": 0, "char_dim": 0, "transformer_learning_rate": 0.01}
PAIRS = [{"model": model, "encoder": encoder} for model in ("segmental", "local") for encoder in ["lstm", *FAMILIES]]
BASELINES = [
    {"model": model, "encoder": encoder}
    for model in MODELS
    for encoder in ("features", "lstm", "wordpiece")
    if {"model": model, "encoder": encoder} not in PAIRS
]
VARIANTS = [
    {"max_length": "none", "decoding": "best", "end_cost": 0.0, "char_encoder": "lstm", "pos_dim": 4},
    {"softmax_margin": False, "layers": 2, "average": 0.0},
    {"optimizer": "adam", "schedule": "plateau", "weight_decay": 1e-4, "accumulate": 2, "batch_size": 3},
    {"word_dim": 0, "shape_dim": 0},
    {"passage": 20, "memory": True, "members": 2},
    {"model": "local", "passage": 20, "memory": True},
    {"encoder": "features", "optimizer": "lbfgs", "weight_decay": 0.01, "max_length": "none", "epochs": 2},
    {"encoder": "features", "optimizer": "adamw", "features": "words", "clip": 3.0, "input_dropout": 0.1},
    {"model": "local", "bidirectional": False},
    {"model": "local", "bidirectional": True},
    {"model": "local", "encoders": 3},
    {"model": "local", "encoders": 4, "bidirectional": True},
    {"model": "local", "query": "zero"},
    {"model": "local", "generator_dim": 48, "focal_gamma": 0.9, "vector_learning_rate": 1e-6},
    {"model": "local", "encoders": 4, "encoder": "wordpiece", "char_encoder": "lstm", "pos_dim": 4},
    {"model": "local", "encoders": 4, "encoder": "wordpiece", "freeze": True},
    {"encoder": "wordpiece", "passage": 20, "memory": True, "members": 2, "tuned_layers": 1, "biaffine_dim": 4},
    {"encoder": "wordpiece", "context": 3, "pooling": "max", "checkpointing": True},
    {"encoder": "bpe", "window": 8, "pooling": "first", "layers": 0, "epochs": 60, **ONLY_TRANSFORMER},
]


def every(configurations):
    names = [",".join(f"{key}={value}" for key, value in changes.items()) for changes in configurations]
    return pytest.mark.parametrize("changes", configurations, ids=names, indirect=True)


@pytest.fixture
def changes(request, transformers):
    name = request.param.get("encoder", "lstm")
    return request.param | {"encoder": transformers.get(name, name)}


def representable(predictor, examples):
    model = predictor.model
    keep = getattr(model, "representable", lambda mentions, settings: mentions)
    spans = [[mention[:3] for mention in example.record.mentions] for example in examples]
    return [{Mention(*span) for span in keep(gold, model.settings)} for gold in spans]


def learned(values, **changes):
    """Trained in short rounds until it knows its examples, which mostly takes one."""
    predictor, examples = untrained(values, **{"epochs": 25, "learning_rate": 0.04} | changes)
    for _ in range(6):
        predictor.fit(examples)
        if list(map(set, predictor.decode(examples))) == representable(predictor, examples):
            break
    return predictor, examples


def assert_same(ours, theirs, tolerance=1e-5):
    assert [set(found) for found in ours] == [set(found) for found in theirs]
    for first, second in zip(ours, theirs, strict=True):
        assert first == pytest.approx(second, abs=tolerance)


def words_only(examples):
    return [example for example in examples if example.words]


@every(PAIRS + BASELINES + VARIANTS)
def test_overfits_whatever_the_batch_and_after_saving(changes, tmp_path):
    predictor, examples = learned(TAGGED, **changes)
    together = predictor.decode(examples)
    assert list(map(set, together)) == representable(predictor, examples)
    assert_same([predictor.decode([example])[0] for example in examples], together)

    assert predictor.reloaded(tmp_path / "model").decode(examples) == together


@every(PAIRS[:2] + PAIRS[4:6] + BASELINES)
def test_loss_is_the_sum_of_each_sentences(changes):
    predictor, examples = untrained(**changes)
    model = predictor.model.eval()
    alone = sum(model.loss(predictor.batch([example])) for example in words_only(examples))
    torch.testing.assert_close(model.loss(predictor.batch(words_only(examples))), alone)


@every(PAIRS[:2] + PAIRS[4:6] + BASELINES[:1])
def test_a_seed_gives_one_model(changes):
    def weights(seed):
        noisy = {"vectors": "train", "input_dropout": 0.3, "rare_word_dropout": 0.5, "batch_size": 2}
        model = trained(**changes, **noisy, epochs=2, seed=seed)[0].model
        return torch.cat([parameter.flatten() for parameter in model.parameters()])

    first = weights(1)
    assert torch.equal(first, weights(1))
    assert not torch.equal(first, weights(2))


@every(PAIRS + [changes for changes in BASELINES if changes["encoder"] == "features"])
def test_mentions_reach_the_end_of_a_2000_token_sentence(changes):
    filler = ["nothing", "happened", "today"]
    values = [sentence(" ".join([*filler * n, "Ostravia"] * 3), *_every_third(n)) for n in (0, 1, 2, 5)]
    predictor, _ = trained(values, **changes, epochs=40)
    (record,) = predictor.predict([Record(tokens=[*filler, "Ostravia"] * 500)])
    assert [mention[:2] for mention in record.mentions] == [(start, start + 1) for start in range(3, 2000, 4)]


def _every_third(fillers):
    return [(end - 1, end, "GPE") for end in range(3 * fillers + 1, 9 * fillers + 4, 3 * fillers + 1)]


@every(PAIRS[:2] + PAIRS[4:6] + BASELINES)
def test_half_precision_keeps_the_loss_in_float32(changes):
    predictor, examples = untrained(**changes)
    model = predictor.model.eval()
    batch = predictor.batch(words_only(examples))
    with autocast(torch.bfloat16, torch.device("cpu")):
        loss = model.loss(batch)
        assert model.decode(batch, predictor.decoding).scores.dtype == torch.float32
    loss.backward()
    assert loss.dtype == torch.float32
    assert loss.item() == pytest.approx(model.loss(batch).item(), rel=0.02)


@every([PAIRS[0], PAIRS[5]])
def test_cores_share_out_batches_without_changing_the_result(changes):
    predictor, examples = trained(**changes, epochs=30)
    before = torch.get_num_threads()
    results = []
    try:
        for cores in (1, 3):
            torch.set_num_threads(cores)
            results.append(replace(predictor, batch_size=2).decode(examples * 4))
            assert torch.get_num_threads() == cores
    finally:
        torch.set_num_threads(before)
    assert results[0] == results[1]
    assert any(results[0])


def test_two_types_on_one_span():
    values = [sentence("Velmora won", (0, 1, "GPE"), (0, 1, "ORG"))]
    predictor, _ = trained(values)
    assert next(predictor.predict(records(values))).mentions == [Mention(0, 1, "GPE"), Mention(0, 1, "ORG")]


@pytest.mark.gpu
@every(PAIRS + BASELINES + VARIANTS)
def test_cuda_equals_cpu(changes):
    predictor, examples = trained(TAGGED, **changes, precision="fp32")
    results = []
    for device in ("cpu", "cuda"):
        model = predictor.model.to(device)
        found = predictor.decode(examples)
        for module in model.modules():  # cuDNN has no backward pass in evaluation mode.
            module.training = isinstance(module, torch.nn.LSTM)
        model.zero_grad()
        with kernels(torch.float32, model.device):  # As training does.
            loss = model.loss(predictor.batch(words_only(examples)))
            loss.backward()
        gradients = [p.grad.to_dense().to("cpu", copy=True) for p in model.parameters() if p.requires_grad]
        results.append((found, [loss.detach().cpu(), *gradients]))
    assert_same(results[1][0], results[0][0], 1e-3)
    torch.testing.assert_close(results[1][1], results[0][1], atol=1e-3, rtol=1e-2)


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["auto", "fp16"])
@every(PAIRS + BASELINES)
def test_trains_on_cuda_in_half_precision(changes, precision, tmp_path):
    predictor, examples = untrained(**changes, epochs=120, precision=precision)
    predictor.model.cuda()
    predictor.fit(examples, examples)
    found = predictor.reloaded(tmp_path / "model").decode(examples)
    assert list(map(set, found)) == representable(predictor, examples)


@pytest.mark.gpu
@every([PAIRS[0], PAIRS[4]])
def test_the_loss_never_waits_for_the_gpu(changes):
    predictor, examples = untrained(**changes)
    model = predictor.model.cuda().train()
    batch = predictor.batch(words_only(examples))
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = model.loss(batch)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
