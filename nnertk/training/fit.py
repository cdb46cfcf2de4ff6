"""The last stages of a plan: build or extend the model, train it, and tune its decoding on dev."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

from nnertk.config.settings import Settings
from nnertk.data import Example, Record
from nnertk.data.supervision import Labelled
from nnertk.data.tokenizer import Tokenizer
from nnertk.decoding.rule import Decoding
from nnertk.errors import InputError
from nnertk.inference.predictor import Predictor
from nnertk.inference.torch_backend import TorchBackend
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models import model_class
from nnertk.models.base import Model
from nnertk.nn.devices import explain_out_of_memory
from nnertk.nn.transformer import transformers_of
from nnertk.storage.weights import load_trained
from nnertk.training.embed import embed
from nnertk.training.engine.checkpoints import Checkpoint
from nnertk.training.engine.distributed import SINGLE_PROCESS, Processes
from nnertk.training.engine.loop import OUT_OF_MEMORY, Trainer
from nnertk.training.engine.training_set import TrainingSet
from nnertk.training.log import Callback, Epoch, Listener
from nnertk.training.plan import Plan, Stage
from nnertk.training.prepare import load_language_model, prepare
from nnertk.training.replay import Replay
from nnertk.training.student import SENTENCES_IN_PLACE_OF_GOLD, hold_out, oversampled, with_student_epochs
from nnertk.training.targets import UnknownSpans
from nnertk.training.tuning import tune_penalty, tune_pruning
from nnertk.training.warm_start import extend


class Materials(NamedTuple):
    """What a model is made from."""

    tokenizer: Tokenizer
    """It has cut all these sentences."""
    gold: Sequence[Labelled]
    dev: Sequence[Labelled] = ()
    taught: Sequence[Labelled] = ()
    """Further sentences, which teachers have labelled."""
    base: Path | None = None
    """The model of `--init`."""
    language_model: Path | None = None
    further_text: Sequence[Record] = ()
    """It decides the vocabulary together with the gold: the sentences that teachers bring, or a sample of raw text."""


class Fitted(NamedTuple):
    model: Model
    preprocessor: Preprocessor
    settings: Settings
    """With all that was chosen on the way: the learning rates, the penalty and the pruning margin."""
    log: list[Epoch]

    def predictor(self, decoding: Decoding | None = None) -> Predictor:
        return Predictor(self.preprocessor, TorchBackend(self.model), decoding or Decoding.of(self.settings))


class _Start(NamedTuple):
    model: Model
    preprocessor: Preprocessor
    gold: Sequence[Labelled]
    replay: Sequence[Labelled] = ()
    """Invented sentences, of which some join every batch."""
    mention_penalty: float = 0.0
    """Where the search for the best one starts."""


def fit(
    plan: Plan,
    materials: Materials,
    device: torch.device,
    listener: Listener,
    checkpoint: Checkpoint | None = None,
    processes: Processes = SINGLE_PROCESS,
    callbacks: Sequence[Callback] = (),
    finish: bool = False,
) -> Fitted:
    """With `finish`, it takes the checkpoint's best epoch and trains no further."""
    held_out: Sequence[Labelled] = ()
    if plan.holds_out_taught:
        taught_sentences, held_out = hold_out(materials.taught, listener)
        materials = materials._replace(taught=taught_sentences)
    if materials.taught:
        materials = materials._replace(gold=oversampled(materials.gold, len(materials.taught)))
        plan = with_student_epochs(plan, materials.gold, len(materials.taught))
    with explain_out_of_memory(device, OUT_OF_MEMORY):
        if materials.base:
            start = _warm_start(plan, materials, device, listener)
        else:
            start = _cold_start(plan, materials, listener)
        model = start.model.to(device)
    preprocessor = replace(start.preprocessor, tokenizer=materials.tokenizer)
    mentions = [
        {mention for mention in labels.likely if not mention.gaps}
        for _, labels in materials.gold or materials.taught[:SENTENCES_IN_PLACE_OF_GOLD]
    ]
    note = model.coverage_note(model.settings, mentions)
    if any(mention.gaps for _, labels in materials.gold for mention in labels.likely):
        note = f"Of the mentions with no gap: {note}"
    listener.note(note)

    gold = preprocessor.labelled_examples(start.gold)
    taught = preprocessor.labelled_examples(materials.taught)
    replay = preprocessor.labelled_examples(start.replay)
    dev = preprocessor.labelled_examples(materials.dev)
    stand_in = preprocessor.labelled_examples(held_out)
    transformers = transformers_of(model)
    is_frozen = bool(transformers) and not any(weight.requires_grad for weight in transformers[0].parameters())
    train = TrainingSet([*gold, *taught], model.settings, is_cached=is_frozen)
    if is_frozen:
        _cache_transformer(model, preprocessor, [*train.every_form(), *replay, *dev, *stand_in], listener)
    unknown = UnknownSpans.if_needed([*gold, *replay], dev, preprocessor.types, model.settings, listener, taught)
    scored = dev if plan.dev_chooses_epoch else stand_in
    trainer = Trainer(model, preprocessor, train, scored, listener, checkpoint, processes, unknown, replay)
    log = trainer.finish() if finish else trainer.fit(callbacks)
    fitted = Fitted(model, preprocessor, trainer.settings, log)
    if not processes.is_main_process:
        return fitted

    if Stage.TUNE in plan.stages:  # Tuning decodes dev several times.
        _cache_transformer(model, preprocessor, dev, listener)
    settings = tune_penalty(fitted.predictor(), fitted.settings, dev, listener, start.mention_penalty)
    settings = tune_pruning(fitted.predictor(), settings, dev or stand_in, listener)
    if model.gap_finder:
        settings = tune_penalty(fitted.predictor(), settings, dev, listener, key="gap_penalty")
    return fitted._replace(settings=settings)


