"""A model that also gives the mentions that it would not have marked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nnertk.config.settings import Settings
from nnertk.data import Mention, Record
from nnertk.inference.predictor import Predictor
from nnertk.inference.recognizer import Recognizer
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.storage.description import read_description

if TYPE_CHECKING:
    from nnertk.models.base import Model

LEAST_PROBABILITY = 0.02


class Uncertain(NamedTuple):
    predictor: Predictor
    """It decodes down to `LEAST_PROBABILITY`, if its model has a threshold, and its scores are not calibrated."""
    thresholds: Mapping[str, float]
    """For each type, the probability at which the model really draws the line, or 0."""

    @classmethod
    def load(cls, folder: Path, device: str) -> "Uncertain":
        description = read_description(folder)
        threshold, lowered = _lowered_threshold(description.settings)
        recognizer = Recognizer.load(folder, device="cpu" if description.export else device, settings=lowered)
        own = description.calibration.thresholds if description.calibration else {}
        return cls(replace(recognizer.predictor, calibration=None), dict.fromkeys(description.types, threshold) | own)

    @classmethod
    def of(cls, model: "Model", preprocessor: Preprocessor) -> "Uncertain":
        """From a model that is in memory, whose threshold it lowers."""
        from nnertk.inference.torch_backend import TorchBackend

        threshold, lowered = _lowered_threshold(model.settings)
        model.settings = model.settings.changed(**lowered)
        predictor = Predictor(replace(preprocessor, cache=None), TorchBackend(model))
        return cls(predictor, dict.fromkeys(preprocessor.types, threshold))

    def probabilities(self, sentences: Sequence[Record]) -> Iterator[dict[Mention, float]]:
        """Rescaled so that a threshold is one half. A perfect student then finds the mentions that this would."""
        for record in self.predictor.predict(sentences):
            yield {e.mention: rescaled(e.score or 0.0, self.thresholds[e.type]) for e in record.entities or ()}


def rescaled(probability: float, threshold: float) -> float:
    room = threshold if probability < threshold else 1 - threshold
    return 0.5 + 0.5 * (probability - threshold) / (room or 1)


def _lowered_threshold(settings: Settings) -> tuple[float, dict[str, float]]:
    key, threshold = settings.score_threshold or ("", 0.0)
    return threshold, {key: min(threshold, LEAST_PROBABILITY)} if key else {}
