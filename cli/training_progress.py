"""Training's progress, on the terminal."""

from rich.progress import Progress

from nnertk.cli.console import note
from nnertk.training.log import Epoch, Listener


class ConsoleListener(Listener):
    def __init__(self, bar: Progress) -> None:
        self._bar, self._task = bar, bar.add_task("preparing", total=None)
        self._epochs = 0

    def note(self, text: str) -> None:
        note(text)

    def preparing(self, work: str, done: int, total: int | None) -> None:
        self._bar.update(self._task, description=work, completed=done, total=total)

    def progress(self, epoch: int, epochs: int, share: float) -> None:
        self._epochs = epochs
        self._bar.update(self._task, description=f"epoch {epoch}/{epochs}", completed=epoch - 1 + share, total=epochs)

    def epoch(self, epoch: Epoch) -> None:
        line = f"epoch {epoch.number:>{len(str(self._epochs))}}/{self._epochs}  loss {epoch.loss:7.3f}"
        if dev := epoch.dev:
            mark = "*" if epoch.is_best_so_far else " "
            line += f"  dev P {dev.precision:5.2f}  R {dev.recall:5.2f}  F1 {dev.f1:5.2f} {mark}"
        note(f"{line}  {clock(epoch.seconds * (self._epochs - epoch.number))} left")


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
