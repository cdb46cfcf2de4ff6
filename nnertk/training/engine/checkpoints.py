"""A stage's whole state on disk, so that it can go on as if it had never stopped."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nnertk.errors import InputError, first_line
from nnertk.io.staging import staged
from nnertk.training.engine.distributed import Processes
from nnertk.training.log import Listener


class Checkpoint:
    """One file, which is replaced whole each time."""

    def __init__(self, path: Path, minutes: float, processes: Processes, must_resume: bool, listener: Listener) -> None:
        """With `must_resume`, a file that cannot be used is an error. Otherwise the stage starts again."""
        self.path = path
        self._seconds = 60 * minutes
        self._processes = processes
        self._must_resume = must_resume
        self._listener = listener
        self._last_saved = time.monotonic()

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            return dict(torch.load(self.path, map_location="cpu", weights_only=True))
        except Exception as error:  # The zip reader and the unpickler fail in many ways.
            self.reject(f"the checkpoint is damaged ({first_line(error)})")
            return None

    def reject(self, cause: str) -> None:
        """Say that the file cannot be used."""
        if self._must_resume:
            raise InputError(self.path, cause, "Leave out --resume to start again.")
        self._listener.note(f"This stage starts again, since {cause}.")

    def is_due(self) -> bool:
        """Whether it is time to save, by the main process's clock."""
        return self._processes.broadcast(time.monotonic() - self._last_saved >= self._seconds)

    def save(self, state: Mapping[str, Any]) -> None:
        if self._processes.is_main_process:
            with staged(self.path) as draft, draft.open("wb") as stream:
                try:
                    torch.save(state, stream)
                except RuntimeError as error:  # Closing the archive hides a full disk, or Ctrl-C, behind its own error.
                    raise error.__context__ or error from None
        self._last_saved = time.monotonic()


def random_state(device: torch.device) -> list[Tensor]:
    """The states of the host's generator, and of a GPU's."""
    states = [torch.get_rng_state()]
    if device.type != "cpu":
        states.append(torch.get_device_module(device).get_rng_state(device))
    return states


def set_random_state(states: list[Tensor], device: torch.device) -> None:
    torch.set_rng_state(states[0])
    if device.type != "cpu" and len(states) > 1:
        module = torch.get_device_module(device)
        if module.get_rng_state(device).shape == states[1].shape:  # It may have been saved on another kind of GPU.
            module.set_rng_state(states[1], device)
