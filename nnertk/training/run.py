"""One training run, from annotated records to a model folder."""

import hashlib
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from nnertk import __version__
from nnertk.config.settings import Settings
from nnertk.errors import InputError, plural
from nnertk.io.datasets import Data
from nnertk.io.reading import checksum
from nnertk.io.work_folder import locked_work_folder
from nnertk.nn.devices import explain_out_of_memory, set_up_device
from nnertk.storage.description import Description, read_description
from nnertk.storage.folder import check_target
from nnertk.storage.weights import save_model
from nnertk.training.checkpoints import Checkpoints
from nnertk.training.corpus import Corpus, has_own_tokens, read_corpus
from nnertk.training.distributed import Processes
from nnertk.training.log import Epoch, Listener
from nnertk.training.loop import OUT_OF_MEMORY, Trainer
from nnertk.training.prepare import prepare
from nnertk.training.tuning import tune_penalty, tune_pruning


@dataclass
class Training:
    train: Data
    dev: Data | None
    output: Path
    settings: Settings
    overwrite: bool = False
    resume: bool = False
    checkpoint_minutes: float = 10

    def run(self, device: torch.device, listener: Listener) -> list[Epoch]:
        """Train, and return the log, which is empty if the run had finished. Inputs are checked before any step."""
        processes = Processes.from_environment()
        listener = listener if processes.is_main_process else Listener()
        set_up_device(device, self.settings.precision)
        if processes.size > 1 and self.settings.encoder == "features":
            raise InputError("--encoder features", "it trains in one process only", "Run it without a launcher.")
        if processes.is_main_process:
            check_target(self.output, self.overwrite or self.resume)
        parts = {"train": self.train} | ({} if self.dev is None else {"dev": self.dev})
        corpora = {part: read_corpus(data, part, listener.warn) for part, data in parts.items()}
        depends_on = self._depends_on(corpora, processes)
        name = hashlib.sha256(ascii(depends_on).encode()).hexdigest()
        checkpoints = Checkpoints(self.output, depends_on, self.checkpoint_minutes, processes)

        with locked_work_folder(self.output, [checkpoints.path.name]) if processes.is_main_process else nullcontext():
            log = []
            if self.resume and self._has_finished(name):
                listener.note(f"This run has finished already, and its model is in {self.output}.")
                with suppress(InputError):  # It may have been killed before it removed its checkpoint.
                    checkpoints.resume()
            else:
                self._start(checkpoints, listener)
                try:
                    with processes.process_group(device) as own_device:
                        log = self._train(corpora, name, checkpoints, processes, own_device, listener)
                except BaseException:
                    if checkpoints.is_own:
                        listener.note(f"A checkpoint is kept in {checkpoints.path.parent}, for --resume.")
                    raise
            if processes.is_main_process and checkpoints.is_own:
                checkpoints.path.unlink()
        return log

    def _has_finished(self, name: str) -> bool:
        with suppress(InputError):
            return read_description(self.output).run == name
        return False

    def _start(self, checkpoints: Checkpoints, listener: Listener) -> None:
        if self.resume and checkpoints.path.exists():
            checkpoints.resume()
        elif checkpoints.path.exists():
            listener.note("This run will replace an unfinished one's checkpoint. To go on with that, add --resume.")
        if self.resume:
            check_target(self.output, self.overwrite)
        if self.resume and not checkpoints.resumed:
            listener.note("There is no checkpoint to resume, so training starts.")

    def _train(
        self,
        corpora: dict[str, Corpus],
        name: str,
        checkpoints: Checkpoints,
        processes: Processes,
        device: torch.device,
        listener: Listener,
    ) -> list[Epoch]:
        train, dev = corpora["train"].sentences, corpora["dev"].sentences if "dev" in corpora else []
        with explain_out_of_memory(device, OUT_OF_MEMORY):
            model, preprocessor = prepare(train, dev, self.settings, listener)
            model.to(device)
        for part, corpus in corpora.items():
            listener.note(_describe(part, corpus, set(preprocessor.types)))
        dev_examples, examples = list(preprocessor.examples(dev)), list(preprocessor.examples(train))
        log = Trainer(model, preprocessor, examples, listener, checkpoints, processes).fit(dev_examples)
        if processes.is_main_process:
            tune_penalty(model, preprocessor, dev_examples, listener)
            tune_pruning(model, preprocessor, dev_examples, listener)
            check_target(self.output, self.overwrite)  # Something may have been put there in the meantime.
            data = {part: corpus.summary for part, corpus in corpora.items()}
            description = Description(
                types=preprocessor.types, own_tokens=has_own_tokens(train), data=data, settings=model.settings, run=name
            )
            save_model(model, preprocessor, description, map(Epoch.as_dict, log), self.output)
        return log

    def _depends_on(self, corpora: dict[str, Corpus], processes: Processes) -> dict[str, Any]:
        encoder = Path(self.settings.encoder).glob("*.*") if self.settings.has_transformer else []
        return (
            {f"the {part} data": corpus.digest for part, corpus in corpora.items()}
            | self.settings.as_dict()
            | {f"the file of {key}": checksum(path) for key, path in self.settings.files.items()}
            | {"the encoder's folder": [checksum(file) for file in sorted(encoder)]}
            | {"the number of processes": processes.size, "the version of nnertk": __version__}
        )


def _describe(part: str, corpus: Corpus, types: set[str]) -> str:
    note = f"{part}: {plural(corpus.summary.sentences, 'sentence')}, {plural(corpus.summary.mentions, 'mention')}."
    if corpus.duplicates:
        note += f" Merged {plural(corpus.duplicates, 'duplicate')}."
    if unseen := {mention.type for record in corpus.sentences for mention in record.mentions} - types:
        note += f" Training has no {', '.join(sorted(unseen))}, so those mentions will count as missed."
    return note
