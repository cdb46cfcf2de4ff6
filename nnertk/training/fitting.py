"""From sentences and settings to a trained model: build or extend it, train it, and tune its decoding on dev."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

from nnertk.config.settings import Settings
from nnertk.data import Example, Record
from nnertk.inference.uncertain import Uncertain
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models.base import Model
from nnertk.nn.devices import explain_out_of_memory
from nnertk.nn.transformer import transformers_of
from nnertk.training.checkpoints import Checkpoints
from nnertk.training.distributed import Processes
from nnertk.training.earlier import extend, load_earlier
from nnertk.training.embed import embed
from nnertk.training.log import Callback, Epoch, Listener
from nnertk.training.loop import OUT_OF_MEMORY, Trainer
from nnertk.training.partial import unknown_spans
from nnertk.training.prepare import prepare
from nnertk.training.pretraining import start_from
from nnertk.training.rehearsal import rehearsed
from nnertk.training.teaching import mixed, student_settings
from nnertk.training.tuning import tune_penalty, tune_pruning


class Fitted(NamedTuple):
    model: Model
    preprocessor: Preprocessor
    log: list[Epoch]


@dataclass
class Fitter:
    """What is the same for each model that one run fits."""

    train: Sequence[Record]
    dev: Sequence[Record]
    init: Path | None
    device: torch.device
    checkpoints: Checkpoints | None
    processes: Processes
    listener: Listener
    language_model: Path | None = None

    def fit(self, settings: Settings, taught: Sequence[Record] = (), callbacks: Sequence[Callback] = ()) -> Fitted:
        """`taught` are further sentences, which a teacher has labelled."""
        with explain_out_of_memory(self.device, OUT_OF_MEMORY):
            model, preprocessor, gold = self._prepare(settings, taught)
        sentences = mixed(gold, taught)
        if taught:
            model.settings = student_settings(model.settings, len(gold) / len(sentences))
        dev, examples = [*preprocessor.examples(self.dev)], [*preprocessor.examples(sentences)]
        if model.settings.transformer.frozen:
            self._embed(model, preprocessor, [*examples, *dev])
        annotated = [*preprocessor.examples(gold)] if taught else examples
        unknown = unknown_spans(annotated, dev, preprocessor.types, model.settings, self.listener)
        trainer = Trainer(model, preprocessor, examples, self.listener, self.checkpoints, self.processes, unknown)
        log = trainer.fit(dev, callbacks)
        if self.processes.is_main_process:
            is_tuned = "auto" in (model.settings.segmental.prune_margin, model.settings.mention_penalty)
            if dev and is_tuned and model.settings.uses("prune_margin"):  # Tuning decodes dev several times.
                self._embed(model, preprocessor, dev)
            tune_penalty(model, preprocessor, dev, self.listener)
            tune_pruning(model, preprocessor, dev, self.listener)
        return Fitted(model, preprocessor, log)

    def _prepare(self, settings: Settings, taught: Sequence[Record]) -> tuple[Model, Preprocessor, Sequence[Record]]:
        """The model on its device, and the annotated sentences that it learns from."""
        if not self.init:
            model, preprocessor = prepare(self.train, self.dev, settings, self.listener, taught)
            if self.language_model:
                start_from(model, self.language_model)
            return model.to(self.device), preprocessor, self.train
        old, before = load_earlier(self.init)
        teacher = Uncertain.of(old.to(self.device), before)
        gold = rehearsed(self.train, teacher, old.learns_from_probabilities, self.listener)
        model, preprocessor = extend(old.cpu(), before, self.train, settings, self.listener, taught)
        return model.to(self.device), preprocessor, gold

    def _embed(self, model: Model, preprocessor: Preprocessor, examples: Sequence[Example]) -> None:
        """Run the model's transformer once, if it has just one. Its weights must not change after this."""
        if preprocessor.pieces and not preprocessor.cache and len(transformers := transformers_of(model)) == 1:
            progress = partial(self.listener.preparing, "embedding")
            preprocessor.cache = embed(examples, preprocessor.pieces, transformers[0], model.settings, progress)
