"""One training run, from annotated records to a model folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from nnertk import __version__
from nnertk.config.settings import FEW_SENTENCES, Settings
from nnertk.data import Record
from nnertk.errors import InputError
from nnertk.evaluation.leaks import shared_sentences
from nnertk.io.datasets import Data
from nnertk.io.reading import checksum
from nnertk.io.texts import InputOptions
from nnertk.io.work_folder import locked_work_folder
from nnertk.models import model_class
from nnertk.nn.devices import set_up_device
from nnertk.storage.description import DESCRIPTION_FILE, Description, ancestors_of, read_description
from nnertk.storage.folder import check_target, refuse_to_harm_model
from nnertk.storage.lineage import sketch_of
from nnertk.storage.weights import save_model
from nnertk.training.advice import small_corpus_advice
from nnertk.training.checkpoints import Checkpoints
from nnertk.training.corpus import Corpus, describe, has_own_tokens, read_corpora
from nnertk.training.distributed import Processes
from nnertk.training.fine_tuning import FineTuning
from nnertk.training.fitting import Fitted, Fitter
from nnertk.training.log import Callback, Epoch, Listener
from nnertk.training.partial import check_partial
from nnertk.training.soft_labels import with_guesses_as_soft_labels
from nnertk.training.sources import WORK_FILES, Sources, learn_from
from nnertk.training.tensorboard import check_log_folder, tensorboard_log
from nnertk.training.tuning import calibrate, dev_scores


@dataclass
class Training:
    train: Sequence[Data]
    dev: Data | None
    output: Path
    settings: Settings
    listener: Listener
    overwrite: bool = False
    resume: bool = False
    tensorboard: Path | None = None
    callback: Callback | None = None
    checkpoint_minutes: float = 10
    init: Path | None = None
    raw: Sequence[str] = ()
    raw_options: InputOptions = field(default_factory=InputOptions)
    teachers: Sequence[Path] = ()
    if_small: Settings | None = None
    """The settings for a small corpus, which take the place of `settings` once its size is known."""

    def __post_init__(self) -> None:
        self.processes = Processes.from_environment()
        self.listener = self.listener if self.processes.is_main_process else Listener()

    def run(self, device: torch.device) -> list[Epoch]:
        """Train, and return the log, which is empty if the run had finished. Inputs are checked before any step."""
        is_main_process, note = self.processes.is_main_process, self.listener.note
        set_up_device(device, self.settings.precision)
        alone = {
            "--raw": self.raw,
            "--teacher": self.teachers,
            "--encoder features": self.settings.encoder == "features",
        }
        if self.processes.size > 1 and (flags := [flag for flag, is_given in alone.items() if is_given]):
            raise InputError(flags[0], "it trains in one process only", "Run it without a launcher.")
        if is_main_process:
            check_target(self.output, self.overwrite or self.resume)
        if self.tensorboard:
            check_log_folder(self.tensorboard, self.output)
        for model in filter(None, (self.init, *self.teachers)):
            refuse_to_harm_model(
                self.output, model, "that --init starts from" if model is self.init else "that is its --teacher"
            )
            if read_description(model).export and model is self.init:
                raise InputError(
                    model, "an exported model cannot be trained further", "Give the one that it came from."
                )
        corpora = read_corpora(self.train, self.dev, self.listener.warn)
        self._choose_settings(sum(len(corpus.sentences) for part, corpus in corpora.items() if part != "dev"))
        checkpoints = Checkpoints(self.output, self._fingerprint(corpora), self.checkpoint_minutes, self.processes)
        with locked_work_folder(self.output, [checkpoints.path.name], WORK_FILES) if is_main_process else nullcontext():
            log = []
            if self.resume and self._has_finished(checkpoints.run_id):
                note(f"This run has finished already, and its model is in {self.output}.")
                with suppress(InputError):  # It may have been killed before it removed its checkpoint.
                    checkpoints.resume()
            else:
                self._start(checkpoints)
                try:
                    with self.processes.process_group(device) as own_device, self._callbacks() as callbacks:
                        log = self._train(corpora, checkpoints, own_device, callbacks)
                except BaseException:
                    if checkpoints.is_own:
                        note(f"A checkpoint is kept in {checkpoints.path.parent}, for --resume.")
                    raise
            if is_main_process and checkpoints.is_own:
                checkpoints.path.unlink()
        return log

    def _choose_settings(self, sentences: int) -> None:
        if self.if_small and sentences < FEW_SENTENCES:
            if self.if_small.transformer.frozen and not self.settings.transformer.frozen:
                self.listener.note("With so few sentences the transformer stays frozen, unless you set freeze=false.")
            self.settings = self.if_small

    def _has_finished(self, run_id: str) -> bool:
        with suppress(InputError):
            return read_description(self.output).run == run_id
        return False

    def _start(self, checkpoints: Checkpoints) -> None:
        if self.resume:
            if checkpoints.path.exists():
                checkpoints.resume()
            check_target(self.output, self.overwrite)
            if not checkpoints.is_own:
                self.listener.note("There is no checkpoint to resume, so training starts.")
        elif checkpoints.path.exists():
            self.listener.note("This run will replace an unfinished one's checkpoint. To go on with it, add --resume.")

    @contextmanager
    def _callbacks(self) -> Iterator[list[Callback]]:
        """Those that hear of each epoch, in the main process alone."""
        if not self.processes.is_main_process:
            yield []
            return
        with tensorboard_log(self.tensorboard) if self.tensorboard else nullcontext() as board:
            yield [callback for callback in (board, self.callback) if callback is not None]

    def _train(
        self, corpora: dict[str, Corpus], checkpoints: Checkpoints, device: torch.device, callbacks: list[Callback]
    ) -> list[Epoch]:
        train = [sentence for part, corpus in corpora.items() if part != "dev" for sentence in corpus.sentences]
        dev = corpora["dev"].sentences if "dev" in corpora else []
        fine_tuning = FineTuning.of(self.init, train) if self.init else None
        known = fine_tuning.base.types if fine_tuning else []
        check_partial(train, dev, self.settings, known)
        types = {*known, *(mention.type for record in train for mention in record.mentions)}
        self._describe(corpora, train, types)
        if fine_tuning:
            self.listener.note(fine_tuning.describe())
            files = (corpus.sentences for part, corpus in corpora.items() if part != "dev")
            train = [sentence for file in files for sentence in fine_tuning.for_training(file)]
            dev = fine_tuning.for_dev(dev)
        is_soft = model_class(self.settings.model).learns_from_probabilities
        train = [with_guesses_as_soft_labels(sentence, is_soft) for sentence in train]
        fitter = Fitter(train, dev, fine_tuning, device, checkpoints, self.processes, self.listener)
        sources = Sources(self.raw, self.raw_options, self.teachers)
        marked = types.difference(fine_tuning.left_out if fine_tuning else ())
        settings, taught, summaries = learn_from(sources, fitter, checkpoints, self.settings, marked)
        fitted = fitter.fit(settings, taught, callbacks)
        if self.processes.is_main_process:
            parents = [("--init", self.init)] if self.init else []
            description = Description(
                types=fitted.preprocessor.types,
                tokenizer_version=fitted.preprocessor.tokenizer_version,
                own_tokens=has_own_tokens(train),
                data={part: corpus.summary for part, corpus in corpora.items()} | summaries,
                settings=fitted.settings,
                run=checkpoints.run_id,
                left_out=fine_tuning.left_out if fine_tuning else [],
                ancestors=ancestors_of([*parents, *(("--teacher", teacher) for teacher in self.teachers)]),
                sketch=sketch_of(train),
            )
            self._measure(fitted, description, corpora.get("dev"), fine_tuning)
            check_target(self.output, self.overwrite)  # Something may have been put there in the meantime.
            save_model(fitted.model, fitted.preprocessor, description, map(Epoch.as_dict, fitted.log), self.output)
        return fitted.log

    def _measure(
        self, fitted: Fitted, description: Description, dev: Corpus | None, fine_tuning: FineTuning | None
    ) -> None:
        """Give the description its calibration and its dev scores."""
        if dev and fitted.settings.loop.calibrate:
            if description.was_trained_on(dev.summary, dev.sentences):
                self.listener.warn("Scores are not calibrated, since the model has been trained on dev's text.")
            else:
                examples = list(fitted.preprocessor.examples(dev.sentences))
                description.calibration = calibrate(fitted.predictor(), examples, self.listener)
        if fine_tuning:
            own_threshold = fitted.settings.auto_threshold if fitted.settings.threshold_key else None
            description.calibration = fine_tuning.calibration(description.calibration, own_threshold)
        if dev:
            fitted.preprocessor.cache = None  # It is rounded, and has no vectors of raw text cut in other ways.
            description.dev = dev_scores(fitted.predictor(description.decoding), dev, description)

    def _describe(self, corpora: dict[str, Corpus], train: list[Record], types: set[str]) -> None:
        for part, corpus in corpora.items():
            self.listener.note(describe(part, corpus, types))
        if "dev" in corpora:
            for report in shared_sentences({"train": train, "dev": corpora["dev"].sentences}):
                self.listener.note(report)
        if not (self.init or self.teachers) and (
            advice := small_corpus_advice(len(train), self.settings, bool(self.raw))
        ):
            self.listener.note(advice)

    def _fingerprint(self, corpora: dict[str, Corpus]) -> dict[str, Any]:
        """All that the run's result depends on, by the names that a message would use."""
        files: dict[str, Any]
        if self.init:  # It holds whatever it once read from other files.
            files = {"the model of --init": checksum(self.init / DESCRIPTION_FILE)}
        else:
            encoder = Path(self.settings.encoder).glob("*.*") if self.settings.has_transformer else []
            files = {f"the file of {key}": checksum(path) for key, path in self.settings.files.items()}
            files["the encoder's folder"] = [checksum(file) for file in sorted(encoder)]
        if self.raw:
            files["the raw text"] = [ascii(self.raw_options), *(checksum(Path(file)) for file in self.raw)]
        if self.teachers:
            files["the teachers"] = [checksum(teacher / DESCRIPTION_FILE) for teacher in self.teachers]
        return (
            {f"the {part} data": corpus.digest for part, corpus in corpora.items()}
            | self.settings.as_dict()
            | files
            | {"the number of processes": self.processes.size, "the version of nnertk": __version__}
        )
