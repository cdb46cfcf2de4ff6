"""A run's whole state on disk, so that it can go on as if it had never stopped."""

import hashlib
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nnertk.errors import InputError, first_line
from nnertk.io.staging import staged
from nnertk.io.work_folder import refuse_changes, work_folder
from nnertk.training.distributed import Processes


class Checkpoints:
    """One file beside the model's folder, replaced whole each time."""

    def __init__(self, output: Path, fingerprint: dict[str, Any], minutes: float, processes: Processes) -> None:
        self.path = work_folder(output) / "nnertk.checkpoint"
        self.run_id = hashlib.sha256(ascii(fingerprint).encode()).hexdigest()
        self.resumed: dict[str, Any] | None = None
        self._output, self._fingerprint, self._processes = output, fingerprint, processes
        self._seconds, self._last = 60 * minutes, time.monotonic()
        self.is_own = False
        """Whether the file is this run's."""

    def resume(self) -> None:
        try:
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
            then, self.resumed = saved["depends_on"], saved["state"]
        except Exception as error:  # The zip reader and the unpickler fail in many ways.
            raise self.damaged(error) from None
        refuse_changes(self._output, then, self._fingerprint)
        self.is_own = True

    def damaged(self, error: Exception) -> InputError:
        cause = f"the checkpoint is damaged, or of another model ({first_line(error)})"
        return InputError(self.path, cause, "Leave out --resume to start again.")

    def is_due(self) -> bool:
        """Whether it is time to save, by the main process's clock."""
        return self._processes.broadcast(time.monotonic() - self._last >= self._seconds)

    def save(self, state: Mapping[str, Any]) -> None:
        if self._processes.is_main_process:
            with staged(self.path) as draft, draft.open("wb") as stream:
                try:
                    torch.save({"depends_on": self._fingerprint, "state": state}, stream)
                except RuntimeError as error:  # Closing the archive hides a full disk, or Ctrl-C, behind its own error.
                    raise error.__context__ or error from None
        self._last, self.is_own = time.monotonic(), True


def random_state(device: torch.device) -> list[Tensor]:
    """The states of the host's generator, and of a GPU's."""
    return [torch.get_rng_state(), *([torch.cuda.get_rng_state(device)] if device.type == "cuda" else [])]


def set_random_state(state: list[Tensor], device: torch.device) -> None:
    torch.set_rng_state(state[0])
    if device.type == "cuda" and len(state) > 1:
        torch.cuda.set_rng_state(state[1], device)
