"""The folder of `train --cache`, in which runs share what their slow stages make."""

import hashlib
import shutil
from functools import cached_property
from pathlib import Path

from nnertk import __version__
from nnertk.errors import InputError
from nnertk.io.reading import checksum
from nnertk.io.staging import check_writable, staged
from nnertk.io.work_folder import work_folder
from nnertk.training.plan import Stage
from nnertk.training.request import Inputs
from nnertk.training.work import Work

_KEPT = {
    Stage.WORD_VECTORS: "word vectors",
    Stage.CLUSTERS: "clusters",
    Stage.LANGUAGE_MODEL: "language model",
    Stage.DISTIL: "labels",
}


def check_cache_folder(folder: Path, output: Path) -> None:
    if any(folder.resolve().is_relative_to(taken) for taken in (output.resolve(), work_folder(output))):
        raise InputError(folder, "the cache would lie in the model's folder", "Name a folder beside it.")
    if folder.exists() and not folder.is_dir():
        raise InputError(folder, "this is not a folder", "Give --cache a folder, which need not exist yet.")
    check_writable(folder)


class StageCache:
    """A file's name has a digest of all that it was made from, so a run never takes one that does not fit."""

    def __init__(self, folder: Path | None, inputs: Inputs, work: Work) -> None:
        self._folder = folder
        self._inputs = inputs
        self._work = work

    def fetch(self, stage: Stage) -> str | None:
        """Put the stage's artefact in the work folder, if the cache has it, and say so."""
        entry = self._entry(stage)
        if entry is None or not entry.is_file():
            return None
        _copy(entry, self._work.artefact(stage))
        return f"Taking the {_KEPT[stage]} from {entry}."

    def store(self, stage: Stage) -> None:
        entry = self._entry(stage)
        if entry and not entry.exists():
            _copy(self._work.artefact(stage), entry)

    def _entry(self, stage: Stage) -> Path | None:
        is_self_taught = stage is Stage.DISTIL and not self._inputs.teachers  # That depends on every setting.
        if self._folder is None or stage not in _KEPT or is_self_taught:
            return None
        digest = hashlib.sha256(ascii([self._text, self._recipe(stage)]).encode()).hexdigest()
        return self._folder / f"{_KEPT[stage].replace(' ', '-')}-{digest[:16]}"

    @cached_property
    def _text(self) -> list[object]:
        """What decides the sentences and words that any stage reads. The raw text is read before any stage is kept."""
        inputs = self._inputs
        tokenizer = inputs.tokenizer
        return [
            __version__,
            (tokenizer.version, tokenizer.cuts, tokenizer.retokenizes),
            [file.digest for file in inputs.files.values()],
            [teacher.profile.fingerprint for teacher in inputs.teachers if teacher.sentences],
            checksum(self._work.artefact(Stage.READ_RAW)),
        ]

    def _recipe(self, stage: Stage) -> list[object]:
        """All else that the stage depends on."""
        inputs = self._inputs
        settings = inputs.plan.settings
        match stage:
            case Stage.WORD_VECTORS:
                return [settings.embedding.word_dim, settings.seed]
            case Stage.CLUSTERS:
                return [settings.features.cluster_count]
            case Stage.LANGUAGE_MODEL:
                vectors = settings.files.get("vectors")
                sizes = settings.embedding, settings.language_model_dim, settings.raw.pretrain_words
                return [*sizes, vectors and checksum(vectors), settings.precision, settings.seed]
            case _:
                teachers = [(teacher.kind, teacher.fingerprint) for teacher in inputs.facts.teachers]
                return [teachers, inputs.request.renaming.pairs, inputs.plan.raw_words_to_label]


def _copy(source: Path, target: Path) -> None:
    with staged(target) as draft:
        shutil.copyfile(source, draft)
