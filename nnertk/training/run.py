"""One training run, from annotated records to a model folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from nnertk import __version__
from nnertk.config.settings import FEW_SENTENCES, Settings
from nnertk.data import Example, Record
from nnertk.errors import InputError
from nnertk.evaluation.leaks import shared_sentences
from nnertk.inference.predictor import Predictor
from nnertk.inference.torch_backend import TorchBackend
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.io.datasets import Data
from nnertk.io.reading import checksum
from nnertk.io.texts import InputOptions
from nnertk.io.work_folder import locked_work_folder
from nnertk.models.base import Model
from nnertk.nn.devices import explain_out_of_memory, set_up_device
from nnertk.nn.transformer import transformers_of
from nnertk.storage.description import DESCRIPTION_FILE, DataFile, Description, read_description
from nnertk.storage.folder import check_target
from nnertk.storage.weights import save_model
from nnertk.training.advice import small_corpus_advice
from nnertk.training.checkpoints import Checkpoints
from nnertk.training.corpus import Corpus, describe, has_own_tokens, read_corpora
from nnertk.training.distributed import Processes
from nnertk.training.earlier import extend, load_earlier
from nnertk.training.embed import embed
from nnertk.training.log import Callback, Epoch, Listener
from nnertk.training.loop import OUT_OF_MEMORY, Trainer
from nnertk.training.partial import check_partial, unknown_spans
from nnertk.training.prepare import check_inputs, prepare
from nnertk.training.raw import WORK_FILES, RawText
from nnertk.training.rehearsal import rehearsed
from nnertk.training.tensorboard import check_log_folder, tensorboard_log
from nnertk.training.tuning import tune_penalty, tune_pruning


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
    if_small: Settings | None = None
    """The settings for a small corpus, which take the place of `settings` once its size is known."""

    def __post_init__(self) -> None:
        self.processes = Processes.from_environment()
        self.listener = self.listener if self.processes.is_main_process else Listener()

    def run(self, device: torch.device) -> list[Epoch]:
        """Train, and return the log, which is empty if the run had finished. Inputs are checked before any step."""
        is_main_process, note = self.processes.is_main_process, self.listener.note
        set_up_device(device, self.settings.precision)
        if self.processes.size > 1 and (self.raw or self.settings.encoder == "features"):
            flag = "--raw" if self.raw else "--encoder features"
            raise InputError(flag, "it trains in one process only", "Run it without a launcher.")
        if is_main_process:
            check_target(self.output, self.overwrite or self.resume)
        if self.tensorboard:
            check_log_folder(self.tensorboard, self.output)
        if self.init and self.output.resolve().is_relative_to(self.init.resolve()):
            raise InputError(self.output, "this would harm the model that --init starts from", "Choose another -o.")
        corpora = read_corpora(self.train, self.dev, self.listener.warn)
        self._choose_settings(sum(len(corpus.sentences) for part, corpus in corpora.items() if part != "dev"))
        checkpoints = Checkpoints(self.output, self._fingerprint(corpora), self.checkpoint_minutes, self.processes)
        with (
            locked_work_folder(self.output, [checkpoints.path.name, *WORK_FILES]) if is_main_process else nullcontext()
        ):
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
        known = read_description(self.init).types if self.init else []
        check_partial(train, dev, self.settings, known)
        self._describe(corpora, train, {*known, *(mention.type for record in train for mention in record.mentions)})
        data, own_tokens = {part: corpus.summary for part, corpus in corpora.items()}, has_own_tokens(train)
        if self.raw:
            train, data["raw"] = self._learn_from_raw(train, dev, checkpoints, device)
        model, preprocessor, log = self._fit(train, dev, checkpoints, device, callbacks)
        if self.processes.is_main_process:
            check_target(self.output, self.overwrite)  # Something may have been put there in the meantime.
            version = preprocessor.tokenizer_version
            about = Description(preprocessor.types, version, own_tokens, data, model.settings, checkpoints.run_id)
            save_model(model, preprocessor, about, map(Epoch.as_dict, log), self.output)
        return log

    def _learn_from_raw(
        self, train: list[Record], dev: list[Record], checkpoints: Checkpoints, device: torch.device
    ) -> tuple[list[Record], DataFile]:
        """Change the settings to use the raw text. Returns the sentences to learn from, and what was read."""
        raw = RawText(train, self.settings, bool(self.init), checkpoints.path.parent, self.listener)
        if not self.init:
            check_inputs(train, self.settings)
        if not checkpoints.is_own:
            checkpoints.path.unlink(missing_ok=True)
            raw.read(self.raw, self.raw_options)
            checkpoints.save({})
        self.settings = raw.with_word_features()
        if raw.needs_teacher:
            self.listener.note("A first model learns from the labels alone, and then labels raw text.")
            teacher, preprocessor, _ = self._fit(train, dev, checkpoints, device, [])
            labelled = raw.labelled_by(Predictor(replace(preprocessor, cache=None), TorchBackend(teacher)))
            checkpoints.save({})  # Before the labels appear, so that the second model never resumes as the first.
            raw.keep(labelled)
        train, self.settings = raw.for_student(self.settings)
        return train, raw.summary(self.raw)

    def _fit(
        self,
        train: list[Record],
        dev: list[Record],
        checkpoints: Checkpoints,
        device: torch.device,
        callbacks: list[Callback],
    ) -> tuple[Model, Preprocessor, list[Epoch]]:
        with explain_out_of_memory(device, OUT_OF_MEMORY):
            model, preprocessor, labelled = self._prepare(train, dev, device)
        dev_examples, examples = list(preprocessor.examples(dev)), list(preprocessor.examples(labelled))
        if model.settings.transformer.frozen:
            self._embed(model, preprocessor, [*examples, *dev_examples])
        unknown = unknown_spans(examples, dev_examples, preprocessor.types, model.settings, self.listener)
        trainer = Trainer(model, preprocessor, examples, self.listener, checkpoints, self.processes, unknown)
        log = trainer.fit(dev_examples, callbacks)
        if self.processes.is_main_process:
            is_tuned = "auto" in (model.settings.segmental.prune_margin, model.settings.mention_penalty)
            if dev and is_tuned and model.settings.uses("prune_margin"):  # Tuning decodes dev several times.
                self._embed(model, preprocessor, dev_examples)
            tune_penalty(model, preprocessor, dev_examples, self.listener)
            tune_pruning(model, preprocessor, dev_examples, self.listener)
        return model, preprocessor, log

    def _embed(self, model: Model, preprocessor: Preprocessor, examples: Sequence[Example]) -> None:
        """Run the model's transformer once, if it has just one. Its weights must not change after this."""
        if preprocessor.pieces and not preprocessor.cache and len(transformers := transformers_of(model)) == 1:
            progress = partial(self.listener.preparing, "embedding")
            preprocessor.cache = embed(examples, preprocessor.pieces, transformers[0], model.settings, progress)

    def _prepare(
        self, train: list[Record], dev: list[Record], device: torch.device
    ) -> tuple[Model, Preprocessor, Sequence[Record]]:
        """The model on its device, and the sentences that it learns from."""
        if not self.init:
            model, preprocessor = prepare(train, dev, self.settings, self.listener)
            return model.to(device), preprocessor, train
        old, before = load_earlier(self.init)
        labelled = rehearsed(train, Predictor(before, TorchBackend(old.to(device))), self.listener)
        model, preprocessor = extend(old.cpu(), before, train, self.settings, self.listener)
        return model.to(device), preprocessor, labelled

    def _describe(self, corpora: dict[str, Corpus], train: list[Record], types: set[str]) -> None:
        for part, corpus in corpora.items():
            self.listener.note(describe(part, corpus, types))
        if "dev" in corpora:
            for report in shared_sentences({"train": train, "dev": corpora["dev"].sentences}):
                self.listener.note(report)
        if not self.init and (advice := small_corpus_advice(len(train), self.settings, bool(self.raw))):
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
        return (
            {f"the {part} data": corpus.digest for part, corpus in corpora.items()}
            | self.settings.as_dict()
            | files
            | {"the number of processes": self.processes.size, "the version of nnertk": __version__}
        )
