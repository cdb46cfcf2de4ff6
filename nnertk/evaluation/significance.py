"""The paired bootstrap test: whether two systems' F1 differ by more than the luck of the test set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnertk.data import Record
from nnertk.errors import InputError, plural
from nnertk.evaluation.alignment import align
from nnertk.evaluation.matching import Match, assign
from nnertk.evaluation.scores import Counts

FEWEST_DOCUMENTS = 5
_DRAWN_AT_ONCE = 2**20


class Comparison(NamedTuple):
    """The result of the test, with the totals of the two systems."""

    ours: Counts
    theirs: Counts
    interval: tuple[float, float]
    """The 95% confidence interval of the difference in F1."""
    p: float
    documents: int
    samples: int

    @property
    def difference(self) -> float:
        return self.ours.f1 - self.theirs.f1

    def as_dict(self) -> dict[str, Any]:
        return {
            **self.theirs.as_dict(),
            "difference": round(self.difference, 4),
            "interval": [round(end, 4) for end in self.interval],
            "p": self.p,
            "documents": self.documents,
            "samples": self.samples,
        }


def compare(
    gold: Sequence[Record],
    ours: Sequence[Record],
    theirs: Sequence[Record],
    samples: int,
    seed: int,
    match: Match = Match.STRICT,
) -> Comparison:
    """Test two systems' predictions on one gold. It resamples documents, since errors in one are not independent."""
    our_counts = _by_document(gold, ours, match)
    try:
        their_counts = _by_document(gold, theirs, match)
    except InputError as error:
        raise InputError(f"the file of --against: {error.place}", error.cause, error.remedy) from None
    numbers = sorted(our_counts.keys() | their_counts.keys())
    if len(numbers) < FEWEST_DOCUMENTS:
        cause = f"the test draws whole documents, and the gold has only {plural(len(numbers), 'document')}"
        raise InputError(gold[0].place, cause, f'Give {FEWEST_DOCUMENTS} or more, each with its own "doc_id".')
    counts = np.array([[astuple(our_counts[number]), astuple(their_counts[number])] for number in numbers])
    our_total, their_total = (Counts(*total) for total in counts.sum(0).tolist())
    observed = our_total.f1 - their_total.f1

    differences = _resampled_differences(counts, samples, seed)
    low, high = np.percentile(differences, [2.5, 97.5]).tolist()
    # Centred on zero, the samples stand for two systems that do not differ. The test set counts as one more sample.
    as_extreme = int((abs(differences - observed) >= abs(observed) - 1e-9).sum())
    p = (as_extreme + 1) / (samples + 1)
    return Comparison(our_total, their_total, (low, high), p, len(numbers), samples)


def _resampled_differences(counts: NDArray[np.int64], samples: int, seed: int) -> NDArray[np.float64]:
    """The difference in F1 on each bootstrap sample. `counts` is [document, system, the three fields of `Counts`]."""
    random = np.random.default_rng(seed)
    documents = len(counts)
    chunk = max(1, _DRAWN_AT_ONCE // documents)
    totals = []
    for done in range(0, samples, chunk):
        drawn = random.integers(documents, size=(min(chunk, samples - done), documents))
        totals.append(counts[drawn].sum(1))
    gold, predicted, correct = np.concatenate(totals).T  # Each is [system, sample].
    f1 = 200 * correct / np.maximum(gold + predicted, 1)
    differences: NDArray[np.float64] = f1[0] - f1[1]
    return differences


def _by_document(gold: Sequence[Record], predicted: Sequence[Record], match: Match) -> defaultdict[int, Counts]:
    counts: defaultdict[int, Counts] = defaultdict(Counts)
    _, sentences = align(gold, predicted)
    for sentence in sentences:
        gold_mentions = set(sentence.gold)
        partners = assign(gold_mentions, set(sentence.predicted), match)
        predicted_mentions = {partners.get(mention, mention) for mention in sentence.predicted}
        counts[sentence.document].add(gold_mentions, predicted_mentions)
    return counts
