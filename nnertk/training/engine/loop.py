"""The training loop, the same for every model."""

import math
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, field
from functools import partial
from itertools import chain, cycle
from random import Random
from typing import Any

import msgspec
import torch
from torch import Tensor

from nnertk.data import Example
from nnertk.decoding.rule import Decoding
from nnertk.errors import InputError, plural
from nnertk.evaluation.scores import Counts
from nnertk.inference.judging import count
from nnertk.inference.predictor import Predictor
from nnertk.inference.torch_backend import TorchBackend
from nnertk.inputs.batches import plan_batches
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models.base import Model
from nnertk.nn.devices import (
    allows_threads,
    autocast,
    choose_dtype,
    explain_out_of_memory,
    kernels,
    to_device,
    zero_total,
)
from nnertk.nn.protocols import Batch
from nnertk.nn.transformer import transformers_of
from nnertk.training.embed import encoder_digest
from nnertk.training.engine.batch_size import batch_factor, with_batch_factor
from nnertk.training.engine.checkpoints import Checkpoint, random_state, set_random_state
from nnertk.training.engine.distributed import SINGLE_PROCESS, Processes
from nnertk.training.engine.lbfgs import LBFGS
from nnertk.training.engine.optimizer import Optimizer, transformer_rate
from nnertk.training.engine.prefetch import prefetch
from nnertk.training.engine.timetable import Timetable
from nnertk.training.engine.training_set import TrainingSet
from nnertk.training.log import Callback, Epoch, Listener
from nnertk.training.targets import UnknownSpans, batch_targets

_FEWEST_BATCHES = 25
_SMALLEST_BATCH = 4
_FEWEST_REPLAYED = 12
OUT_OF_MEMORY = (
    "Lower batch_tokens, and raise accumulate to make up for it. With a transformer, set checkpointing=true "
    "or lower window or context; otherwise lower max_length or hidden_dim, or with features raise min_count."
)


def training_batch(
    model: Model, preprocessor: Preprocessor, examples: Sequence[Example], unknown: UnknownSpans | None = None
) -> Batch:
    """The encoder's inputs and the model's targets, on its device."""
    targets = batch_targets(model, examples, preprocessor.types, unknown)
    return to_device(preprocessor(examples) | targets, model.device)


@dataclass
class _Position:
    """The epochs that are done, and how much of the next."""

    log: list[Epoch] = field(default_factory=list)
    """Those that were scored."""
    epochs: int = 0
    steps: int = 0
    loss: float = 0.0
    seconds: float = 0.0


