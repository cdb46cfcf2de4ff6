"""Marking terms, choosing texts to label, and finding wrong labels."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nnertk.annotation.doubts import WORTH_A_LOOK
from nnertk.annotation.reports import AuditReport
from nnertk.config.configure import from_mapping
from nnertk.data import Record
from nnertk.inference.selection import Selection
from nnertk.io.datasets import Data, RecordLike, StrPath, load_records, to_records
from nnertk.storage.hub import model_folder

_LOG = logging.getLogger("nnertk")


def match(
    terms: StrPath, texts: Iterable[RecordLike], *, ignore_case: bool = False, keep: str = "all"
) -> Iterator[Record]:
    """Stream the texts as partial records, marked with the term list in the file `terms`.

    A record keeps its own labels and rejections, and no term contradicts them.
    """
    from nnertk.inference.matcher import Matcher

    chosen = Selection.checked(0, None, keep, []).keep
    return Matcher(Path(terms), _LOG.info, ignore_case, chosen).mark(to_records(texts, "texts"))


def select(
    model: StrPath, texts: Iterable[RecordLike], n: int, *, labelled: Data = (), device: str = "auto"
) -> list[Record]:
    """The `n` texts that are most worth labelling, best first, less those that `labelled` has."""
    from nnertk.annotation.select import select_texts

    return select_texts(
        model_folder(model), to_records(texts, "texts"), n, load_records(labelled, "labelled"), device, _LOG.info
    )


def audit(
    *files: Data,
    folds: int = 5,
    min_score: float = WORTH_A_LOOK,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
) -> AuditReport:
    """The labels that are probably wrong or missing, by cross-validation. Each file may also be records."""
    from nnertk.annotation.audit import audit_files
    from nnertk.training.log import LoggingListener

    return audit_files(files, from_mapping(settings or {}), folds, device, LoggingListener(), min_score)
