"""From sentences and settings to a trained model: build or extend it, train it, and tune its decoding on dev."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

from nnertk.config.settings import Settings
from nnertk.data import Example, Record
from nnertk.decoding.rule import Decoding
from nnertk.inference.predictor import Predictor
from nnertk.inference.torch_backend import TorchBackend
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models.base import Model
from nnertk.nn.devices import explain_out_of_memory
from nnertk.nn.transformer import transformers_of
from nnertk.training.checkpoints import Checkpoints
from nnertk.training.distributed import Processes
from nnertk.training.embed import embed
from nnertk.training.fine_tuning import FineTuning
from nnertk.training.length_cap import report_hidden_mentions, with_length_cap
from nnertk.training.log import Callback, Epoch, Listener
from nnertk.training.loop import OUT_OF_MEMORY, Trainer
from nnertk.training.partial import refuse_partial, unknown_spans
from nnertk.training.prepare import prepare
from nnertk.training.pretraining import start_from
from nnertk.training.replay import Replay
from nnertk.training.teaching import mixed, student_settings
from nnertk.training.tuning import tune_penalty, tune_pruning
from nnertk.training.warm_start import extend, load_earlier


class Fitted(NamedTuple):
    model: Model
    preprocessor: Preprocessor
    settings: Settings
    """With all that was chosen on the way: the learning rates, the length cap, the penalty and the pruning margin."""
    log: list[Epoch]

    def predictor(self, decoding: Decoding | None = None) -> Predictor:
        return Predictor(self.preprocessor, TorchBackend(self.model), decoding or Decoding.of(self.settings))


class _Start(NamedTuple):
    model: Model
    preprocessor: Preprocessor
    gold: Sequence[Record]
    replay: Sequence[Record] = ()
    """Sentences that are mixed into every batch, to keep an earlier model's types."""


@dataclass
class Fitter:
    """What is the same for each model that one run fits."""

    train: Sequence[Record]
    dev: Sequence[Record]
    fine_tuning: FineTuning | None
    device: torch.device
    checkpoints: Checkpoints | None
    processes: Processes
    listener: Listener
    language_model: Path | None = None

    def fit(self, settings: Settings, taught: Sequence[Record] = (), callbacks: Sequence[Callback] = ()) -> Fitted:
        """`taught` are further sentences, which a teacher has labelled."""
        base = self.fine_tuning.base if self.fine_tuning else None
        settings = with_length_cap(settings, self.train, self.dev, taught, base)
        if taught:
            settings = student_settings(settings, len(self.train), len(taught))
        with explain_out_of_memory(self.device, OUT_OF_MEMORY):
            model, preprocessor, gold, replay = self._start(settings, taught)
        report_hidden_mentions(settings, self.dev, self.listener)
        examples = list(preprocessor.examples(mixed(gold, taught)))
        replayed = list(preprocessor.examples(replay))
        dev = list(preprocessor.examples(self.dev))
        if model.settings.transformer.frozen or (self.fine_tuning and self.fine_tuning.freezes_base):
            self._embed(model, preprocessor, [*examples, *replayed, *dev])
        annotated = list(preprocessor.examples(gold)) if taught else examples
        unknown = unknown_spans([*annotated, *replayed], dev, preprocessor.types, model.settings, self.listener)
        trainer = Trainer(
            model, preprocessor, examples, self.listener, self.checkpoints, self.processes, unknown, replayed
        )
        chooses_epoch = not self.fine_tuning or self.fine_tuning.can_be_judged_on(self.dev)
        fitted = Fitted(model, preprocessor, trainer.settings, trainer.fit(dev if chooses_epoch else (), callbacks))
        return self._tuned(fitted, dev) if self.processes.is_main_process else fitted

    def _start(self, settings: Settings, taught: Sequence[Record]) -> _Start:
        """The model on its device, and the sentences that it learns from."""
        if not self.fine_tuning:
            model, preprocessor = prepare(self.train, self.dev, settings, self.listener, taught)
            if self.language_model:
                start_from(model, self.language_model)
            return _Start(model.to(self.device), preprocessor, self.train)
        base, base_preprocessor = load_earlier(self.fine_tuning.folder)
        replay = Replay(base.to(self.device), base_preprocessor, self.fine_tuning.new_types)
        gold = replay.complete(self.train)
        refuse_partial(gold, settings)
        invented = []
        if self.fine_tuning.needs_invented_text and not taught:
            invented = replay.invent(settings.seed, self.fine_tuning.words_of_new_types)
        freezes = self.fine_tuning.freezes_base
        model, preprocessor = extend(
            base.cpu(), base_preprocessor, self.train, settings, self.listener, taught, freezes
        )
        return _Start(model.to(self.device), preprocessor, gold, invented)

    def _tuned(self, fitted: Fitted, dev: Sequence[Example]) -> Fitted:
        settings = fitted.settings
        is_tuned = "auto" in (settings.segmental.prune_margin, settings.mention_penalty)
        if dev and is_tuned and settings.uses("prune_margin"):  # Tuning decodes dev several times.
            self._embed(fitted.model, fitted.preprocessor, dev)
        start = self.fine_tuning.base.decoding.mention_penalty if self.fine_tuning else 0.0
        settings = tune_penalty(fitted.predictor(), settings, dev, self.listener, start)
        settings = tune_pruning(fitted.predictor(), settings, dev, self.listener)
        return fitted._replace(settings=settings)

    def _embed(self, model: Model, preprocessor: Preprocessor, examples: Sequence[Example]) -> None:
        """Run the model's transformer once, if it has just one. Its weights must not change after this."""
        if preprocessor.pieces and not preprocessor.cache and len(transformers := transformers_of(model)) == 1:
            progress = partial(self.listener.preparing, "embedding")
            preprocessor.cache = embed(examples, preprocessor.pieces, transformers[0], model.settings, progress)
