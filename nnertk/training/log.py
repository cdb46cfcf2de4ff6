"""What training reports as it goes."""

import logging
from typing import NamedTuple

from nnertk.evaluation.scores import Counts


class Epoch(NamedTuple):
    number: int
    loss: float
    """For each sentence, or each passage."""
    dev: Counts | None
    kept: bool
    """Whether its weights were the best so far."""
    seconds: float


class Listener:
    """Hears how training goes. The library itself never prints, and this base ignores it all."""

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def warn(self, text: str) -> None:
        """Something wrong with the data."""
        self.note(text)

    def progress(self, epoch: int, epochs: int, share: float) -> None:
        """This share of the epoch is done."""

    def epoch(self, epoch: Epoch) -> None:
        """An epoch is done."""


class Logged(Listener):
    """Passes it on to Python's logging."""

    def note(self, text: str) -> None:
        logging.getLogger("nnertk").info("%s", text)

    def warn(self, text: str) -> None:
        logging.getLogger("nnertk").warning("%s", text)

    def epoch(self, epoch: Epoch) -> None:
        self.note(
            f"epoch {epoch.number}: loss {epoch.loss:.3f}" + (f", dev F1 {epoch.dev.f1:.2f}" if epoch.dev else "")
        )
