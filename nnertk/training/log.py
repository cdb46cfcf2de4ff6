"""What training reports as it goes."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

from nnertk.evaluation.scores import Counts


class Epoch(NamedTuple):
    """An epoch of training that has ended. If dev is larger than the training set, only every few are reported."""

    number: int
    loss: float
    """For each sentence, or each passage."""
    dev: Counts | None
    is_best_so_far: bool
    seconds: float
    """Since the epoch that was reported before it."""

    def as_dict(self) -> dict[str, Any]:
        entry = {"epoch": self.number, "loss": round(self.loss, 4), "seconds": round(self.seconds, 1)}
        return entry | {"best_so_far": self.is_best_so_far, "dev": self.dev.as_dict() if self.dev else None}


Callback = Callable[[Epoch], object]


class Listener:
    """Hears how training goes. The library itself never prints, and this base ignores it all."""

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def warn(self, text: str) -> None:
        """Something wrong with the data."""
        self.note(text)

    def preparing(self, work: str, done: int, total: int | None) -> None:
        """This much is done of some long work before the first epoch."""

    def progress(self, epoch: int, epochs: int, share: float) -> None:
        """This share of the epoch is done."""

    def epoch(self, epoch: Epoch) -> None:
        """An epoch is done."""


class LoggingListener(Listener):
    """Passes it on to Python's logging."""

    def note(self, text: str) -> None:
        logging.getLogger("nnertk").info("%s", text)

    def warn(self, text: str) -> None:
        logging.getLogger("nnertk").warning("%s", text)

    def epoch(self, epoch: Epoch) -> None:
        dev = f", dev F1 {epoch.dev.f1:.2f}" if epoch.dev else ""
        self.note(f"epoch {epoch.number}: loss {epoch.loss:.3f}{dev}")
