"""Making and describing model folders."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from nnertk.annotation.reports import CalibrationReport
from nnertk.config.configure import for_training, from_mapping
from nnertk.exporting.report import ExportReport
from nnertk.inference.recognizer import Recognizer
from nnertk.io.datasets import Data, StrPath
from nnertk.io.extras import import_extra, require_torch
from nnertk.io.texts import InputOptions, list_files
from nnertk.storage.description import read_description
from nnertk.storage.hub import model_folder
from nnertk.storage.info import read_info

if TYPE_CHECKING:
    from nnertk.training.log import Callback

_LOG = logging.getLogger("nnertk")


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


def calibrate(
    model: StrPath,
    dev: Data,
    output: StrPath,
    *,
    precision: float | None = None,
    recall: float | None = None,
    types: Iterable[str] | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> CalibrationReport:
    """Write a model with calibrated scores and a threshold for each type.

    The thresholds give the best F1, or for every type the `precision` or the `recall`, from 0 to 1. If dev cannot
    support that, the `InputError` says what it can. `types` names those that the new model marks, if not all.
    """
    from nnertk.annotation.calibrate import Aim, calibrate_model

    names = None if types is None else [types] if isinstance(types, str) else list(types)
    aim = Aim(precision, recall)
    return calibrate_model(model_folder(model), dev, Path(output), aim, names, device, overwrite, _LOG.warning)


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

    return export_model(model_folder(model), Path(output), from_mapping(settings or {}), dev, overwrite)


def info(model: StrPath) -> dict[str, Any]:
    """A model's id, types, data, dev scores, versions and settings."""
    return read_info(model_folder(model))
