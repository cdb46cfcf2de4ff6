"""The weights of taggers' votes, from who was right when they disagreed on gold sentences."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from nnertk.data.supervision import Supervision
from nnertk.taggers.base import MARKED, Answer
from nnertk.taggers.voting import Poll, Voter

_PRIOR_DEVIATION = 1.0
"""Of the logarithm of a weight, from where it stood. So a few disputes change little."""


def weighed(voters: Sequence[Voter], gold: Iterable[tuple[Sequence[Answer], Supervision]]) -> tuple[list[Voter], int]:
    """The voters with the weights under which the vote gives the gold its highest probability, and the disputes.

    This is a Bradley-Terry model, in which those who vote for a span play as a team against the others.
    """
    rows = []
    outcomes = []
    for answers, labels in gold:
        for mention, votes in Poll(voters, answers).votes():
            if labels.knows(mention) and min(votes.values()) < MARKED <= max(votes.values()):
                row = np.zeros((2, len(voters)))
                row[:, list(votes)] = [list(votes.values()), [1 - p for p in votes.values()]]
                rows.append(row)
                outcomes.append(mention in labels.true)
    if not rows:
        return list(voters), 0
    before = np.array([(voter.weight_for, voter.weight_against) for voter in voters]).T
    weights = before * np.exp(_best_changes(np.stack(rows) * before, np.array(outcomes)))
    changed = [
        voter._replace(weight_for=in_favour, weight_against=against)
        for voter, (in_favour, against) in zip(voters, weights.T.tolist(), strict=True)
    ]
    return changed, len(rows)


def _best_changes(votes: NDArray[np.float64], is_true: NDArray[np.bool_]) -> NDArray[np.float64]:
    """[for or against, voter]: the logarithms of the factors, from weighted votes [dispute, for or against, voter]."""

    def loss(changes: NDArray[np.float64]) -> float:
        in_favour, against = (votes * np.exp(changes.reshape(2, -1))).sum(2).T
        right = np.where(is_true, in_favour, against)
        return float(np.log((in_favour + against) / right).sum() + (changes**2).sum() / (2 * _PRIOR_DEVIATION**2))

    return np.asarray(minimize(loss, np.zeros(votes[0].size), method="L-BFGS-B").x).reshape(2, -1)
