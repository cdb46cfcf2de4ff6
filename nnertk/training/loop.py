"""The training loop, the same for every model."""

import math
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from functools import partial
from random import Random
from typing import Any

import msgspec
import torch
from torch import Tensor

from nnertk.data.examples import Example
from nnertk.errors import InputError, plural
from nnertk.evaluation.scores import Counts
from nnertk.inference.predictor import Predictor
from nnertk.inputs.batches import plan_batches
from nnertk.nn.devices import autocast, choose_dtype, explain_out_of_memory, random_state, set_random_state, to_device
from nnertk.training.checkpoints import Checkpoints
from nnertk.training.distributed import SINGLE_PROCESS, Processes
from nnertk.training.lbfgs import LBFGS
from nnertk.training.log import Epoch, Listener
from nnertk.training.optimizer import Optimizer

_FEWEST_BATCHES = 25
OUT_OF_MEMORY = (
    "Lower batch_tokens, and raise accumulate to make up for it. With a transformer, set checkpointing=true "
    "or lower window or context; otherwise lower max_length or hidden_dim, or with features raise min_count."
)


def training_batch(predictor: Predictor, examples: Sequence[Example]) -> dict[str, Tensor]:
    numbers = {type_: number for number, type_ in enumerate(predictor.types)}
    gold = [sorted({(start, end, numbers[type_]) for start, end, type_ in e.record.mentions}) for e in examples]
    targets = predictor.model.targets(gold, [len(example.words) for example in examples])
    return to_device(predictor.inputs(examples) | targets, predictor.device)


def score(predictor: Predictor, examples: Sequence[Example]) -> Counts:
    counts = Counts()
    for example, found in zip(examples, predictor.decode(examples), strict=True):
        counts.add(set(example.record.mentions), found.keys())
    return counts


def fit(
    predictor: Predictor,
    train: Sequence[Example],
    dev: Sequence[Example],
    listener: Listener,
    checkpoints: Checkpoints | None = None,
    processes: Processes = SINGLE_PROCESS,
) -> list[Epoch]:
    """Train in place. The model is left with the epoch that is best on dev, or without dev the last."""
    run = _Run(predictor, train, listener, checkpoints, processes)
    while len(run.position.log) < run.epochs:
        with explain_out_of_memory(predictor.device, OUT_OF_MEMORY):
            run.learn()
        run.end_epoch(dev)
    predictor.model.load_state_dict(run.best_weights, strict=False)
    return run.position.log


@dataclass
class _Position:
    """The epochs that are done, and how much of the next."""

    log: list[Epoch] = field(default_factory=list)
    steps: int = 0
    loss: float = 0.0
    seconds: float = 0.0


