"""nnertk train"""

import time
from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import note
from nnertk.cli.shared import ConfigOption, DeviceOption, OverwriteOption, SetOption, choice, progress_bar
from nnertk.config.configure import Choice, for_training, from_flags
from nnertk.config.settings import BUILT_IN_MODELS
from nnertk.converters.detection import require_records
from nnertk.errors import InputError
from nnertk.io.config_files import from_file
from nnertk.io.texts import InputFormat, InputOptions, list_files
from nnertk.storage.description import read_description
from nnertk.storage.hub import model_folder


def train(
    data: Annotated[list[Path], typer.Argument(metavar="TRAIN...", help="Annotated sentences or texts, as JSONL.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The model folder to write.")],
    dev: Annotated[Path | None, typer.Option(help="Keep the epoch that scores best on this file.")] = None,
    init: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Go on from this model, adding new words and types.")
    ] = None,
    raw: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Unlabelled text to learn from too. May be repeated.")
    ] = None,
    teacher: Annotated[
        list[Path] | None, typer.Option(metavar="MODEL", help="Learn from this model's labels too. May be repeated.")
    ] = None,
    from_: Annotated[InputFormat | None, choice("Of --raw, as in predict.  [default: detected]", "--from")] = None,
    field: Annotated[list[str] | None, typer.Option(metavar="ROLE=NAME", help="Of --raw, as in predict.")] = None,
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
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint of a stopped run.")] = False,
    checkpoint_minutes: Annotated[
        float, typer.Option(min=0, metavar="N", help="Save a checkpoint this often, and after each epoch.")
    ] = 10,
    tensorboard: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Log each epoch's loss and dev scores to this folder.")
    ] = None,
) -> None:
    """Train a model. Settings apply in the order defaults, preset, config file, flags."""
    flags = {"model": model, "encoder": encoder, "epochs": epochs, "seed": seed}
    choices = [*(from_file(config) if config else ()), *from_flags(set_ or ())]
    choices += [Choice(key, value, f"--{key} {value}") for key, value in flags.items() if value is not None]
    init = init and model_folder(init)
    earlier = read_description(init).settings if init else None
    settings, if_small = for_training(choices, preset, earlier, has_raw=bool(raw), has_teacher=bool(teacher))
    require_records([*data, *filter(None, [dev])])
    if (from_ or field) and not raw:
        cause = "this says how to read --raw, and there is none"
        raise InputError("--from" if from_ else "--field", cause, "Turn annotations into JSONL with `nnertk convert`.")
    raw_options = InputOptions.parse(from_, field or (), None)
    raw_files = list_files(raw or (), raw_options, note)

    from nnertk.cli.training_progress import ConsoleListener, clock
    from nnertk.nn.devices import choose_device
    from nnertk.training.distributed import Processes
    from nnertk.training.run import Training

    began, quiet = time.monotonic(), not Processes.from_environment().is_main_process
    with progress_bar(hidden=quiet) as bar:
        training = Training(
            data,
            dev,
            output,
            settings,
            ConsoleListener(bar),
            overwrite,
            resume,
            tensorboard=tensorboard,
            checkpoint_minutes=checkpoint_minutes,
            init=init,
            raw=raw_files,
            raw_options=raw_options,
            teachers=[*map(model_folder, teacher or ())],
            if_small=if_small,
        )
        log = training.run(choose_device(device))
    if quiet or not log:
        return
    best = next(epoch for epoch in reversed(log) if epoch.is_best_so_far)
    reason = f"dev F1 {best.dev.f1:.2f}" if best.dev else "the last, as there is no --dev"
    note(f"Saved epoch {best.number} ({reason}) to {output}, after {clock(time.monotonic() - began)}.")
