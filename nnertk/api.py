"""The public functions. Each is what a command does, and none imports torch before it must."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from nnertk.annotation.reports import AuditReport, CalibrationReport
from nnertk.config.configure import for_training, from_mapping
from nnertk.data import Record
from nnertk.data.partial import refuse_partial_gold
from nnertk.display.excerpts import select_excerpts
from nnertk.display.page import Page
from nnertk.errors import InputError, suggest
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.matching import Match
from nnertk.exporting.report import ExportReport
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.selection import Selection
from nnertk.io.datasets import Data, RecordLike, StrPath, load_annotated, load_records, to_records
from nnertk.io.extras import import_extra, require_torch
from nnertk.io.outputs import OutputFormat, write_output
from nnertk.io.texts import InputFormat, InputOptions, list_files, raise_errors, read_items
from nnertk.storage.description import read_description
from nnertk.storage.hub import model_folder
from nnertk.storage.info import read_info

if TYPE_CHECKING:
    from nnertk.training.log import Callback

Format = TypeVar("Format", bound=StrEnum)
_LOG = logging.getLogger("nnertk")


def read(
    path: StrPath,
    *,
    fields: Mapping[str, str | int] | None = None,
    format: str | None = None,
    header: bool | None = None,
) -> Iterator[Record]:
    """Stream the records of whatever `predict` reads, checking each: JSON, text, a table, or a folder of them.

    The options are its `--field`, as in `{"text": "body", "id": "ticket"}`, its `--from` and its `--header`.
    """
    assignments = [f"{role}={name}" for role, name in (fields or {}).items()]
    options = InputOptions.parse(_format_named(format, InputFormat) if format else None, assignments, header)
    report = _LOG.warning
    return raise_errors(read_items(list_files([Path(path)], options, report), options, report))


def write(records: Iterable[RecordLike], path: StrPath, *, format: str | None = None) -> None:
    """Write what the name says: JSONL, or a table of mentions. It appears whole or not at all."""
    chosen = _format_named(format, OutputFormat) if format else OutputFormat.by_name(Path(path))
    write_output(to_records(records, "records"), Path(path), chosen)


def _format_named(name: str, formats: type[Format]) -> Format:
    try:
        return formats(name.lower())
    except ValueError:
        raise InputError(f"format={name!r}", "there is no such format", suggest(name, formats)) from None


def train(
    data: Data | Sequence[StrPath],
    output: StrPath,
    *,
    dev: Data | None = None,
    init: StrPath | None = None,
    raw: StrPath | Sequence[StrPath] = (),
    teacher: StrPath | Sequence[StrPath] = (),
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    overwrite: bool = False,
    resume: bool = False,
    tensorboard: StrPath | None = None,
    callback: "Callback | None" = None,
) -> Recognizer:
    """Train a model, save it in the folder `output`, and load it. Progress goes to the logger "nnertk", as INFO.

    `data` and `dev` are JSONL files, or records, and `data` may be a list of files. `init` is a model to go on from.
    `raw` names files or folders of unlabelled text, and `teacher` models whose labels are learned too. `settings` is as
    in `{"model": "local", "epochs": 5}`. `tensorboard` is a folder to log to, and `callback` gets each `Epoch`.
    """
    from nnertk.nn.devices import choose_device
    from nnertk.training.log import LoggingListener
    from nnertk.training.run import Training

    earlier = None if init is None else model_folder(init)
    choices, before = from_mapping(settings or {}), read_description(earlier).settings if earlier else None
    chosen, if_small = for_training(choices, preset, before, has_raw=bool(raw), has_teacher=bool(teacher))
    are_files = isinstance(data, list | tuple) and data and all(isinstance(item, str | os.PathLike) for item in data)
    parts = cast(Sequence[Data], data if are_files else [data])
    listener = LoggingListener()
    training = Training(
        parts,
        dev,
        Path(output),
        chosen,
        listener,
        overwrite,
        resume,
        tensorboard=None if tensorboard is None else Path(tensorboard),
        callback=callback,
        init=earlier,
        raw=list_files(_paths(raw), InputOptions(), listener.warn),
        teachers=[*map(model_folder, _paths(teacher))],
        if_small=if_small,
    )
    training.run(choose_device(device))
    return Recognizer.load(output, device=device)


def _paths(given: StrPath | Sequence[StrPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [*map(Path, given)]


def export(
    model: StrPath,
    output: StrPath,
    *,
    dev: Data | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
) -> ExportReport:
    """Write a folder that runs on ONNX Runtime. `settings` has decoding settings, or `{"precision": "int8"}`."""
    require_torch("export")
    for module in ("onnx", "onnxruntime"):
        import_extra(module, "export", "export")
    from nnertk.exporting.folder import export_model

    refuse_partial_gold(gold := [] if dev is None else load_annotated(dev, "dev"))
    return export_model(model_folder(model), Path(output), from_mapping(settings or {}), gold, overwrite)


def info(model: StrPath) -> dict[str, Any]:
    """A model's id, types, data, dev scores, versions and settings."""
    return read_info(model_folder(model))


