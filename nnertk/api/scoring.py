"""Scoring predictions."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from nnertk.api.arguments import as_member, check_range, files_among, name_of
from nnertk.api.reporting import LOG
from nnertk.converters.detection import require_records
from nnertk.data import Record
from nnertk.display.evaluation_page import Sources, evaluation_page
from nnertk.display.page import PAGE
from nnertk.errors import InputError, plural
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.matching import Match
from nnertk.evaluation.published import recognize
from nnertk.evaluation.significance import Comparison, compare
from nnertk.io.datasets import Data, StrPath, load_annotated, path_of
from nnertk.io.destination import Destination
from nnertk.io.reading import checksum, is_stream


@dataclass(kw_only=True)
class EvaluationReport(Evaluation):
    """An `Evaluation`, with what identifies the gold, and any test against other predictions."""

    gold_records: int
    gold_sha256: str | None
    gold_variant: str | None
    """The published corpus that has the gold's counts."""
    against: Comparison | None


def evaluate(
    gold: Data,
    predicted: Data,
    *,
    match: str = "strict",
    train: Data | Sequence[StrPath] | None = None,
    against: Data | None = None,
    samples: int = 10_000,
    seed: int = 1,
    output: StrPath | None = None,
) -> EvaluationReport:
    """Score predictions by micro precision, recall and F1, with breakdowns.

    Args:
        gold: A JSONL file of labelled records, or the records.
        predicted: Predictions for the same texts.
        match: What a prediction must share with a gold mention: `strict`, `type`, `boundary` or `overlap`.
        train: The training data, so that seen and unseen mentions are scored apart. It may be a list of files.
        against: Another system's predictions, for a paired bootstrap test of the difference in F1.
        samples: How many bootstrap samples to draw.
        seed: The random seed of the bootstrap.
        output: An HTML file to write a report to, with the errors drawn.

    Returns:
        An `EvaluationReport`, which is an `Evaluation`.

    Example:
        >>> scores = nnertk.evaluate("test.jsonl", "predicted.jsonl")
        >>> print(scores.total.f1, scores.by_type["ORG"].recall)
    """
    matching = as_member(match, Match, "match")
    check_range("samples", samples, 100, 1_000_000)
    check_range("seed", seed, 0)
    train_parts = _parts(train)
    files = files_among(gold, predicted, against, *train_parts)
    require_records(files)
    if output and is_stream(Path(output)):
        raise InputError("-o -", "standard output is for the scores", "Name the report .html.")
    destination = Destination.checked(Path(output), PAGE, files) if output else None

    gold_records = load_annotated(gold, "gold")
    predictions = load_annotated(predicted, "predicted")
    seen = [record for part in train_parts for record in load_annotated(part, "train")]
    evaluation = Evaluation.of(gold_records, predictions, matching, seen or None)
    caveats = list(_caveats(evaluation, gold_records, name_of(gold, "gold"), name_of(predicted, "predicted")))
    for caveat in caveats:
        LOG.info(caveat)
    comparison = None
    if against is not None:
        comparison = compare(gold_records, predictions, load_annotated(against, "other"), samples, seed, matching)

    gold_file = path_of(gold)
    mentions = sum(len(record.entities or ()) for record in gold_records)
    report = EvaluationReport(
        **vars(evaluation),
        gold_records=len(gold_records),
        gold_sha256=checksum(gold_file) if gold_file else None,
        gold_variant=recognize(len(gold_records), mentions),
        against=comparison,
    )
    if destination:
        sources = Sources(
            gold=name_of(gold, "gold"),
            predicted=name_of(predicted, "predicted"),
            against=None if against is None else name_of(against, "other"),
            train=[name_of(part, "train") for part in train_parts],
            gold_sha256=report.gold_sha256,
            gold_variant=report.gold_variant,
            caveats=caveats,
        )
        page = evaluation_page(evaluation, gold_records, predictions, comparison, sources)
        with destination.open() as stream:
            stream.write(page.encode())
    return report


def _parts(train: Data | Sequence[StrPath] | None) -> list[Data]:
    if train is None:
        return []
    if isinstance(train, list | tuple) and train and all(isinstance(item, str | os.PathLike) for item in train):
        return list(train)
    return [cast(Data, train)]


def _caveats(evaluation: Evaluation, gold: list[Record], gold_name: str, predicted_name: str) -> Iterator[str]:
    """What a reader of the scores should know."""
    if evaluation.gold_duplicates:
        yield f"{gold_name}: merged {plural(evaluation.gold_duplicates, 'duplicate')}."
    if evaluation.predicted_duplicates:
        yield f"{predicted_name}: merged {plural(evaluation.predicted_duplicates, 'duplicate')}."
    guesses = sum(entity.score is not None for record in gold for entity in record.entities or ())
    if guesses:
        yield f"{gold_name} has scores on {plural(guesses, 'mention')}, so this is agreement with a model."
    if evaluation.compared_by == "characters":
        yield "The files do not have the same tokens, so mentions are compared by character offsets."
    if evaluation.misaligned.total:
        yield f"{evaluation.misaligned} A model finds those only where it has learned to cut words."
