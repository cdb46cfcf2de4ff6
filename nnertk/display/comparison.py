"""Gold and predicted marks as one list, in which each has its verdict and its cell of the confusion table."""

from collections.abc import Iterable, Mapping

from nnertk.data import Mention
from nnertk.display.marks import ConfusionCell, Mark, as_pair, in_order
from nnertk.evaluation.matching import Match, assign
from nnertk.evaluation.verdicts import Verdict, pair_errors


def compare_marks(gold: Iterable[Mark], predicted: Iterable[Mark], partners: Mapping[Mention, Mention]) -> list[Mark]:
    """`partners` has the gold mention of each prediction that is correct, as `assign` gives it."""
    gold_marks = {mark.mention: mark._replace(score=None) for mark in gold}
    predicted_marks = {mark.mention: mark for mark in predicted}
    gold_cells, predicted_cells = _confusion_cells(set(gold_marks), set(predicted_marks))

    def gold_mark(mention: Mention, verdict: Verdict) -> Mark:
        return gold_marks[mention]._replace(verdict=verdict, cell=gold_cells.get(mention))

    def predicted_mark(mention: Mention, verdict: Verdict) -> Mark:
        return predicted_marks[mention]._replace(verdict=verdict, cell=predicted_cells[mention])

    marks: list[Mark] = []
    for prediction, target in sorted(partners.items()):
        correct = predicted_mark(prediction, Verdict.CORRECT)
        if prediction == target:
            marks.append(correct)
        else:
            marks += as_pair(correct, gold_mark(target, Verdict.MATCHED), len(marks))

    missed = gold_marks.keys() - partners.values()
    false = predicted_marks.keys() - partners.keys()
    near_misses = pair_errors(missed, false)
    for target, prediction in near_misses.items():
        verdict = Verdict.WRONG_BOUNDARY if target.type == prediction.type else Verdict.WRONG_TYPE
        marks += as_pair(predicted_mark(prediction, verdict), gold_mark(target, Verdict.EXPECTED), len(marks))
    marks += [gold_mark(mention, Verdict.MISSED) for mention in missed.difference(near_misses)]
    marks += [predicted_mark(mention, Verdict.FALSE) for mention in false.difference(near_misses.values())]
    return in_order(marks)


def _confusion_cells(
    gold: set[Mention], predicted: set[Mention]
) -> tuple[dict[Mention, ConfusionCell], dict[Mention, ConfusionCell]]:
    """The cells of the gold mentions whose span was not predicted, and those of the predictions."""
    on_same_span = assign(gold, predicted, Match.BOUNDARY)
    gold_cells: dict[Mention, ConfusionCell] = {}
    for mention in gold.difference(on_same_span.values()):
        gold_cells[mention] = (mention.type, None)
    predicted_cells: dict[Mention, ConfusionCell] = {}
    for mention in predicted:
        target = on_same_span.get(mention)
        predicted_cells[mention] = (target.type if target else None, mention.type)
    return gold_cells, predicted_cells
