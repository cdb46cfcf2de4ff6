"""The public functions. Each is what a command does, and none imports torch before it must."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nnertk.config.configure import configure, from_mapping
from nnertk.data import Record
from nnertk.display.excerpts import select_excerpts
from nnertk.display.page import Page
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.inference.recognizer import Recognizer
from nnertk.io.datasets import Data, RecordLike, StrPath, load_annotated, to_records
from nnertk.io.jsonl import write_records
from nnertk.io.texts import list_files, raise_errors, read_items


def read(path: StrPath) -> Iterator[Record]:
    """Stream the records of a JSONL file, a .txt file or a folder of them, checking each."""
    return raise_errors(read_items(list_files([Path(path)], None, logging.getLogger("nnertk").warning), None))


def write(records: Iterable[RecordLike], path: StrPath) -> None:
    """Write JSONL. The file appears whole or not at all."""
    write_records(to_records(records, "records"), Path(path))


def train(
    data: Data,
    output: StrPath,
    *,
    dev: Data | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    overwrite: bool = False,
    resume: bool = False,
) -> Recognizer:
    """Train a model, save it in the folder `output`, and load it. Progress goes to the logger "nnertk", as INFO.

    `data` and `dev` are JSONL files, or records. `settings` is as in `{"model": "local", "epochs": 5}`.
    """
    from nnertk.nn.devices import choose_device
    from nnertk.training.log import LoggingListener
    from nnertk.training.run import Training

    chosen = configure(from_mapping(settings or {}), preset)
    Training(data, dev, Path(output), chosen, LoggingListener(), overwrite, resume).run(choose_device(device))
    return Recognizer.load(output, device=device)


def evaluate(gold: Data, predicted: Data) -> Evaluation:
    """Strict micro precision, recall and F1, with breakdowns. Each side is a JSONL file, or records."""
    return Evaluation.of(load_annotated(gold, "gold"), load_annotated(predicted, "predicted"))


def show(data: Data, predicted: Data | None = None, *, errors: bool = False, limit: int | None = None) -> Page:
    """Draw the mentions of a JSONL file or of records. With `predicted`, `data` is the gold, and errors are marked."""
    return Page(*select_excerpts(data, predicted, errors, limit))