class Trainer:
    def __init__(
        self,
        model: Model,
        preprocessor: Preprocessor,
        training_set: TrainingSet,
        dev: Sequence[Example],
        listener: Listener,
        checkpoint: Checkpoint | None = None,
        processes: Processes = SINGLE_PROCESS,
        unknown: UnknownSpans | None = None,
        replay: Sequence[Example] = (),
    ) -> None:
        """Some of the `replay` examples join each batch."""
        self._model = model
        self._preprocessor = preprocessor
        train = training_set.examples
        self._train = train
        self._training_set = training_set
        self._dev = dev
        self._listener = listener
        self._checkpoint = checkpoint
        self._processes = processes
        self._unknown = unknown
        self._replay = sorted(replay, key=_length)
        self._encoder = self._encoder_digest()
        saved = self._saved_state()

        sizes = preprocessor.sizes(train)
        # A run keeps its batches when it is resumed on another device.
        self._batch_factor: int = saved["batch_factor"] if saved else batch_factor(model.device.type, sum(sizes))
        with_rate = model.settings.changed(transformer_learning_rate=transformer_rate(model, model.settings))
        self.settings = with_batch_factor(with_rate, self._batch_factor)
        """The model's, with the rates and the batch size that it is really trained with."""
        loop = self.settings.loop
        if loop.tokens != model.settings.loop.tokens:
            listener.note(f"Batches have {loop.tokens:,} tokens, with the learning rates to match.")
        auto_batch_size = max(_SMALLEST_BATCH, len(train) // _FEWEST_BATCHES)
        batch_size = auto_batch_size if loop.batch_size == "auto" else loop.batch_size
        self._plan_batches = partial(plan_batches, sizes, loop.tokens, batch_size)
        batches = len(self._plan_batches())
        steps = math.ceil(batches / loop.accumulate)
        self._steps_an_epoch = steps
        self._timetable = Timetable.of(self.settings, steps, sum(map(_length, train)), sum(map(_length, dev)))

        tunes_transformer = self.settings.has_transformer and not self.settings.transformer.frozen
        self._dtype = choose_dtype(self.settings.precision, model.device, runs_transformer=tunes_transformer)
        self._optimizer: LBFGS | Optimizer
        if self.settings.optimizer.name == "lbfgs":
            self._optimizer = LBFGS(model, self._report_progress)
            self._batches_per_step = batches
        else:
            most_steps = steps * self._timetable.most_epochs
            self._optimizer = Optimizer(model, self.settings, most_steps, len(train) / steps, self._dtype)
            self._batches_per_step = loop.accumulate
        self._loss_function = processes.loss_function(model)

        self._shuffle = Random(self.settings.seed)
        self._position = _Position()
        self._best_weights: dict[str, Tensor] = {}
        if not processes.is_main_process:  # Its own dropout.
            torch.manual_seed(self.settings.seed + processes.rank)
        if saved:
            self._restore(saved)
        self._clock = time.perf_counter()

    @property
    def _last_epoch(self) -> int:
        return self._timetable.last_epoch(self._position.log)

    def fit(self, callbacks: Sequence[Callback] = ()) -> list[Epoch]:
        """Train, leave the model with the epoch that is best on dev, or else the last, and return the log."""
        while self._position.epochs < (planned := self._last_epoch):
            with explain_out_of_memory(self._model.device, OUT_OF_MEMORY):
                self._train_epoch()
            loss = self._end_epoch()
            epochs = self._position.epochs
            is_scored = epochs % self._timetable.period == 0 or epochs == self._last_epoch
            if is_scored:
                self._log_epoch(loss)
            self._save(self._shuffle.getstate())
            for callback in (self._listener.epoch, *callbacks) if is_scored else ():
                callback(self._position.log[-1])
            if self._last_epoch < planned:
                self._listener.note(f"Dev has stopped improving, so the run ends after epoch {self._last_epoch}.")
        return self._keep_best()

    def finish(self) -> list[Epoch]:
        """As `fit`, with no further training. It refuses to trade the checkpoint for a model that finds nothing."""
        log = self._position.log
        if not log:
            raise nothing_to_finish()
        if all(epoch.dev and not epoch.dev.correct for epoch in log):
            raise nothing_to_finish("has found a mention of dev")
        return self._keep_best()

    def _keep_best(self) -> list[Epoch]:
        self._model.load_state_dict(self._best_weights, strict=False)
        return self._position.log

    def _train_epoch(self) -> None:
        """Take the steps that are left of this epoch."""
        shuffle_state = self._shuffle.getstate()
        position = self._position
        batches = self._plan_batches(self._shuffle)
        size = self._batches_per_step
        steps = [batches[first : first + size] for first in range(0, len(batches), size)]
        steps_left = steps[position.steps :]
        loss = zero_total(self._model.device)
        # In a cycle, since L-BFGS goes through its one step's batches many times.
        upcoming = cycle(chain.from_iterable(steps_left))
        with closing(prefetch(self._build, upcoming, allows_threads(self._model.device))) as built:
            for step in steps_left:
                # The optimiser calls each of these in turn, and each takes the next batch that has been built.
                losses = [partial(self._loss, built, ends_step=batch is step[-1]) for batch in step]
                with kernels(self._dtype, self._model.device):
                    loss += self._optimizer.train_step(losses)
                position.steps += 1
                self._report_progress(position.steps / len(steps))
                if self._checkpoint and position.steps < len(steps) and self._checkpoint.is_due():
                    self._flush_loss(loss)
                    self._save(shuffle_state)
        self._flush_loss(loss)

    def _end_epoch(self) -> float:
        """Move on to the next, and return this one's mean loss."""
        position = self._position
        if not math.isfinite(position.loss):
            remedy = "Lower learning_rate, or set precision=fp32."
            raise InputError(f"epoch {position.epochs + 1}", "training has diverged: the loss is not finite", remedy)
        self._position = _Position(position.log, position.epochs + 1, seconds=position.seconds)
        return position.loss / len(self._train)

    def _log_epoch(self, loss: float) -> None:
        """Score the epoch that has just ended, and keep its weights if it is the best."""
        log = self._position.log
        number = self._position.epochs
        best_f1 = max((epoch.dev.f1 for epoch in log if epoch.dev), default=-1.0)
        with self._optimizer.averaged():
            counts = self._score() if self._dev else None
            is_best = counts is None or counts.f1 >= best_f1  # A tie goes to the epoch that has trained for longer.
            if is_best:
                self._best_weights = {
                    name: weight.detach().to("cpu", copy=True)
                    for name, weight in self._model.named_parameters()
                    if weight.requires_grad
                }
        self._optimizer.end_epoch(counts)
        planned = self._last_epoch
        epoch = Epoch(number, loss, counts, is_best, self._position.seconds + self._lap())
        self._position = _Position([*log, epoch], number)
        if self._last_epoch < planned:
            self._optimizer.cool_down((self._last_epoch - number) * self._steps_an_epoch)
            self._report_progress(0.0)

    def _build(self, batch: list[int]) -> tuple[Batch, int]:
        """This process's share of a batch, on its device, and the weight of its loss."""
        examples = self._training_set.batch(batch, epoch=self._position.epochs)
        share, weight = self._processes.share([*examples, *self._replayed(batch)])
        return training_batch(self._model, self._preprocessor, share, self._unknown), weight

    def _replayed(self, batch: list[int]) -> list[Example]:
        """As many as the batch has, and hardly longer. A resumed run draws the same."""
        if not self._replay:
            return []
        longest = max(_length(self._train[index]) for index in batch)
        fitting = max(bisect_right(self._replay, longest, key=_length), math.ceil(len(self._replay) / 2))
        random = Random(f"{self.settings.seed} {self._position.epochs} {batch}")
        return random.choices(self._replay[:fitting], k=max(len(batch), _FEWEST_REPLAYED))

    def _loss(self, built: Iterator[tuple[Batch, int]], ends_step: bool) -> Tensor:
        """The loss of the next batch."""
        batch, weight = next(built)
        with autocast(self._dtype, self._model.device):
            return weight * self._loss_function(batch, ends_step)

    def _score(self) -> Counts:
        predictor = Predictor(self._preprocessor, TorchBackend(self._model), Decoding.of(self.settings))
        shards = self._processes.all_gather(astuple(count(predictor, self._processes.shard(self._dev))))
        return sum((Counts(*shard) for shard in shards), Counts())

    def _report_progress(self, share: float) -> None:
        self._listener.progress(self._position.epochs + 1, self._last_epoch, share)

    def _lap(self) -> float:
        """The seconds since the last call."""
        before = self._clock
        self._clock = time.perf_counter()
        return self._clock - before

    def _flush_loss(self, loss: Tensor) -> None:
        """Move the loss so far from the device into the position."""
        self._position.loss += sum(self._processes.all_gather(loss.item())) / self._processes.size
        self._position.seconds += self._lap()
        loss.zero_()

    def _encoder_digest(self) -> str | None:
        """Of the transformer as it was loaded. A name on the hub may come to stand for other weights."""
        pieces = self._preprocessor.pieces
        return encoder_digest(pieces, transformers_of(self._model)[0]) if pieces and self._checkpoint else None

    def _frozen_weights(self) -> dict[str, Tensor]:
        """A checkpoint leaves these out, since a frozen transformer is many times the size of the rest."""
        return {name: weight for name, weight in self._model.named_parameters() if not weight.requires_grad}

    def _save(self, shuffle_state: Any) -> None:
        """`shuffle_state` is that from which the unfinished epoch's batches are drawn."""
        if not self._checkpoint:
            return
        frozen = self._frozen_weights()
        state = {
            "position": msgspec.to_builtins(self._position),
            "weights": {name: value for name, value in self._model.state_dict().items() if name not in frozen},
            "best_weights": self._best_weights,
            "optimizer": self._optimizer.state_dict(),
            "batch_factor": self._batch_factor,
            "encoder": self._encoder,
            "shuffle": shuffle_state,
            "random": self._processes.all_gather(random_state(self._model.device)),
        }
        self._checkpoint.save(state)

    def _saved_state(self) -> dict[str, Any] | None:
        if not self._checkpoint or not (state := self._checkpoint.load()):
            return None
        if state["encoder"] != self._encoder:
            name = self._model.settings.encoder
            self._checkpoint.reject(f"the weights or the tokeniser of {name} have changed since the run was stopped")
            return None
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        self._position = msgspec.convert(state["position"], _Position)
        self._model.load_state_dict(self._frozen_weights() | state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        self._shuffle.setstate(state["shuffle"])
        set_random_state(state["random"][self._processes.rank], self._model.device)
        self._best_weights = state["best_weights"]
        more = f" and {plural(self._position.steps, 'step')}" if self._position.steps else ""
        self._listener.note(f"Resuming after {plural(self._position.epochs, 'epoch')}{more}.")


def nothing_to_finish(lack: str = "has been scored") -> InputError:
    cause = f"no epoch of this run {lack} yet, so there is no model to keep"
    return InputError("--finish", cause, "Leave it out to train, with the same data and settings as before.")


def _length(example: Example) -> int:
    return len(example.words)
