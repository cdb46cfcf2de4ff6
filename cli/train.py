"""nnertk train"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from nnertk.cli.console import note
from nnertk.cli.hints import require_records
from nnertk.cli.shared import ConfigOption, DeviceOption, SetOption, progress_bar
from nnertk.config.settings import ModelName
from nnertk.training.log import Epoch, Listener

if TYPE_CHECKING:
    from rich.progress import Progress


def train(
    train_file: Annotated[Path, typer.Argument(metavar="TRAIN", help="Annotated sentences or texts, as JSONL.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The model folder to write.")],
    dev: Annotated[Path | None, typer.Option(help="Keep the epoch that scores best on this file.")] = None,
    model: Annotated[str | None, typer.Option(help=f"{', '.join(get_args(ModelName))}.  [default: segmental]")] = None,
    encoder: Annotated[
        str | None, typer.Option(help="lstm (the default), features, or a transformer's name or folder.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="[default: by the size of the data]")] = None,
    seed: Annotated[int | None, typer.Option(help="[default: 1]")] = None,
    device: DeviceOption = "auto",
    preset: Annotated[str | None, typer.Option(help="accurate, or a paper's, such as segmental-genia.")] = None,
    config: ConfigOption = None,
    set_: SetOption = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the model in the folder.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint of a stopped run.")] = False,
    checkpoint_minutes: Annotated[
        float, typer.Option(min=0, metavar="N", help="Save a checkpoint this often, and after each epoch.")
    ] = 10,
) -> None:
    """Train a model. Settings apply in the order defaults, preset, config file, flags."""
    from nnertk.config.configure import Choice, configure, from_flags
    from nnertk.io.config_files import from_file

    flags = {"model": model, "encoder": encoder, "epochs": epochs, "seed": seed}
    choices = [
        *(from_file(config) if config else ()),
        *from_flags(set_ or ()),
        *(Choice(key, value, f"--{key} {value}") for key, value in flags.items() if value is not None),
    ]
    settings = configure(choices, preset)
    require_records([train_file, *filter(None, [dev])])

    from nnertk.nn.devices import choose_device
    from nnertk.training.distributed import Processes
    from nnertk.training.run import Training

    training = Training(train_file, dev, output, settings, overwrite, resume, checkpoint_minutes)
    began, quiet = time.monotonic(), not Processes.launched().is_main_process
    with progress_bar(hidden=quiet) as bar:
        log = training.run(choose_device(device), _Report(bar))
    if quiet or not log:
        return
    kept = next(epoch for epoch in reversed(log) if epoch.kept)
    reason = f"dev F1 {kept.dev.f1:.2f}" if kept.dev else "the last, as there is no --dev"
    note(f"Saved epoch {kept.number} ({reason}) to {output}, after {_clock(time.monotonic() - began)}.")


class _Report(Listener):
    def __init__(self, bar: "Progress") -> None:
        self._bar, self._task = bar, bar.add_task("preparing", total=None)
        self._epochs = 0

    def note(self, text: str) -> None:
        note(text)

    def progress(self, epoch: int, epochs: int, share: float) -> None:
        self._epochs = epochs
        self._bar.update(self._task, description=f"epoch {epoch}/{epochs}", completed=epoch - 1 + share, total=epochs)

    def epoch(self, epoch: Epoch) -> None:
        line = f"epoch {epoch.number:>{len(str(self._epochs))}}/{self._epochs}  loss {epoch.loss:7.3f}"
        if dev := epoch.dev:
            line += f"  dev P {dev.precision:5.2f}  R {dev.recall:5.2f}  F1 {dev.f1:5.2f} {'*' if epoch.kept else ' '}"
        note(f"{line}  {_clock(epoch.seconds * (self._epochs - epoch.number))} left")


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
