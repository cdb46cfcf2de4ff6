"""nnertk train"""

from pathlib import Path
from typing import Annotated

from nnertk.api.settings import as_choices
from nnertk.api.training import make_request, plan_training, run_training
from nnertk.cli.console import note, write
from nnertk.cli.progress import progress_bar
from nnertk.cli.shared import (
    FIELD_HELP,
    HEADER_HELP,
    ConfigOption,
    DeviceOption,
    OverwriteOption,
    SetOption,
    argument,
    option,
    output_option,
)
from nnertk.cli.training_progress import ConsoleListener, shown_training
from nnertk.config.configure import Choice
from nnertk.config.settings import BUILT_IN_MODELS
from nnertk.errors import InputError
from nnertk.io.texts import InputFormat, InputOptions

_SOURCES = "Fine-tuning, raw text and distillation"
_RAW = "Reading --raw"
_CHECKPOINTS = "Checkpoints and logs"


def train(
    data: Annotated[
        list[Path] | None,
        argument("Learn from these JSONL files of labels. With --teacher there may be none.", "[TRAIN...]"),
    ] = None,
    output: Annotated[Path | None, output_option("Write the model to this folder.", "DIR")] = None,
    dev: Annotated[Path | None, option("Keep the epoch that scores best on this file.", metavar="FILE")] = None,
    preset: Annotated[
        str | None,
        option("Use the settings accurate, fast, fastest, or a paper's, such as segmental-genia.", metavar="NAME"),
    ] = None,
    model: Annotated[
        str | None, option(f"Train one of {', '.join(BUILT_IN_MODELS)}.  [default: segmental]", metavar="NAME")
    ] = None,
    encoder: Annotated[
        str | None, option("Use lstm, features, or a transformer's name or folder.  [default: lstm]", metavar="NAME")
    ] = None,
    epochs: Annotated[
        int | None, option("Make this many passes. By default the data and dev decide.", metavar="N")
    ] = None,
    seed: Annotated[int | None, option("Use this random seed.  [default: 1]", metavar="N")] = None,
    overwrite: OverwriteOption = False,
    dry_run: Annotated[bool, option("Print the stages and the settings, and write nothing.", "--dry-run")] = False,
    init: Annotated[
        Path | None, option("Fine-tune this model, adding new words and types.", metavar="MODEL", panel=_SOURCES)
    ] = None,
    teacher: Annotated[
        list[Path] | None,
        option(
            "Learn from this model, token classifier, LLM or file of guesses. Repeat it for several.",
            metavar="TAGGER",
            panel=_SOURCES,
        ),
    ] = None,
    rename: Annotated[
        list[str] | None,
        option("Give a teacher's type a new name. An empty NEW leaves it out.", metavar="OLD=NEW", panel=_SOURCES),
    ] = None,
    raw: Annotated[
        list[Path] | None,
        option("Learn from this unlabelled text too. Repeat it for several.", metavar="FILE", panel=_SOURCES),
    ] = None,
    cache: Annotated[
        Path | None,
        option(
            "Keep what is made of --raw, and the teachers' labels, in this folder for later runs.",
            metavar="DIR",
            panel=_SOURCES,
        ),
    ] = None,
    from_: Annotated[
        InputFormat | None, option("Read --raw in this format, instead of detecting it.", "--from", panel=_RAW)
    ] = None,
    field: Annotated[list[str] | None, option(FIELD_HELP, metavar="ROLE=NAME", panel=_RAW)] = None,
    header: Annotated[bool | None, option(HEADER_HELP, "--header/--no-header", panel=_RAW)] = None,
    resume: Annotated[
        bool,
        option("Go on with a stopped run, and refuse if its data or settings changed.", "--resume", panel=_CHECKPOINTS),
    ] = False,
    finish: Annotated[
        bool,
        option("Make a model of a stopped run's best epoch so far.", "--finish", panel=_CHECKPOINTS),
    ] = False,
    checkpoint_minutes: Annotated[
        float, option("Save a checkpoint this often, and after each epoch.", min=0, metavar="N", panel=_CHECKPOINTS)
    ] = 10,
    tensorboard: Annotated[
        Path | None, option("Log each epoch's loss and dev scores to this folder.", metavar="DIR", panel=_CHECKPOINTS)
    ] = None,
    device: DeviceOption = "auto",
    config: ConfigOption = None,
    set_: SetOption = None,
) -> None:
    """Train a model on labelled data, on a teacher's labels, or on both.

    A preset overrides the default settings, a config file overrides the preset, and flags override them all.
    """
    choices = as_choices(set_, config)
    flags = {"model": model, "encoder": encoder, "epochs": epochs, "seed": seed}
    choices += [Choice(key, value, f"--{key} {value}") for key, value in flags.items() if value is not None]
    raw_options = InputOptions.parse(from_, field or (), header)
    request = make_request(
        data or None, dev, choices, preset, init, raw or (), raw_options, teacher or (), note, rename
    )
    if dry_run:
        write(f"{plan_training(request, ConsoleListener(progress_bar(hidden=True)))}\n")
        return
    if output is None:
        raise InputError("train", "no model folder is named", "Add -o FOLDER, or --dry-run.")
    with shown_training() as listener:
        log = run_training(
            request,
            output,
            listener,
            device=device,
            overwrite=overwrite,
            resume=resume,
            finish=finish,
            cache=cache,
            checkpoint_minutes=checkpoint_minutes,
            tensorboard=tensorboard,
        )
    listener.saved(log, output)
