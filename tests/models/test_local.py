import math

import pytest
import torch
from torch.nn.functional import cross_entropy

from nnertk.config.settings import Settings
from nnertk.data.records import Mention
from nnertk.models.local import LocalModel
from nnertk.structures import local
from nnertk.training.engine.optimizer import parameter_groups
from tests.helpers import sentence
from tests.tiny_models import trained, untrained


def likely_starts(logits, ratio):
    quota = max(1, math.ceil(ratio * sum(logit > 0 for logit in logits)))
    return sorted(range(len(logits)), key=lambda word: -logits[word])[:quota]


def algorithm_1(model, inputs):
    """The paper's pseudocode: one sentence, one candidate and one word at a time."""
    starts, ends, query, content = (values[0] for values in model(inputs))
    generator = model.rightwards
    found = {}
    for start in likely_starts(starts.tolist(), model.settings.local.decode_lambda):
        state = generator.begin(query[start : start + 1])
        for word in range(start, len(content)):
            state = generator.cell(content[word : word + 1], state)
            probabilities = generator.tags(state[0])[0].softmax(0)
            tag = int(probabilities.argmax())
            if tag == local.OUTSIDE:
                break
            if tag >= local.END and ends[word].sigmoid() >= model.settings.local.end_threshold:
                found[start, word + 1, tag - local.END] = probabilities[tag].item()
    return found


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("changes", [{}, {"query": "zero"}, {"encoders": 4, "end_threshold": 0.5}])
@torch.no_grad()
def test_batched_decoding_equals_algorithm_1(seed, changes):
    predictor, examples = untrained(model="local", bidirectional=False, seed=seed, **changes)
    for parameter in predictor.model.parameters():  # Large random weights, for varied tags.
        parameter.normal_(0, 0.5 * (parameter.dim() > 1))
    examples = [example for example in examples if example.words]
    total = 0
    for example, found in zip(examples, predictor.decode(examples), strict=True):
        expected = algorithm_1(predictor.model, predictor.batch([example]))
        numbered = {
            (start, end, predictor.preprocessor.types.index(type_)): p for (start, end, type_, _), p in found.items()
        }
        assert numbered == pytest.approx(expected, abs=1e-4)
        total += len(found)
    assert total


def test_generator_loss_is_equation_12_over_gold_and_sampled_starts():
    value = sentence("the mayor of Velmora spoke to Ana Rue", (0, 2, "A"), (0, 4, "B"), (6, 8, "A"))
    predictor, examples = untrained([value], model="local", bidirectional=False, focal_weight=0.0, train_lambda=2.0)
    model = predictor.model.eval()
    batch = predictor.batch(examples)
    starts, _, query, content = (values[0] for values in model(batch))
    targets = {start: [local.OUTSIDE] for start in likely_starts(starts.tolist(), 2)}
    targets |= local.to_tags([(0, 2, 0), (0, 4, 1), (6, 8, 0)], 8)
    expected = 0
    for start, tags in targets.items():
        state = model.rightwards.begin(query[start : start + 1])
        for word, tag in enumerate(tags, start):
            state = model.rightwards.cell(content[word : word + 1], state)
            expected += cross_entropy(model.rightwards.tags(state[0]), torch.tensor([tag]))
    torch.testing.assert_close(model.loss(batch), expected)


def test_a_mention_has_no_length_cap():
    value = sentence(" ".join(["start", *["middle"] * 58, "end", "."]), (0, 60, "A"))
    predictor, examples = trained([value], model="local", epochs=50)
    assert list(predictor.decode(examples)[0]) == [Mention(0, 60, "A")]


def test_end_threshold_only_removes_mentions():
    predictor, examples = trained(model="local", bidirectional=False, epochs=40)
    counts = []
    for threshold in (0.0, 0.2, 1.0):
        counts.append(sum(map(len, predictor.with_settings(end_threshold=threshold).decode(examples))))
    assert counts[0] >= counts[1] > counts[2] == 0


def test_second_types_on_a_span_are_counted():
    mentions = [{Mention(0, 1, "A"), Mention(0, 1, "B"), Mention(0, 2, "A")}]
    assert "leaves out 1 mention " in LocalModel.coverage_note(Settings().changed(model="local"), mentions)


@pytest.mark.parametrize(("encoders", "freeze", "transformers_held"), [(1, False, 1), (3, False, 3), (4, True, 1)])
def test_encoders_and_learning_rates(transformers, encoders, freeze, transformers_held):
    rates = {"transformer_learning_rate": 1e-5, "vector_learning_rate": 1e-6, "learning_rate": 2e-4}
    model = untrained(model="local", encoder=transformers["bpe"], encoders=encoders, freeze=freeze, **rates)[0].model
    assert (len(model.encoder.networks), len(model.encoder.transformers)) == (encoders, transformers_held)
    groups = {group["lr"]: group["params"] for group in parameter_groups(model, model.settings)}
    assert set(groups) == {1e-6, 2e-4} | (set() if freeze else {1e-5})
    assert len(groups[1e-6]) == encoders
    assert sum(map(len, groups.values())) == sum(parameter.requires_grad for parameter in model.parameters())
