"""Reading, writing, scoring and drawing records."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from nnertk.data import Record
from nnertk.display.excerpts import select_excerpts
from nnertk.display.page import Page
from nnertk.errors import InputError, suggest
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.matching import Match
from nnertk.io.datasets import Data, RecordLike, StrPath, load_annotated, to_records
from nnertk.io.outputs import OutputFormat, write_output
from nnertk.io.texts import InputFormat, InputOptions, list_files, raise_errors, read_items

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


def evaluate(gold: Data, predicted: Data, *, match: str = "strict", train: Data | None = None) -> Evaluation:
    """Micro precision, recall and F1, with breakdowns. Each side is a JSONL file, or records.

    `match` is "strict", "type", "boundary" or "overlap". With `train`, seen and unseen mentions are scored apart.
    """
    if match not in [*Match]:
        raise InputError(f"match={match!r}", "there is no such matching", suggest(match, Match))
    seen = None if train is None else load_annotated(train, "train")
    return Evaluation.of(load_annotated(gold, "gold"), load_annotated(predicted, "predicted"), Match(match), seen)


def show(data: Data, predicted: Data | None = None, *, errors: bool = False, limit: int | None = None) -> Page:
    """Draw the mentions of a JSONL file or of records. With `predicted`, `data` is the gold, and errors are marked."""
    return Page(*select_excerpts(data, predicted, errors, limit))
