"""The paired bootstrap test: whether two systems' F1 differ by more than the luck of the test set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from nnertk.data import Record
from nnertk.errors import InputError, plural
from nnertk.evaluation.alignment import align
from nnertk.evaluation.matching import Match, assign
from nnertk.evaluation.scores import Counts

FEWEST_DOCUMENTS = 5
_DRAWN_AT_ONCE = 2**20


class Comparison(NamedTuple):
    ours: Counts
    theirs: Counts
    interval: tuple[float, float]
    """The middle 95% of the difference, over the samples."""
    p: float
    documents: int
    samples: int

    @property
    def difference(self) -> float:
        return self.ours.f1 - self.theirs.f1

    def as_dict(self) -> dict[str, Any]:
        test = {"difference": round(self.difference, 4), "interval": [round(end, 4) for end in self.interval]}
        return self.theirs.as_dict() | test | {"p": self.p, "documents": self.documents, "samples": self.samples}


def compare(
    gold: Sequence[Record],
    ours: Sequence[Record],
    theirs: Sequence[Record],
    samples: int,
    seed: int,
    match: Match = Match.STRICT,
) -> Comparison:
    """The test's result. Whole documents are drawn, since the errors in one are not independent."""
    sides = [_by_document(gold, ours, match)]
    try:
        sides.append(_by_document(gold, theirs, match))
    except InputError as error:
        raise InputError(f"the file of --against: {error.place}", error.cause, error.remedy) from None
    numbers = sorted({*sides[0], *sides[1]})
    if len(numbers) < FEWEST_DOCUMENTS:
        cause = f"the test draws whole documents, and the gold has only {plural(len(numbers), 'document')}"
        raise InputError(gold[0].place, cause, f'Give {FEWEST_DOCUMENTS} or more, each with its own "doc_id".')
    counts = np.array([[astuple(side[number]) for side in sides] for number in numbers])  # [document, side, count]
    totals = [Counts(*total) for total in counts.sum(0).tolist()]

    random, step = np.random.default_rng(seed), max(1, _DRAWN_AT_ONCE // len(counts))
    sizes = (min(step, samples - done) for done in range(0, samples, step))
    drawn = np.concatenate([counts[random.integers(len(counts), size=(size, len(counts)))].sum(1) for size in sizes])
    f1 = 200 * drawn[..., 2] / np.maximum(drawn[..., 0] + drawn[..., 1], 1)
    differences, observed = f1[:, 0] - f1[:, 1], totals[0].f1 - totals[1].f1
    # Moved to centre on zero, the samples stand for two systems that do not differ. The test set is one more.
    as_extreme = int((abs(differences - observed) >= abs(observed) - 1e-9).sum()) + 1
    low, high = np.percentile(differences, [2.5, 97.5]).tolist()
    return Comparison(totals[0], totals[1], (low, high), as_extreme / (samples + 1), len(counts), samples)


def _by_document(gold: Sequence[Record], predicted: Sequence[Record], match: Match) -> defaultdict[int, Counts]:
    counts = defaultdict[int, Counts](Counts)
    for pair in align(gold, predicted)[1]:
        partners = assign(own := set(pair.gold), set(pair.predicted), match)
        counts[pair.document].add(own, {partners.get(mention, mention) for mention in pair.predicted})
    return counts
