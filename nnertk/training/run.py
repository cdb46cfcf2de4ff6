"""Carrying out a plan, from labelled records to a model folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import torch

from nnertk.decoding.rule import Decoding
from nnertk.errors import InputError
from nnertk.nn.devices import check_precision
from nnertk.storage.description import Description, ancestors_of, read_description
from nnertk.storage.folder import check_target, source_model
from nnertk.storage.lineage import sketch_of
from nnertk.storage.weights import save_model
from nnertk.training.corpus import has_own_tokens
from nnertk.training.engine.distributed import Processes
from nnertk.training.engine.loop import nothing_to_finish
from nnertk.training.fit import Fitted, fit
from nnertk.training.log import Callback, Epoch, Listener
from nnertk.training.plan import Stage
from nnertk.training.request import Inputs, Request
from nnertk.training.stage_cache import StageCache, check_cache_folder
from nnertk.training.stages import distillation, language_model, phrases, raw_text, self_training, word_features
from nnertk.training.stages.context import Context
from nnertk.training.teachers import Guesses
from nnertk.training.tensorboard import check_log_folder, tensorboard_log
from nnertk.training.tuning import calibrate, dev_scores
from nnertk.training.work import Work

_PREPARATIONS = {
    Stage.READ_RAW: raw_text.read,
    Stage.WORD_VECTORS: word_features.learn_vectors,
    Stage.CLUSTERS: word_features.learn_clusters,
    Stage.LANGUAGE_MODEL: language_model.pretrain,
    Stage.FIRST_MODEL: self_training.train_first_model,
    Stage.DISTIL: distillation.label,
    Stage.MISSED_PHRASES: phrases.add_missed,
}
"""Each writes its stage's artefact. A resumed run skips those whose artefacts are there."""


