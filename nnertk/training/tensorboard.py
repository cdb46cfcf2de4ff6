"""Training's log, for TensorBoard."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nnertk.errors import InputError
from nnertk.io.extras import import_extra
from nnertk.io.staging import write_errors
from nnertk.training.log import Callback, Epoch


def check_log_folder(folder: Path, model: Path) -> None:
    import_extra("tensorboard", "tensorboard", "--tensorboard")
    if folder.resolve().is_relative_to(model.resolve()):
        raise InputError(f"--tensorboard {folder}", "the log would lie in the model's folder", "Name one beside it.")


@contextmanager
def tensorboard_log(folder: Path) -> Iterator[Callback]:
    """Yields a callback that adds an epoch to a new file of events in the folder."""
    from torch.utils.tensorboard import SummaryWriter

    with write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        writer = SummaryWriter(str(folder.absolute()))

    def add(epoch: Epoch) -> None:
        scalars = {"train/loss": epoch.loss, "train/seconds": epoch.seconds}
        if dev := epoch.dev:
            scalars |= {"dev/precision": dev.precision, "dev/recall": dev.recall, "dev/f1": dev.f1}
        with write_errors(folder):
            for name, value in scalars.items():
                writer.add_scalar(name, value, epoch.number)
            writer.flush()

    with writer:
        yield add