def serve(
    model: StrPath,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    max_bytes: int = 1_000_000,
    max_queue: int = 256,
    max_batch: int = 64,
    report: Callable[[str], None] = _LOG.info,
) -> None:
    """Tag over HTTP until SIGTERM or Ctrl-C. If the variable NNERTK_TOKEN is set, a request must bear it."""
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "serve", "serve")
    from nnertk.integrations.server.app import Service, build_app
    from nnertk.integrations.server.batcher import Batcher
    from nnertk.integrations.server.listen import bind, listen

    token = os.environ.get("NNERTK_TOKEN")
    if token is not None and not (token := token.strip()):
        raise InputError("NNERTK_TOKEN", "it is set, but empty", "Give it a token, or unset it to require none.")
    if min(max_bytes, max_queue, max_batch) < 1:
        raise InputError("serve", "a limit is under 1", "Raise max_bytes, max_queue or max_batch.")
    with bind(host, port) as listener:
        recognizer = Recognizer.load(folder := model_folder(model), device=device, settings=settings)
        recognizer.predictor.warm_up()
        service = Service(recognizer, read_info(folder), Batcher(recognizer, max_queue, max_batch), max_bytes, token)
        listen(build_app(service), listener, bool(token), report)


def match(
    terms: StrPath, texts: Iterable[RecordLike], *, ignore_case: bool = False, keep: str = "all"
) -> Iterator[Record]:
    """Stream the texts as partial records, marked with the term list in the file `terms`."""
    from nnertk.inference.matcher import Matcher

    chosen = Selection.checked(0, None, keep, []).keep
    return map(Matcher(Path(terms), _LOG.info, ignore_case, chosen), to_records(texts, "texts"))


def evaluate(gold: Data, predicted: Data, *, match: str = "strict", train: Data | None = None) -> Evaluation:
    """Micro precision, recall and F1, with breakdowns. Each side is a JSONL file, or records.

    `match` is "strict", "type", "boundary" or "overlap". With `train`, seen and unseen mentions are scored apart.
    """
    if match not in [*Match]:
        raise InputError(f"match={match!r}", "there is no such matching", suggest(match, Match))
    seen = None if train is None else load_annotated(train, "train")
    return Evaluation.of(load_annotated(gold, "gold"), load_annotated(predicted, "predicted"), Match(match), seen)


def calibrate(
    model: StrPath,
    dev: Data,
    output: StrPath,
    *,
    precision: float | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> CalibrationReport:
    """Write a model with calibrated scores, and a threshold for each type: for the best F1, or for `precision`."""
    from nnertk.annotation.calibrate import calibrate_model

    return calibrate_model(model_folder(model), dev, Path(output), precision, device, overwrite, _LOG.warning)


def select(
    model: StrPath, texts: Iterable[RecordLike], n: int, *, labelled: Data = (), device: str = "auto"
) -> list[Record]:
    """The `n` texts that are most worth labelling, best first, less those that `labelled` has."""
    from nnertk.annotation.select import select_texts

    return select_texts(
        model_folder(model), to_records(texts, "texts"), n, load_records(labelled, "labelled"), device, _LOG.info
    )


def audit(*files: Data, folds: int = 5, settings: Mapping[str, Any] | None = None, device: str = "auto") -> AuditReport:
    """The labels that are probably wrong or missing, by cross-validation. Each file may also be records."""
    from nnertk.annotation.audit import audit_files
    from nnertk.training.log import LoggingListener

    return audit_files(files, from_mapping(settings or {}), folds, device, LoggingListener())


def show(data: Data, predicted: Data | None = None, *, errors: bool = False, limit: int | None = None) -> Page:
    """Draw the mentions of a JSONL file or of records. With `predicted`, `data` is the gold, and errors are marked."""
    return Page(*select_excerpts(data, predicted, errors, limit))
