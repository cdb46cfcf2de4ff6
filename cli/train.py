"""nnertk train"""

import time
from pathlib import Path
from typing import Annotated

import typer

from nnertk.api.training import make_request, plan_training, run_training
from nnertk.cli.console import note, write
from nnertk.cli.shared import (
    ConfigOption,
    DeviceOption,
    HeaderOption,
    OverwriteOption,
    SetOption,
    choice,
    progress_bar,
)
from nnertk.cli.training_progress import ConsoleListener, clock
from nnertk.config.configure import Choice, from_flags
from nnertk.config.settings import BUILT_IN_MODELS
from nnertk.errors import InputError
from nnertk.io.config_files import from_file
from nnertk.io.texts import InputFormat, InputOptions


def train(
    data: Annotated[list[Path], typer.Argument(metavar="TRAIN...", help="Annotated sentences or texts, as JSONL.")],
    output: Annotated[Path | None, typer.Option("-o", "--output", help="The model folder to write.")] = None,
    dev: Annotated[Path | None, typer.Option(help="Keep the epoch that scores best on this file.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the stages and the settings, and write nothing.")
    ] = False,
    init: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Fine-tune this model, adding new words and types.")
    ] = None,
    raw: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Unlabelled text to learn from too. May be repeated.")
    ] = None,
    teacher: Annotated[
        list[Path] | None, typer.Option(metavar="MODEL", help="Learn from this model's labels too. May be repeated.")
    ] = None,
    from_: Annotated[InputFormat | None, choice("The format of --raw.  [default: detected]", "--from")] = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=NAME", help="The key or column of --raw that holds a part.")
    ] = None,
    header: HeaderOption = None,
    model: Annotated[str | None, typer.Option(help=f"{', '.join(BUILT_IN_MODELS)}.  [default: segmental]")] = None,
    encoder: Annotated[
        str | None, typer.Option(help="lstm (the default), features, or a transformer's name or folder.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="[default: by the size of the data]")] = None,
    seed: Annotated[int | None, typer.Option(help="[default: 1]")] = None,
    device: DeviceOption = "auto",
    preset: Annotated[str | None, typer.Option(help="accurate, fast, or a paper's, such as segmental-genia.")] = None,
    config: ConfigOption = None,
    set_: SetOption = None,
    overwrite: OverwriteOption = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with a stopped run, and refuse if its data or settings changed.")
    ] = False,
    checkpoint_minutes: Annotated[
        float, typer.Option(min=0, metavar="N", help="Save a checkpoint this often, and after each epoch.")
    ] = 10,
    tensorboard: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Log each epoch's loss and dev scores to this folder.")
    ] = None,
) -> None:
    """Train a model. Settings apply in the order defaults, preset, config file, flags."""
    choices = from_file(config) if config else []
    choices += from_flags(set_ or ())
    flags = {"model": model, "encoder": encoder, "epochs": epochs, "seed": seed}
    choices += [Choice(key, value, f"--{key} {value}") for key, value in flags.items() if value is not None]
    raw_options = InputOptions.parse(from_, field or (), header)
    request = make_request(data, dev, choices, preset, init, raw or (), raw_options, teacher or (), note)
    if dry_run:
        write(f"{plan_training(request, ConsoleListener(progress_bar(hidden=True)))}\n")
        return
    if output is None:
        raise InputError("train", "no model folder is named", "Add -o FOLDER, or --dry-run.")

    from nnertk.training.engine.distributed import Processes

    began = time.monotonic()
    is_main_process = Processes.from_environment().is_main_process
    with progress_bar(hidden=not is_main_process) as bar:
        log = run_training(
            request,
            output,
            ConsoleListener(bar),
            device=device,
            overwrite=overwrite,
            resume=resume,
            checkpoint_minutes=checkpoint_minutes,
            tensorboard=tensorboard,
        )
    if is_main_process and log:
        best = next(epoch for epoch in reversed(log) if epoch.is_best_so_far)
        reason = f"dev F1 {best.dev.f1:.2f}" if best.dev else "the last one"
        note(f"Saved epoch {best.number} ({reason}) to {output}, after {clock(time.monotonic() - began)}.")
