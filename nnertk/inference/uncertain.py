"""A model that also gives the mentions that it would not have marked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace as replace_rule

from nnertk.data import Mention, Record
from nnertk.decoding.calibration import LARGEST_LOG_ODDS, Calibration
from nnertk.decoding.rule import Decoding
from nnertk.inference.predictor import Predictor
from nnertk.inference.recognizer import Recognizer
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.storage.description import read_description

if TYPE_CHECKING:
    from nnertk.models.base import Model

LEAST_PROBABILITY = 0.02
_KNOTS = [-LARGEST_LOG_ODDS, 0.0, LARGEST_LOG_ODDS]
_ALL_LIKELY = [0.0, 1.0, LARGEST_LOG_ODDS]
"""The curve of a type that has no threshold: whatever the model finds is likelier than not."""


class Uncertain(NamedTuple):
    predictor: Predictor
    """Its scores go down to `LEAST_PROBABILITY`, and one half is where the model really draws the line."""

    @classmethod
    def load(cls, folder: Path, device: str) -> "Uncertain":
        predictor = Recognizer.load(folder, device=device_for(folder, device)).predictor
        return cls(replace(predictor, decoding=centred(predictor.decoding, predictor.preprocessor.types)))

    @classmethod
    def of(cls, model: "Model", preprocessor: Preprocessor, decoding: Decoding | None = None) -> "Uncertain":
        """From a model that is in memory."""
        from nnertk.inference.torch_backend import TorchBackend

        decoding = centred(decoding or Decoding.of(model.settings), preprocessor.types)
        return cls(Predictor(replace(preprocessor, cache=None), TorchBackend(model), decoding))

    def probabilities(self, sentences: Sequence[Record]) -> Iterator[dict[Mention, float]]:
        for record in self.predictor.predict(sentences):
            yield {entity.mention: entity.score or 0.0 for entity in record.entities or ()}


def device_for(folder: Path, device: str) -> str:
    return "cpu" if read_description(folder).export else device


def centred(decoding: Decoding, types: Sequence[str]) -> Decoding:
    """The rule with each type's log odds shifted so that its line is at 0. A perfect student then finds the same."""
    curves = {}
    for type_ in types:
        line = min(decoding.least_log_odds(type_), LARGEST_LOG_ODDS)
        curves[type_] = _ALL_LIKELY if line <= -LARGEST_LOG_ODDS else [knot - line for knot in _KNOTS]
    return replace_rule(decoding, calibration=Calibration(_KNOTS, curves)).with_min_score(LEAST_PROBABILITY)
