"""The folder beside the model in which a run keeps each stage's artefact and checkpoint, so that it can go on."""

import hashlib
import shutil
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

import orjson

from nnertk.io.json import encode_json
from nnertk.io.work_folder import locked_work_folder, refuse_changes, work_folder
from nnertk.io.writing import open_output
from nnertk.training.engine.checkpoints import Checkpoint
from nnertk.training.engine.distributed import Processes
from nnertk.training.log import Listener
from nnertk.training.plan import Stage

_FINGERPRINT = "nnertk.run"
_ARTEFACTS = {
    Stage.READ_RAW: "nnertk.passages",
    Stage.WORD_VECTORS: "nnertk.vectors.bin",
    Stage.CLUSTERS: "nnertk.paths",
    Stage.LANGUAGE_MODEL: "nnertk.language-model",
    Stage.FIRST_MODEL: "nnertk.first-model",
    Stage.DISTIL: "nnertk.labels",
    Stage.MISSED_PHRASES: "nnertk.completed-labels",
}
"""Each appears whole, when its stage is done."""
_CHECKPOINTS = {
    Stage.LANGUAGE_MODEL: "nnertk.language-model-checkpoint",
    Stage.FIRST_MODEL: "nnertk.first-model-checkpoint",
    Stage.DISTIL: "nnertk.some-labels",
    Stage.TRAIN: "nnertk.checkpoint",
}
"""What a long stage has done so far."""
_PROGRESS = (*_ARTEFACTS.values(), *_CHECKPOINTS.values())


class Work:
    """Only the main process writes here."""

    def __init__(self, output: Path, fingerprint: dict[str, Any], processes: Processes, minutes: float) -> None:
        """A checkpoint is due every so many `minutes`."""
        self.folder = work_folder(output)
        self.run_id = hashlib.sha256(ascii(fingerprint).encode()).hexdigest()
        self._output = output
        self._fingerprint = {name: ascii(value) for name, value in fingerprint.items()}
        self._processes = processes
        self._minutes = minutes
        self._must_resume = False
        self._listener = Listener()

    def artefact(self, stage: Stage) -> Path:
        return self.folder / _ARTEFACTS[stage]

    def checkpoint(self, stage: Stage) -> Checkpoint:
        path = self.folder / _CHECKPOINTS[stage]
        return Checkpoint(path, self._minutes, self._processes, self._must_resume, self._listener)

    def locked(self) -> AbstractContextManager[object]:
        """The folder is removed at the end, unless it holds some progress."""
        if not self._processes.is_main_process:
            return nullcontext()
        return locked_work_folder(self._output, _PROGRESS, [_FINGERPRINT])

    def has_progress(self) -> bool:
        return any((self.folder / name).exists() for name in _PROGRESS)

    def check_resumable(self, flag: str) -> None:
        """Refuse another run's work, since the flag insists on this one's."""
        if self.has_progress():
            refuse_changes(self._output, self._saved_fingerprint(), self._fingerprint, flag)

    def begin(self, must_resume: bool, listener: Listener) -> None:
        """Keep what this same run left, with or without `--resume`, since it leads to the same model."""
        self._must_resume = must_resume
        self._listener = listener
        if self._processes.is_main_process and not (self._is_own() and self.has_progress()):
            if self.has_progress():
                listener.note("This run will replace an unfinished one that had other data or settings.")
            elif must_resume:
                listener.note("There is no checkpoint to resume, so training starts.")
            self._remove_progress()
            with open_output(self.folder / _FINGERPRINT) as stream:
                stream.write(encode_json(self._fingerprint))
        self._processes.wait()  # No process may read a checkpoint that is about to go.

    def remove_if_own(self) -> None:
        if self._processes.is_main_process and self._is_own():
            self._remove_progress()

    def _remove_progress(self) -> None:
        shutil.rmtree(self.artefact(Stage.FIRST_MODEL), ignore_errors=True)
        for name in _PROGRESS:
            (self.folder / name).unlink(missing_ok=True)

    def _is_own(self) -> bool:
        return self._saved_fingerprint() == self._fingerprint

    def _saved_fingerprint(self) -> dict[str, str]:
        with suppress(OSError, ValueError):
            return dict(orjson.loads((self.folder / _FINGERPRINT).read_bytes()))
        return {}
