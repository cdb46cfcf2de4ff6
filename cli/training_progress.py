"""Training's progress, on the terminal."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.progress import Progress

from nnertk.cli.console import note
from nnertk.cli.progress import progress_bar
from nnertk.storage.info import absent_types_note, read_info
from nnertk.training.log import Epoch, Listener


class ConsoleListener(Listener):
    def __init__(self, bar: Progress, is_main_process: bool = True) -> None:
        self._bar = bar
        self._task = bar.add_task("preparing", total=None)
        self._is_main_process = is_main_process
        self._began = time.monotonic()
        self._epochs = 0
        self._last_reported = sys.maxsize

    def note(self, text: str) -> None:
        note(text)

    def preparing(self, work: str, done: int, total: int | None) -> None:
        self._bar.update(self._task, description=work, completed=done, total=total)

    def progress(self, epoch: int, epochs: int, share: float) -> None:
        self._epochs = epochs
        # A resumed run starts further on, and a second model starts again.
        self._last_reported = min(self._last_reported, epoch - 1)
        self._bar.update(self._task, description=f"epoch {epoch}/{epochs}", completed=epoch - 1 + share, total=epochs)

    def epoch(self, epoch: Epoch) -> None:
        line = f"epoch {epoch.number:>{len(str(self._epochs))}}/{self._epochs}  loss {epoch.loss:7.3f}"
        if dev := epoch.dev:
            mark = "*" if epoch.is_best_so_far else " "
            line += f"  dev P {dev.precision:5.2f}  R {dev.recall:5.2f}  F1 {dev.f1:5.2f} {mark}"
        seconds_each = epoch.seconds / (epoch.number - self._last_reported)
        self._last_reported = epoch.number
        note(f"{line}  {clock(seconds_each * (self._epochs - epoch.number))} left")

    def saved(self, log: Sequence[Epoch], output: Path) -> None:
        """Say which epoch was kept. The log is empty if the run had finished before."""
        if self._is_main_process and log:
            best = next(epoch for epoch in reversed(log) if epoch.is_best_so_far)
            info = read_info(output)
            dev = info["dev"]  # Tuning may have changed the score since that epoch.
            reason = "the best on held-out labels" if best.dev else "the last one"
            if dev:
                reason = f"dev F1 {dev['f1']:.2f}"
            absent = absent_types_note(info)
            if absent:
                reason += f"; {dev['f1_of_present_types']:.2f} on the types that dev has"
            line = f"Saved epoch {best.number} ({reason}) to {output}, after {clock(time.monotonic() - self._began)}."
            note(f"{line} Dev {absent}." if absent else line)


@contextmanager
def shown_training() -> Iterator[ConsoleListener]:
    """A listener with a bar. Of a launcher's processes, only the main one draws it."""
    from nnertk.training.engine.distributed import Processes  # It imports torch, which `nnertk --help` must not.

    is_main_process = Processes.from_environment().is_main_process
    with progress_bar(hidden=not is_main_process) as bar:
        yield ConsoleListener(bar, is_main_process)


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