class _Run:
    def __init__(
        self,
        predictor: Predictor,
        train: Sequence[Example],
        listener: Listener,
        checkpoints: Checkpoints | None,
        processes: Processes,
    ) -> None:
        self._predictor, self._train, self._listener = predictor, train, listener
        self._checkpoints, self._processes = checkpoints, processes
        model, settings = predictor.model, predictor.model.settings
        self._dtype = choose_dtype(settings.precision, predictor.device, fine_tuning=settings.fine_tunes)
        sentences = max(4, len(train) // _FEWEST_BATCHES) if settings.batch_size == "auto" else settings.batch_size
        self._plan = partial(plan_batches, [*map(predictor.inputs.size, train)], settings.batch_tokens, sentences)
        batches = len(self._plan())
        steps = math.ceil(batches / settings.accumulate)
        enough = max(settings.min_epochs, min(math.ceil(settings.min_steps / steps), 100))
        self.epochs = enough if settings.epochs == "auto" else settings.epochs
        self._optimizer: LBFGS | Optimizer
        if settings.optimizer == "lbfgs":
            self._optimizer, self._batches_a_step = LBFGS(model, self._progress), batches
        else:
            self._optimizer = Optimizer(model, steps * self.epochs, len(train) / steps, self._dtype)
            self._batches_a_step = settings.accumulate
        self._loss_of = processes.loss_of(model, partial(training_batch, predictor))
        self._shuffle = Random(settings.seed)
        self.position = _Position()
        self.best_weights: dict[str, Tensor] = {}
        if not processes.is_main_process:  # Its own dropout.
            torch.manual_seed(settings.seed + processes.rank)
        if checkpoints and checkpoints.resumed:
            self._restore(checkpoints)
        self._clock = time.perf_counter()

    def learn(self) -> None:
        """The rest of an epoch's steps."""
        before = self._shuffle.getstate()
        batches, size = self._plan(self._shuffle), self._batches_a_step
        steps = [batches[first : first + size] for first in range(0, len(batches), size)]
        total = torch.zeros((), dtype=torch.float64, device=self._predictor.device)
        for step in steps[self.position.steps :]:
            total += self._optimizer.learn([partial(self._loss, batch, batch is step[-1]) for batch in step])
            self.position.steps += 1
            self._progress(self.position.steps / len(steps))
            if self._checkpoints and self.position.steps < len(steps) and self._checkpoints.due():
                self._settle(total)
                self._save(before)
        self._settle(total)

    def end_epoch(self, dev: Sequence[Example]) -> None:
        log, loss = self.position.log, self.position.loss / len(self._train)
        if not math.isfinite(loss):
            remedy = "Lower learning_rate, or set precision=fp32."
            raise InputError(f"epoch {len(log) + 1}", "training has diverged: the loss is not finite", remedy)
        best_f1 = max((epoch.dev.f1 for epoch in log if epoch.dev), default=-1.0)
        with self._optimizer.averaged():
            counts = self._score(dev) if dev else None
            # A tie goes to the later epoch, which has trained for longer.
            if kept := counts is None or counts.f1 >= best_f1:
                weights = self._predictor.model.named_parameters()
                self.best_weights = {name: w.detach().to("cpu", copy=True) for name, w in weights if w.requires_grad}
        self._optimizer.end_epoch(improved=counts is None or counts.f1 > best_f1 or not counts.correct)
        epoch = Epoch(len(log) + 1, loss, counts, kept, self.position.seconds + self._lap())
        self.position = _Position([*log, epoch])
        self._save(self._shuffle.getstate())
        self._listener.epoch(epoch)

    def _loss(self, batch: list[int], ends_step: bool) -> Tensor:
        with autocast(self._dtype, self._predictor.device):
            return self._loss_of([self._train[index] for index in batch], ends_step)

    def _score(self, dev: Sequence[Example]) -> Counts:
        shares = self._processes.gather(astuple(score(self._predictor, self._processes.share(dev))))
        return Counts(*map(sum, zip(*shares, strict=True)))

    def _progress(self, share: float) -> None:
        self._listener.progress(len(self.position.log) + 1, self.epochs, share)

    def _lap(self) -> float:
        before, self._clock = self._clock, time.perf_counter()
        return self._clock - before

    def _settle(self, total: Tensor) -> None:
        """Move the loss so far from the device into the position."""
        self.position.loss += sum(self._processes.gather(total.item())) / self._processes.size
        self.position.seconds += self._lap()
        total.zero_()

    def _save(self, shuffle: Any) -> None:
        """`shuffle` is the state from which the unfinished epoch's batches are drawn."""
        if self._checkpoints:
            state = {
                "position": msgspec.to_builtins(self.position),
                "weights": self._predictor.model.state_dict(),
                "best_weights": self.best_weights,
                "optimizer": self._optimizer.state_dict(),
                "shuffle": shuffle,
                "random": self._processes.gather(random_state(self._predictor.device)),
            }
            self._checkpoints.save(state)

    def _restore(self, checkpoints: Checkpoints) -> None:
        state, checkpoints.resumed = checkpoints.resumed or {}, None
        try:
            self.position = msgspec.convert(state["position"], _Position)
            self._predictor.model.load_state_dict(state["weights"])
            self._optimizer.load_state_dict(state["optimizer"])
            self._shuffle.setstate(state["shuffle"])
            set_random_state(state["random"][self._processes.rank], self._predictor.device)
            self.best_weights = state["best_weights"]
        except (LookupError, ValueError, RuntimeError) as error:
            raise checkpoints.damaged(error) from None
        more = f" and {plural(self.position.steps, 'step')}" if self.position.steps else ""
        self._listener.note(f"Resuming after {plural(len(self.position.log), 'epoch')}{more}.")