@dataclass
class Training:
    request: Request
    output: Path
    listener: Listener
    overwrite: bool = False
    resume: bool = False
    tensorboard: Path | None = None
    callback: Callback | None = None
    checkpoint_minutes: float = 10
    finish: bool = False
    """Whether to make a model of a stopped run's best epoch so far."""
    cache: Path | None = None

    def __post_init__(self) -> None:
        self.resume |= self.finish
        self._processes = Processes.from_environment()
        if not self._processes.is_main_process:
            self.listener = Listener()

    def start(self, device: torch.device) -> list[Epoch]:
        """Train, and return the log, which is empty if the run had finished. Inputs are checked before any step."""
        self._check_outputs()
        inputs = Inputs.read(self.request, self.listener)
        self._check_processes(inputs)
        check_precision(device, inputs.plan.settings.precision)
        work = Work(self.output, inputs.fingerprint(self._processes.size), self._processes, self.checkpoint_minutes)
        with work.locked():
            if self.resume and self._has_finished(work.run_id):
                self.listener.note(f"This run has finished already, and its model is in {self.output}.")
                work.remove_if_own()  # It may have been killed before it tidied up.
                return []
            if self.resume:
                work.check_resumable("--finish" if self.finish else "--resume")
            if self.finish and not work.checkpoint(Stage.TRAIN).path.exists():
                raise nothing_to_finish()
            if self._processes.is_main_process:
                check_target(self.output, self.overwrite)
            try:
                with self._processes.process_group(device) as process_device:
                    work.begin(self.resume, self.listener)
                    log = self._carry_out(inputs, work, process_device)
            except BaseException:
                if work.has_progress():
                    self.listener.note(f"The work so far is kept in {work.folder}, and the same command goes on.")
                if work.checkpoint(Stage.TRAIN).path.exists() and not self.finish:
                    self.listener.note("To make a model of the best epoch so far, repeat the command with --finish.")
                raise
            work.remove_if_own()
        return log

    def _check_outputs(self) -> None:
        teachers = [source.path if isinstance(source, Guesses) else source for source in self.request.teachers]
        sources = [source_model(teacher, "that is its --teacher") for teacher in teachers]
        if self.request.init:
            sources.append(source_model(self.request.init, "that --init starts from"))
        if self._processes.is_main_process:
            check_target(self.output, self.overwrite or self.resume, sources)
        if self.tensorboard:
            check_log_folder(self.tensorboard, self.output)
        if self.cache:
            check_cache_folder(self.cache, self.output)

    def _check_processes(self, inputs: Inputs) -> None:
        needs_one_process = {
            "--raw": bool(self.request.raw),
            "--teacher": bool(self.request.teachers),
            "--encoder features": inputs.plan.settings.encoder == "features",
        }
        for flag, is_given in needs_one_process.items():
            if is_given and self._processes.size > 1:
                raise InputError(flag, "it trains in one process only", "Run it without a launcher.")

    def _has_finished(self, run_id: str) -> bool:
        with suppress(InputError):
            return read_description(self.output).run == run_id
        return False

    def _carry_out(self, inputs: Inputs, work: Work, device: torch.device) -> list[Epoch]:
        plan = inputs.plan
        inputs.report(self.listener)
        for line in plan.teaching:
            self.listener.note(line)
        gold = inputs.training_sentences()
        context = Context(
            self.request,
            plan,
            inputs.tokenizer,
            gold,
            inputs.dev_sentences(),
            work,
            device,
            self.listener,
            inputs.teachers,
        )
        context.check_inputs()
        with self._callbacks() as callbacks:
            if self._processes.is_main_process:
                self._prepare(context, StageCache(self.cache, inputs, work))
            self._processes.wait()
            materials = context.materials(distillation.taught_sentences(context) if Stage.DISTIL in plan.stages else ())
            checkpoint = work.checkpoint(Stage.TRAIN)
            plan = plan._replace(settings=context.settings)
            fitted = fit(plan, materials, device, self.listener, checkpoint, self._processes, callbacks, self.finish)
        if self._processes.is_main_process:
            description = self._describe(inputs, context, fitted)
            self._measure(inputs, fitted, description)
            check_target(self.output, self.overwrite)  # Something may have been put there in the meantime.
            save_model(fitted.model, fitted.preprocessor, description, map(Epoch.as_dict, fitted.log), self.output)
        return fitted.log

    def _prepare(self, context: Context, cache: StageCache) -> None:
        for stage in filter(_PREPARATIONS.__contains__, context.plan.stages):
            if not context.work.artefact(stage).exists():
                if taken := cache.fetch(stage):
                    self.listener.note(taken)
                else:
                    _PREPARATIONS[stage](context)
            cache.store(stage)

    @contextmanager
    def _callbacks(self) -> Iterator[list[Callback]]:
        """Those that hear of each epoch, in the main process alone."""
        callbacks = [self.callback] if self.callback else []
        if not self._processes.is_main_process:
            yield []
        elif self.tensorboard:
            with tensorboard_log(self.tensorboard) as add_epoch:
                yield [add_epoch, *callbacks]
        else:
            yield callbacks

    def _describe(self, inputs: Inputs, context: Context, fitted: Fitted) -> Description:
        data = {part: file.summary for part, file in inputs.files.items()}
        if self.request.raw:
            data["raw"] = raw_text.summary(context)
        ancestors = ancestors_of([("--init", self.request.init)] if self.request.init else [])
        for teacher in inputs.teachers:
            listed = {ancestor.id for ancestor in ancestors}
            ancestors += [ancestor for ancestor in teacher.ancestors if ancestor.id not in listed]
        return Description(
            types=fitted.preprocessor.types,
            tokenizer_version=inputs.tokenizer.version,
            cuts=inputs.tokenizer.cuts,
            own_tokens=inputs.tokenizer.retokenizes or has_own_tokens(context.sentences),
            data=data,
            settings=fitted.settings,
            run=context.work.run_id,
            left_out=inputs.plan.left_out,
            ancestors=ancestors,
            sketch=sketch_of(inputs.source_sentences),
        )

    def _measure(self, inputs: Inputs, fitted: Fitted, description: Description) -> None:
        """Give the description its calibration and its dev scores."""
        dev = inputs.dev_file
        if dev and Stage.CALIBRATE in inputs.plan.stages:
            if description.was_trained_on(dev.summary, dev.sentences):
                self.listener.warn("Probabilities are not calibrated, since the model has been trained on dev's text.")
            else:
                examples = fitted.preprocessor.labelled_examples(inputs.labelled["dev"])
                description.calibration = calibrate(fitted.predictor(), examples, self.listener)
        base = inputs.facts.base
        fine_tuning = inputs.plan.fine_tuning
        if base and base.calibration and fine_tuning and fine_tuning.freezes_base:
            # The frozen types keep their scores and thresholds.
            threshold = Decoding.of(fitted.settings.with_auto_threshold()).threshold
            fitted_curves = description.calibration
            description.calibration = base.calibration.with_types(fine_tuning.new_types, fitted_curves, threshold)
        if dev:
            fitted.preprocessor.cache = None  # It is rounded, and `predict` will not have it.
            description.dev = dev_scores(fitted.predictor(description.decoding), dev, description)