def _cold_start(plan: Plan, materials: Materials, listener: Listener) -> _Start:
    _refuse_partial(materials.gold, plan.settings)
    text = [*_records(materials.gold), *materials.further_text]
    in_text = {tuple(sentence.words) for sentence in materials.further_text}
    taught = [sentence for sentence in _records(materials.taught) if tuple(sentence.words) not in in_text]
    model, preprocessor = prepare(text, _records(materials.dev), plan.settings, listener, taught, plan.types)
    if materials.language_model:
        load_language_model(model, materials.language_model)
    return _Start(model, preprocessor, materials.gold)


def _warm_start(plan: Plan, materials: Materials, device: torch.device, listener: Listener) -> _Start:
    fine_tuning = plan.fine_tuning
    assert materials.base and fine_tuning
    base, base_preprocessor = load_trained(materials.base, device)
    replay = Replay(base, base_preprocessor, fine_tuning.new_types)
    gold = replay.fill_in(materials.gold)
    _refuse_partial(gold, plan.settings)
    listener.note(plan.stages[Stage.TRAIN])
    invented = replay.invent(materials.gold, plan.settings.seed) if fine_tuning.invents_text else []
    model, preprocessor = extend(
        base.cpu(),
        base_preprocessor,
        _records(materials.gold),
        plan.settings,
        listener,
        _records(materials.taught),
        fine_tuning.freezes_base,
    )
    return _Start(model, preprocessor, gold, invented, Decoding.of(base.settings).mention_penalty)


def _refuse_partial(sentences: Sequence[Labelled], settings: Settings) -> None:
    if model_class(settings.model).learns_from_partial:
        return
    for sentence, supervision in sentences:
        if supervision.is_partial:
            cause = f"the record is only partly labelled, and the {settings.model} model cannot learn from that"
            raise InputError(sentence.place, cause, "Use --model segmental.")


def _cache_transformer(
    model: Model, preprocessor: Preprocessor, examples: Sequence[Example], listener: Listener
) -> None:
    """Run the model's transformer once, if it has just one. Its weights must not change after this."""
    transformers = transformers_of(model)
    if preprocessor.pieces and not preprocessor.cache and len(transformers) == 1:
        progress = partial(listener.preparing, "embedding")
        preprocessor.cache = embed(examples, preprocessor.pieces, transformers[0], model.settings, progress)


def _records(sentences: Sequence[Labelled]) -> list[Record]:
    return [sentence for sentence, _ in sentences]
