"""Every model, encoder and precision on fake CUDA tensors, which need no GPU."""

import warnings
from concurrent.futures import ProcessPoolExecutor

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode, ShapeEnv

from nnertk.nn.devices import autocast
from tests import fake_cuda
from tests.faults import fork_server
from tests.helpers import sentence
from tests.models.test_models import BASELINES, PAIRS, VARIANTS, changes, every  # noqa: F401
from tests.tiny_models import untrained

# A fake LSTM takes a long time for each word and character.
SHORT = [sentence("a b", (0, 2, "X"), (1, 2, "Y"), pos=["N", "V"]), sentence("a", pos=["N"])]
HAND_CRAFTED = [{"model": model, "encoder": "features"} for model in ("segmental", "local")]
READS_NO_VALUE = ("segmental", "semi-crf")
ACCURATE = {"passage": 20, "memory": True, "members": 2, "prune_margin": 2.0, "language_model_dim": 4}


@pytest.fixture(scope="module")
def with_fake_gpu():
    with ProcessPoolExecutor(1, fork_server(), initializer=fake_cuda.install) as process:
        yield lambda *call: process.submit(*call).result()


def check(settings, dtype):
    warnings.filterwarnings("ignore", ".*without cuDNN")
    predictor, examples = untrained(SHORT, **settings)
    model = predictor.model
    mode = FakeTensorMode(allow_non_fake_inputs=True, shape_env=ShapeEnv())
    batch = {
        k: v if k.endswith("_on_host") else fake_cuda.on_gpu(v, mode) for k, v in predictor.batch(examples).items()
    }
    fake_cuda.move(model.train(), mode)
    from_lstms = []
    for module in model.modules():
        if isinstance(module, torch.nn.LSTM):
            module.register_forward_hook(lambda _, __, output: from_lstms.append(output[0].dtype))

    with mode, fake_cuda.FloatTypes() as types:
        with autocast(dtype, model.device):
            loss = model.loss(batch)  # Reading a value here would be an error, so it never waits for the device.
        assert (loss.device.type, loss.dtype) == ("cuda", torch.float32), loss
        gradients = fake_cuda.gradients(loss)
        for name, weight in model.named_parameters():
            if weight.requires_grad:
                assert (gradients[id(weight)].device.type, gradients[id(weight)].dtype) == ("cuda", torch.float32), name

        in_training = len(from_lstms)
        for module in model.modules():
            module.training = False
        # Some decoders go on by what they have found, and fake tensors hold no values.
        with torch.no_grad(), autocast(dtype, model.device):
            if model.settings.model in READS_NO_VALUE:
                spans, scores, *_ = model.decode(batch, predictor.decoding)
                assert (spans.dtype, scores.dtype, scores.device.type) == (torch.int64, torch.float32, "cuda")
            else:
                with pytest.raises(GuardOnDataDependentSymNode):
                    model.decode(batch, predictor.decoding)
    # Decoding got through the network, if that has an LSTM. A hand-crafted model may only add up its weights.
    assert len(from_lstms) > in_training or not in_training
    assert set(from_lstms) <= {torch.float32}, f"an LSTM ran in {set(from_lstms)}"
    assert types.seen <= {dtype, torch.float32, torch.float64}, types.seen
    assert dtype in types.seen or settings["encoder"] == "features"


@every([*PAIRS, *BASELINES, *HAND_CRAFTED, *VARIANTS, ACCURATE])
def test_bf16(with_fake_gpu, changes):  # noqa: F811
    with_fake_gpu(check, changes, torch.bfloat16)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32], ids=str)
@every([*PAIRS[:2], *PAIRS[4:6], *BASELINES, *HAND_CRAFTED, ACCURATE])
def test_other_precisions(with_fake_gpu, changes, dtype):  # noqa: F811
    with_fake_gpu(check, changes, dtype)


@every([*PAIRS[4:6], *BASELINES, *HAND_CRAFTED, ACCURATE])
def test_the_decoders_that_need_values_give_float32_under_the_cpus_bf16(changes):  # noqa: F811
    predictor, examples = untrained(SHORT, **changes)
    with torch.no_grad(), autocast(torch.bfloat16, predictor.model.device):
        spans, scores, *_ = predictor.model.eval().decode(predictor.batch(examples), predictor.decoding)
    assert (spans.dtype, scores.dtype) == (torch.int64, torch.float32)


@every(PAIRS[:1])
def test_the_walk_through_the_graph_gives_autograds_gradients(changes):  # noqa: F811
    predictor, examples = untrained(SHORT, **changes)
    loss = predictor.model.loss(predictor.batch(examples))
    weights = list(predictor.model.parameters())
    expected = torch.autograd.grad(loss, weights, retain_graph=True)
    walked = fake_cuda.gradients(loss)
    torch.testing.assert_close([walked[id(weight)] for weight in weights], list(expected))
