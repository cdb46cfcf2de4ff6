"""How many epochs a run has, after which of them dev is scored, and when dev has stopped improving."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nnertk.config.settings import Settings
from nnertk.training.log import Epoch

_MOST_AUTO_EPOCHS = 100
_FEWEST_SCORINGS = 8
_LEAST_GAIN = 0.1
"""In points of F1."""
_PATIENCE = 3
"""The fewest scorings with no such gain that end a run."""
_PATIENCE_SHARE = 0.4
"""They must also span this share of the epochs up to the last gain."""
_COOLING_SHARE = 0.2


class Timetable(NamedTuple):
    most_epochs: int
    period: int = 1
    """Dev is scored after every so many epochs, and after the last."""
    stops_early: bool = False

    @classmethod
    def of(cls, settings: Settings, steps_an_epoch: int, train_words: int, dev_words: int) -> "Timetable":
        """Dev is scored no more often than training has read as many words as it has."""
        loop = settings.loop
        if loop.epochs != "auto":
            return cls(loop.epochs)
        epochs = max(loop.min_epochs, min(math.ceil(loop.min_steps / steps_an_epoch), _MOST_AUTO_EPOCHS))
        if settings.optimizer.schedule != "linear" or settings.optimizer.name == "lbfgs":
            return cls(epochs)
        period = min(math.ceil(dev_words / train_words), epochs // _FEWEST_SCORINGS)
        return cls(epochs, max(1, period), stops_early=True)

    def last_epoch(self, log: Sequence[Epoch]) -> int:
        """Once dev has stopped improving, a few more epochs take the learning rate down to 0."""
        best_f1 = 0.0
        last_gain = 0
        for epoch in log:
            if not self.stops_early or epoch.dev is None:
                break
            if epoch.dev.f1 >= best_f1 + _LEAST_GAIN:
                best_f1 = epoch.dev.f1
                last_gain = epoch.number
            patience = max(_PATIENCE * self.period, _PATIENCE_SHARE * last_gain)
            if last_gain and epoch.number - last_gain >= patience:
                cooling = max(self.period, round(_COOLING_SHARE * epoch.number))
                return min(self.most_epochs, epoch.number + cooling)
        return self.most_epochs
