import pytest
import torch
from torch.nn.utils import parameters_to_vector

from nnertk.evaluation.scores import Counts
from nnertk.training.engine.optimizer import Optimizer, transformer_rate
from tests.tiny_models import untrained


def optimizer(steps, **changes):
    model = untrained(learning_rate=1, **changes)[0].model
    return Optimizer(model, model.settings, steps, 1, torch.float32)


def rate(optimizer):
    return optimizer.inner.param_groups[0]["lr"]


def weights(model):
    return parameters_to_vector(model.parameters()).detach()


def test_linear_schedule_warms_up_and_decays():
    linear = optimizer(10, warmup=0.2)
    rates = []
    for _ in range(10):
        rates.append(rate(linear))
        linear.step()
    assert rates == pytest.approx([1 / 3, 2 / 3, 1, *(n / 8 for n in range(7, 0, -1))])


@pytest.mark.parametrize(
    ("correct", "expected"),
    [([1, 2, 2, 1, 2, 1, 1], [1, 1, 1, 1, 1, 0.1, 0.1]), ([0, 0, 0, 0, 0, 0, 1], [1] * 7), ([None] * 7, [1] * 7)],
    ids=["stalled", "nothing found yet", "no dev"],
)
def test_plateau_schedule_cuts_after_four_stalled_epochs(correct, expected):
    plateau = optimizer(10, schedule="plateau")
    rates = []
    for number in correct:
        plateau.end_epoch(None if number is None else Counts(9, 9, number))
        rates.append(rate(plateau))
    assert rates == expected


def test_the_average_follows_the_weights_with_a_decay_that_grows_to_the_setting():
    predictor, examples = untrained(average=0.25)
    model = predictor.model
    batch = predictor.batch(examples[:2])
    trainer = Optimizer(model, model.settings, 5, 1, torch.float32)
    expected = weights(model)
    for decay in (1 / 10, 2 / 11, 0.25, 0.25, 0.25):
        trainer.train_step([lambda: model.loss(batch)])
        expected = decay * expected + (1 - decay) * weights(model)
    last = weights(model)
    with trainer.averaged():
        torch.testing.assert_close(weights(model), expected)
    assert torch.equal(weights(model), last)
    assert not torch.allclose(last, expected, atol=1e-4)


@pytest.mark.parametrize("average", [0, 0.9])
def test_training_ends_with_the_averaged_weights(average, monkeypatch):
    predictor, examples = untrained(average=average, epochs=4)
    step = Optimizer.step
    history = [weights(predictor.model)]
    monkeypatch.setattr(Optimizer, "step", lambda self: step(self) or history.append(weights(predictor.model)))
    predictor.fit(examples)
    expected = history[0]
    for steps, current in enumerate(history[1:], 1):
        expected = current.lerp(expected, min(average, steps / (steps + 9)))
    torch.testing.assert_close(weights(predictor.model), expected)
    assert torch.equal(weights(predictor.model), history[-1]) == (average == 0)


@pytest.mark.parametrize(
    ("model", "width", "expected"), [("segmental", 32, 1e-4), ("local", 384, 5e-5), ("segmental", 768, 2.5e-5)]
)
def test_a_wide_transformer_learns_more_slowly(transformers, model, width, expected):
    built = untrained(model=model, encoder=transformers["bpe"])[0].model
    built.encoder.transformers[0].size = width
    assert transformer_rate(built, built.settings) == pytest.approx(expected)


@pytest.mark.parametrize(("warmup", "peak"), [(0.25, 25), ("same", 5)])
def test_a_transformer_has_its_own_warm_up(transformers, warmup, peak):
    own = optimizer(100, encoder=transformers["bpe"], transformer_warmup=warmup)
    rates = []
    for _ in range(30):
        rates.append(sorted(group["lr"] for group in own.inner.param_groups))
        own.step()
    assert torch.tensor(rates).argmax(0).tolist() == [peak, 5]
