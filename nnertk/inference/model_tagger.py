"""An nnertk model as a `Tagger`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec.structs import replace as replace_rule

from nnertk.data import Record
from nnertk.data.supervision import Probabilities
from nnertk.decoding.calibration import LARGEST_LOG_ODDS, Calibration
from nnertk.decoding.rule import Decoding
from nnertk.inference.predictor import Predictor
from nnertk.inference.recognizer import Recognizer
from nnertk.storage.description import read_description
from nnertk.taggers.base import LEAST_PROBABILITY

_KNOTS = [-LARGEST_LOG_ODDS, 0.0, LARGEST_LOG_ODDS]
_ALL_LIKELY = [0.0, 1.0, LARGEST_LOG_ODDS]
"""The curve of a type that has no threshold: whatever the model finds is likelier than not."""


@dataclass
class ModelTagger:
    predictor: Predictor
    can_nest: bool = True

    @classmethod
    def load(cls, folder: Path, device: str) -> "ModelTagger":
        return cls.of(load_predictor(folder, device))

    @classmethod
    def of(cls, predictor: Predictor) -> "ModelTagger":
        """A tagger that would mark what the predictor does."""
        decoding = centred(predictor.decoding, predictor.preprocessor.types)
        # A cache has the vectors of the training sentences alone.
        preprocessor = replace(predictor.preprocessor, cache=None)
        return cls(Predictor(preprocessor, predictor.backend, decoding), predictor.backend.can_nest)

    @property
    def types(self) -> Sequence[str]:
        return self.predictor.types

    def announce(self, sentences: Iterable[Record]) -> None:
        """Nothing leaves the machine."""

    def tag(self, sentences: Sequence[Record]) -> Iterator[Probabilities]:
        for record in self.predictor.predict(sentences):
            yield {entity.mention: entity.score or 0.0 for entity in record.entities or ()}


def load_predictor(folder: Path, device: str) -> Predictor:
    """On the device, unless the model is exported and so runs on the CPU."""
    return Recognizer.load(folder, device="cpu" if read_description(folder).export else device).predictor


def centred(decoding: Decoding, types: Sequence[str]) -> Decoding:
    """The rule with each type's log odds shifted so that its line is at 0. A perfect student then finds the same."""
    curves = {}
    for type_ in types:
        line = min(decoding.least_log_odds(type_), LARGEST_LOG_ODDS)
        curves[type_] = _ALL_LIKELY if line <= -LARGEST_LOG_ODDS else [knot - line for knot in _KNOTS]
    return replace_rule(decoding, calibration=Calibration(_KNOTS, curves)).with_min_score(LEAST_PROBABILITY)
