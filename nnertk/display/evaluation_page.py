"""An evaluation as one HTML page, on which each count leads to its examples."""

from collections.abc import Sequence
from typing import NamedTuple

from nnertk.data import Record
from nnertk.display.examples import CORRECT, ERROR_KINDS, EVERYTHING, Examples
from nnertk.display.excerpts import compared_excerpts
from nnertk.display.least_scores import counts_by_least_score
from nnertk.display.marks import ConfusionCell
from nnertk.display.plots import Dot, curve_points, reliability_dots
from nnertk.display.rendering import VIEWER, render
from nnertk.display.reports import breakdown_table, comparison_table, confusion_types, macro_average
from nnertk.display.sampling import choose_excerpts
from nnertk.display.tables import as_text
from nnertk.evaluation.alignment import align
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.scores import Counts
from nnertk.evaluation.significance import Comparison

_ASSETS = VIEWER.extended(styles=["tables.css", "report.css"], scripts=["tables.js", "report.js"])
_KINDS = [*ERROR_KINDS, CORRECT, EVERYTHING]


class Sources(NamedTuple):
    """What an evaluation was made from, and what a reader of its scores should know."""

    gold: str
    predicted: str
    against: str | None
    train: list[str]
    gold_sha256: str | None
    gold_variant: str | None
    caveats: list[str]


class _Scores(NamedTuple):
    """The slider's figures at each of its steps, and the plots."""

    total: list[list[str]]
    by_type: dict[str, list[list[str]]]
    curve: str
    dots: list[Dot]


def evaluation_page(
    evaluation: Evaluation,
    gold: Sequence[Record],
    predicted: Sequence[Record],
    comparison: Comparison | None,
    sources: Sources,
) -> str:
    excerpts = list(compared_excerpts(gold, predicted, evaluation.match))
    chosen = choose_excerpts(excerpts)
    drawn = [excerpt for index, excerpt in enumerate(excerpts) if index in chosen]
    left_out = [excerpt for index, excerpt in enumerate(excerpts) if index not in chosen]
    return render(
        "evaluation.html",
        _ASSETS,
        evaluation=evaluation,
        sources=sources,
        records=len(gold),
        sentences=len(excerpts),
        examples=Examples(drawn, _KINDS, "sentence", left_out),
        error_kinds=ERROR_KINDS,
        heat=_heat(evaluation),
        macro_average=macro_average(evaluation),
        breakdowns=breakdown_table(evaluation),
        confusion_types=confusion_types(evaluation),
        comparison=comparison,
        comparison_table=comparison_table(comparison) if comparison else None,
        scores=_scores(evaluation, gold, predicted),
    )


def _heat(evaluation: Evaluation) -> dict[ConfusionCell, float]:
    """How strongly to shade each cell of the confusion table. The commonest mistake has 1."""
    mistakes = [number for (gold, predicted), number in evaluation.confusion.items() if gold != predicted]
    most = max(mistakes, default=1)
    return {cell: round(min(1, number / most) ** 0.5, 2) for cell, number in evaluation.confusion.items()}


def _scores(evaluation: Evaluation, gold: Sequence[Record], predicted: Sequence[Record]) -> _Scores | None:
    """None unless every prediction has a probability."""
    if evaluation.calibration_error is None:
        return None
    _, sentences = align(gold, predicted)
    by_type = counts_by_least_score(sentences, evaluation.match)
    total = [sum(at_step, Counts()) for at_step in zip(*by_type.values(), strict=True)]
    return _Scores(
        total=_figures(total),
        by_type={type_name: _figures(steps) for type_name, steps in by_type.items()},
        curve=curve_points(evaluation.judged, evaluation.total.gold),
        dots=reliability_dots(evaluation.judged),
    )


def _figures(steps: list[Counts]) -> list[list[str]]:
    """They are formatted here, since JavaScript rounds a half in another way than the tables do."""
    rows = [(counts.precision, counts.recall, counts.f1, counts.predicted, counts.correct) for counts in steps]
    return [[as_text(figure) for figure in row] for row in rows]
