"""What each process runs under torchrun, for test_distributed.py. It takes a transformer's folder and a command."""

import sys
from pathlib import Path

import pytest
import torch

import nnertk
from nnertk.cli.main import run
from nnertk.models import MODELS
from nnertk.training.engine.distributed import SINGLE_PROCESS, Processes
from nnertk.training.engine.optimizer import Optimizer
from tests.helpers import SENTENCES, TINY
from tests.tiny_models import untrained


def gradients(processes, changes, batches):
    predictor, examples = untrained(**changes)
    for module in predictor.model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    loss = processes.loss_function(predictor.model)
    for batch in batches:
        own, weight = processes.share([examples[index] for index in batch])
        (weight * loss(predictor.batch(own), batch is batches[-1]) / 6).backward()
    return {name: weight.grad for name, weight in predictor.model.named_parameters()}


def train(name, settings, **options):
    return nnertk.train(SENTENCES, name, dev=SENTENCES, settings=settings, **options)


def main():
    processes = Processes.from_environment()
    others = [{"model": "local", "encoders": 4}, {"members": 2, "memory": True}]
    others += [{"encoder": sys.argv[1], "checkpointing": True}]
    with processes.process_group(torch.device("cpu")), pytest.MonkeyPatch.context() as patch:
        for changes in [{"model": model} for model in MODELS] + others:
            # The second batch leaves one process without a sentence.
            together = gradients(processes, changes, [[0, 1, 2, 3, 5], [6]])
            torch.testing.assert_close(
                together, gradients(SINGLE_PROCESS, changes, [[0, 1, 2, 3, 5, 6]]), atol=1e-5, rtol=0
            )
        for model in MODELS:
            train(model, TINY | {"model": model, "epochs": 3, "batch_size": 5})

        settings = TINY | {"epochs": 4, "input_dropout": 0.3}
        step = Optimizer.step
        train("whole", settings)
        patch.setattr(Optimizer, "step", lambda self: step(self) if self.steps_done < 2 else sys.exit())
        with pytest.raises(SystemExit):
            train("resumed", settings)
        patch.undo()
        torch.distributed.barrier()
        train("resumed", settings, resume=True)
        with pytest.raises(nnertk.InputError, match="one process only"):
            train("features", {"encoder": "features"})
        with pytest.raises(SystemExit, match="0"):
            run(sys.argv[2:])
    Path(f"done {processes.rank} of {processes.size}").touch()


if __name__ == "__main__":
    main()
