"""The mention hypergraph (Lu and Roth 2015) for one type, in closed form.

It is the segmental hypergraph with one node I(j) for all the mentions that pass word j:

    inside[j] = logaddexp(IX[j], II[j] + softplus(IX[j]) + inside[j + 1])
    z[i]      = logaddexp(TX[i], TI[i] + inside[i])
    log Z     = sum of z over starts

This lets every start choose for itself at a shared node, which no hyperpath can. So Z counts spurious structures,
and the probabilities of the valid ones sum to less than 1. A hyperedge scores once for each start that reaches it.
The recursion unrolls to cumulative sums, taken in float64 since they run the length of a sentence.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad, relu, softplus

from nnertk.structures.flags import ENDS, GOES_ON, STARTS
from nnertk.structures.masks import word_mask

_PAST_THE_END = -1e9  # The gradient of logcumsumexp is lost to rounding beside `IMPOSSIBLE`.


class Scores(NamedTuple):
    """Each is [chain, word]. Padding may hold any value."""

    tx: Tensor
    ti: Tensor
    ii: Tensor
    ix: Tensor


def log_partition(scores: Scores, lengths: Tensor) -> Tensor:
    """log Z, [chain]."""
    clean, mask = _without_padding(scores, lengths)
    inside, _ = _inside(clean, mask, softplus, torch.logcumsumexp)
    return torch.logaddexp(clean.tx, clean.ti + inside).where(mask, 0).sum(1).to(scores.tx.dtype)


def score(scores: Scores, flags: Tensor, lengths: Tensor) -> Tensor:
    """The score of the hyperpath that has the flags [chain, word], [chain]."""
    starts, ends, goes_on = (flags & flag > 0 for flag in (STARTS, ENDS, GOES_ON))
    shared = _starts_reaching(starts, goes_on) * (scores.ix.where(ends, 0) + scores.ii.where(goes_on, 0))
    return (torch.where(starts, scores.ti, scores.tx) + shared).where(word_mask(lengths, flags.shape[1]), 0).sum(1)


def best(scores: Scores, lengths: Tensor) -> Tensor:
    """The best flags, [chain, word]. Every start makes the same best choice at a node, so they are never spurious."""
    (tx, ti, ii, ix), mask = clean = _without_padding(scores, lengths)
    inside, _ = _inside(*clean, relu, lambda values, axis: values.cummax(axis).values)
    starts = (ti + inside > tx) & mask
    goes_on = ii + relu(ix) + _next(inside) > ix
    reached = _starts_reaching(starts, goes_on) > 0
    return STARTS * starts + reached * (ENDS * (~goes_on | (ix > 0)) + GOES_ON * goes_on)


def probabilities(scores: Scores, lengths: Tensor, spans: Tensor) -> Tensor:
    """For each (chain, start, end), the share of Z in which that start leads to that end."""
    (tx, ti, ii, ix), _ = clean = _without_padding(scores, lengths)
    inside, reach = _inside(*clean, softplus, torch.logcumsumexp)
    entering = ti - reach - torch.logaddexp(tx, ti + inside)
    leaving = reach + ix + softplus(ii + _next(inside))
    row, start, end = spans.unbind(1)
    return (entering[row, start] + leaving[row, end - 1]).exp().to(scores.tx.dtype)


def _without_padding(scores: Scores, lengths: Tensor) -> tuple[Scores, Tensor]:
    mask = word_mask(lengths, scores.tx.shape[1])
    dtype = torch.float32 if mask.is_mps else torch.float64  # MPS has nothing wider.
    return Scores(*(part.to(dtype).where(mask, 0) for part in scores)), mask


def _inside(
    scores: Scores, mask: Tensor, may_end: Callable[[Tensor], Tensor], accumulate: Callable[[Tensor, int], Tensor]
) -> tuple[Tensor, Tensor]:
    """The sum or the best of all that lies below each I(j), and the score of going on from word 0 to j."""
    reach = pad(scores.ii + may_end(scores.ix), (1, 0))[:, :-1].cumsum(1)
    ending = (reach + scores.ix).where(mask, _PAST_THE_END)
    return accumulate(ending.flip(1), 1).flip(1) - reach, reach


def _next(inside: Tensor) -> Tensor:
    return pad(inside[:, 1:], (0, 1), value=_PAST_THE_END)


def _starts_reaching(starts: Tensor, goes_on: Tensor) -> Tensor:
    """How many starts lead to each word."""
    so_far = starts.cumsum(1)
    return so_far - pad(so_far.where(~goes_on, 0), (1, 0))[:, :-1].cummax(1).values
