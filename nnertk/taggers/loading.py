"""What kind of tagger a path names, and loading those that are not nnertk's own. Each is imported when it is used."""

from enum import Enum, auto
from pathlib import Path
from typing import Any

from nnertk.errors import InputError
from nnertk.storage.description import DESCRIPTION_FILE, GRAPH_FILE, WEIGHTS_FILE
from nnertk.storage.hub import CLASSIFIER_CONFIG
from nnertk.storage.info import read_info
from nnertk.taggers.base import Profile, Tagger


class Kind(Enum):
    MODEL = auto()
    CLASSIFIER = auto()
    LLM = auto()
    GUESSES = auto()

    @classmethod
    def of(cls, path: Path) -> "Kind":
        """A path that does not exist, or that has only parts of a model, is taken for one. Loading it says why not."""
        if any((path / name).is_file() for name in (DESCRIPTION_FILE, WEIGHTS_FILE, GRAPH_FILE)):
            return cls.MODEL
        if (path / CLASSIFIER_CONFIG).is_file():
            return cls.CLASSIFIER
        if path.suffix.lower() == ".toml" and not path.is_dir():
            return cls.LLM
        return cls.GUESSES if path.exists() else cls.MODEL


def is_outside_tagger(path: Path) -> bool:
    """Whether it names a classifier or an LLM. Anything else that is to tag text must be an nnertk model."""
    kind = Kind.of(path)
    if kind is Kind.GUESSES and not path.is_dir():
        cause = "this is not a model folder, and a file of guesses can only be a --teacher"
        remedy = "Name a model's folder, hf://owner/name, or an LLM's TOML file. A term list is for `nnertk match`."
        raise InputError(path, cause, remedy)
    return kind in (Kind.CLASSIFIER, Kind.LLM)


def outside_profile(path: Path) -> Profile:
    if Kind.of(path) is Kind.LLM:
        from nnertk.taggers.llm import llm_profile

        return llm_profile(path)
    from nnertk.taggers.classifier_folder import classifier_profile

    return classifier_profile(path)


def load_outside_tagger(path: Path, device: str) -> Tagger:
    if Kind.of(path) is Kind.LLM:
        from nnertk.taggers.llm import LlmTagger

        return LlmTagger(path)
    from nnertk.taggers.classifier import ClassifierTagger

    return ClassifierTagger(path, device)


def outside_files(path: Path) -> list[Path]:
    """Those that the tagger is made of, which no output may replace."""
    if Kind.of(path) is Kind.LLM:
        from nnertk.taggers.llm_file import read_llm_file

        return read_llm_file(path).files
    from nnertk.taggers.classifier_folder import classifier_files

    return classifier_files(path)


def tagger_info(path: Path) -> dict[str, Any]:
    """What the server says of a tagger of any kind."""
    if not is_outside_tagger(path):
        return read_info(path)
    profile = outside_profile(path)
    return {"id": profile.fingerprint, "types": list(profile.types), "name": profile.name, "kind": profile.kind}
