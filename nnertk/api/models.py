"""Making one model from another."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nnertk.annotation.reports import CalibrationReport
from nnertk.config.configure import from_mapping
from nnertk.converters.detection import require_records
from nnertk.exporting.report import ExportReport
from nnertk.io.datasets import Data, StrPath, path_of
from nnertk.io.extras import import_extra, require_torch
from nnertk.storage.hub import model_folder

_LOG = logging.getLogger("nnertk")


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
    """Write a model whose scores say how often it is right, with a threshold for each type.

    Without `precision` or `recall`, the thresholds give the best F1.

    Args:
        model: A model folder, or `hf://owner/name`.
        dev: A JSONL file or records that the model was not trained on.
        output: The model folder to write.
        precision: The precision, from 0 to 1, that each type must reach.
        recall: The recall, from 0 to 1, that each type must reach.
        types: The types that the new model marks, if not all.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        overwrite: Whether a model in `output` may be replaced.

    Returns:
        Each type's threshold, and its scores on dev.

    Raises:
        InputError: If a type cannot reach the precision or the recall. The message says what it can reach.

    Example:
        >>> nnertk.calibrate("model", "dev.jsonl", "precise-model", precision=0.9)
    """
    from nnertk.annotation.calibrate import Aim, calibrate_model

    _require_records(dev)
    if isinstance(types, str):
        types = [types]
    names = None if types is None else list(types)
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
    """Write a model that runs on ONNX Runtime, without torch. It is checked against the original first.

    Args:
        model: A model folder, or `hf://owner/name`.
        output: The model folder to write.
        dev: A JSONL file or records on which to measure what the export changes.
        settings: `{"precision": "int8"}`, or changes to the decoding settings.
        overwrite: Whether a model in `output` may be replaced.

    Returns:
        The size of the export, and with `dev` the scores before and after it.

    Example:
        >>> nnertk.export("model", "exported-model")
    """
    _require_records(dev)
    require_torch("export")
    for module in ("onnx", "onnxruntime"):
        import_extra(module, "export", "export")
    from nnertk.exporting.folder import export_model

    return export_model(model_folder(model), Path(output), from_mapping(settings or {}), dev, overwrite)


def _require_records(dev: Data | None) -> None:
    if dev is not None and (path := path_of(dev)):
        require_records([path])
