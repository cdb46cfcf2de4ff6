"""Training a model, or only planning it."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from nnertk.config.configure import Choice, from_mapping
from nnertk.converters.detection import require_records
from nnertk.data.renaming import Renames, Renaming
from nnertk.errors import InputError, suggest
from nnertk.inference.recognizer import Recognizer
from nnertk.io.datasets import Data, StrPath, path_of
from nnertk.io.texts import InputFormat, InputOptions, list_files
from nnertk.storage.hub import model_folder, tagger_path
from nnertk.taggers.loading import Kind

if TYPE_CHECKING:  # Planning imports torch, which `nnertk --help` must not.
    from nnertk.training.log import Callback, Epoch, Listener
    from nnertk.training.plan import Plan
    from nnertk.training.request import Request

Paths = StrPath | Sequence[StrPath]


def train(
    data: Data | Sequence[StrPath] | None,
    output: StrPath,
    *,
    dev: Data | None = None,
    init: StrPath | None = None,
    raw: Paths = (),
    raw_fields: Mapping[str, str | int] | None = None,
    raw_format: str | None = None,
    raw_header: bool | None = None,
    teacher: Paths = (),
    rename: Renames | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    overwrite: bool = False,
    resume: bool = False,
    finish: bool = False,
    cache: StrPath | None = None,
    checkpoint_minutes: float = 10,
    tensorboard: StrPath | None = None,
    callback: "Callback | None" = None,
) -> Recognizer:
    """Train a model and save it. Progress goes to the logger "nnertk", at the level INFO.

    Args:
        data: A JSONL file, a list of such files, or records. With a teacher it may be None.
        output: The model folder to write.
        dev: A file or records on which the best epoch is chosen, and the scores are calibrated.
        init: A model to fine-tune. It keeps its types, and gains those that `data` adds.
        raw: Files or folders of unlabelled text to learn from.
        raw_fields: Which keys or columns of `raw` to read, as in `{"text": "body"}`.
        raw_format: The format of `raw`, if it is not to be detected.
        raw_header: Whether a table of `raw` has a header, if a field is a column's number.
        teacher: Taggers whose labels the new model learns too, which is distillation: nnertk models, Hugging Face
            token classifiers, LLMs' TOML files, or files of any tool's guesses.
        rename: New names for the teachers' types, as in `{"LOC": "GPE"}`. An empty one leaves the type out.
        preset: "accurate", "fast", "fastest", or the settings of a paper, such as "segmental-genia".
        settings: Changes to the settings, as in `{"model": "local", "epochs": 5}`.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        overwrite: Whether a model in `output` may be replaced.
        resume: Insist on going on with a stopped run: refuse to start again if the data or settings have changed.
        finish: Train no further, and make a model of the stopped run's best epoch so far.
        cache: A folder in which runs share what they make of `raw`, and their teachers' labels.
        checkpoint_minutes: How often a checkpoint is saved. One is also saved after each epoch.
        tensorboard: A folder in which to log each epoch's loss and dev scores.
        callback: A function that is given each `Epoch` as it ends.

    Returns:
        The trained model, loaded.

    Example:
        >>> model = nnertk.train("train.jsonl", "model", dev="dev.jsonl", settings={"epochs": 5})
    """
    from nnertk.training.log import LoggingListener

    listener = LoggingListener()
    raw_options = _raw_options(raw_fields, raw_format, raw_header)
    choices = from_mapping(settings or {})
    request = make_request(data, dev, choices, preset, init, raw, raw_options, teacher, listener.warn, rename)
    run_training(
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
        callback=callback,
    )
    return Recognizer.load(output, device=device)


def plan(
    data: Data | Sequence[StrPath] | None,
    *,
    dev: Data | None = None,
    init: StrPath | None = None,
    raw: Paths = (),
    teacher: Paths = (),
    rename: Renames | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> "Plan":
    """Say what `train` would do with the same arguments, and write nothing. This is `train --dry-run`.

    Args:
        data: A JSONL file, a list of such files, or records. With a teacher it may be None.
        dev: As in `train`.
        init: As in `train`.
        raw: As in `train`.
        teacher: As in `train`.
        rename: As in `train`.
        preset: As in `train`.
        settings: As in `train`.

    Returns:
        The plan. Its text lists the stages, and each setting that is not at its base default, with the reason.

    Example:
        >>> print(nnertk.plan("train.jsonl", dev="dev.jsonl", raw="texts/"))
    """
    from nnertk.training.log import LoggingListener

    listener = LoggingListener()
    choices = from_mapping(settings or {})
    request = make_request(data, dev, choices, preset, init, raw, InputOptions(), teacher, listener.warn, rename)
    return plan_training(request, listener)


def make_request(
    data: Data | Sequence[StrPath] | None,
    dev: Data | None,
    choices: Sequence[Choice],
    preset: str | None,
    init: StrPath | None,
    raw: Paths,
    raw_options: InputOptions,
    teachers: Paths,
    warn: Callable[[str], None],
    rename: Renames | None = None,
) -> "Request":
    """The request, with its files found and its models fetched."""
    from nnertk.api.guesses import read_guesses
    from nnertk.training.request import Request

    paths = [tagger_path(teacher) for teacher in _paths(teachers)]
    renaming = Renaming.parse(rename)
    if renaming and not paths:
        cause = "it renames the types of a --teacher, and there is none"
        raise InputError("--rename", cause, "Rename the types of a corpus with `nnertk convert --rename`.")
    are_files = isinstance(data, list | tuple) and data and all(isinstance(item, str | os.PathLike) for item in data)
    parts = cast(Sequence[Data], data if are_files else [data])
    if data is None or (paths and isinstance(data, list | tuple) and not data):
        parts = []
    if not parts and not paths:
        remedy = "Name a file of labels, or a --teacher. To go on with a stopped run, repeat its whole command."
        raise InputError("train", "there is nothing to learn from", remedy)
    labelled = parts if dev is None else [*parts, dev]
    require_records(filter(None, map(path_of, labelled)))
    if not raw and raw_options != InputOptions():
        cause = "--from, --field and --header say how to read --raw, and there is none"
        raise InputError("train", cause, "Turn annotations into JSONL with `nnertk convert`.")
    return Request(
        train=parts,
        dev=dev,
        choices=choices,
        preset=preset,
        init=None if init is None else model_folder(init),
        raw=list_files(_paths(raw), raw_options, warn),
        raw_options=raw_options,
        teachers=[read_guesses(path, warn) if Kind.of(path) is Kind.GUESSES else path for path in paths],
        renaming=renaming,
    )


def plan_training(request: "Request", listener: "Listener") -> "Plan":
    from nnertk.training.request import Inputs

    inputs = Inputs.read(request, listener)
    inputs.report(listener)
    return inputs.plan


def run_training(
    request: "Request",
    output: StrPath,
    listener: "Listener",
    *,
    device: str,
    overwrite: bool,
    resume: bool,
    checkpoint_minutes: float,
    tensorboard: StrPath | None,
    callback: "Callback | None" = None,
    finish: bool = False,
    cache: StrPath | None = None,
) -> list["Epoch"]:
    """The epochs that were trained. There are none if the run had finished before."""
    from nnertk.nn.devices import choose_device
    from nnertk.training.run import Training

    training = Training(
        request,
        Path(output),
        listener,
        overwrite=overwrite,
        resume=resume,
        tensorboard=None if tensorboard is None else Path(tensorboard),
        callback=callback,
        checkpoint_minutes=checkpoint_minutes,
        finish=finish,
        cache=None if cache is None else Path(cache),
    )
    return training.start(choose_device(device))


def _raw_options(fields: Mapping[str, str | int] | None, format_: str | None, has_header: bool | None) -> InputOptions:
    if format_ and format_.lower() not in list(InputFormat):
        raise InputError(f"raw_format={format_!r}", "there is no such format", suggest(format_, InputFormat))
    assignments = [f"{role}={name}" for role, name in (fields or {}).items()]
    return InputOptions.parse(InputFormat(format_.lower()) if format_ else None, assignments, has_header)


def _paths(given: Paths) -> list[Path]:
    if isinstance(given, str | os.PathLike):
        return [Path(given)]
    return [Path(path) for path in given]
