"""A linear chain: one state at each position. The CRFs and mention separators differ only in their states.

Every length is at least 1, and padding may hold any value. Time is O(chains x positions x states^2), in one
loop over positions.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from nnertk.structures.masks import IMPOSSIBLE, mirror, word_mask

Reduce = Callable[[Tensor, int], Tensor]


class Chain(NamedTuple):
    """What is forbidden scores `IMPOSSIBLE`."""

    emissions: Tensor
    """[chain, position, state]."""
    transitions: Tensor
    """[chain or 1, state, next state]."""
    first: Tensor
    """[state]: the score of beginning in it."""
    last: Tensor
    """[state]: of ending in it."""


class Stretches(NamedTuple):
    """Runs of positions, each with the states allowed at its first, middle and last ones. All begin [stretch]."""

    chain: Tensor
    start: Tensor
    end: Tensor
    """Exclusive."""
    allowed: Tensor
    """[stretch, 3, state]. A stretch of one position must satisfy both its first and its last."""


def log_partition(chain: Chain, lengths: Tensor) -> Tensor:
    """log Z, [chain]."""
    return (chain.first + _suffixes(chain, lengths, torch.logsumexp)[:, 0]).logsumexp(1)


def score(chain: Chain, states: Tensor, lengths: Tensor) -> Tensor:
    """The score of the states [chain, position], [chain]."""
    mask = word_mask(lengths, states.shape[1])
    size = chain.emissions.shape[2]
    emitted = chain.emissions.gather(2, states.unsqueeze(2)).squeeze(2).where(mask, 0)
    moves = chain.transitions.flatten(1).expand(len(states), -1).gather(1, states[:, :-1] * size + states[:, 1:])
    ends = chain.first[states[:, 0]] + chain.last[states.gather(1, lengths.unsqueeze(1) - 1).squeeze(1)]
    return emitted.sum(1) + moves.where(mask[:, 1:], 0).sum(1) + ends


def best(chain: Chain, lengths: Tensor) -> Tensor:
    """The best states, [chain, position], with state 0 in the padding."""
    transitions = chain.transitions.expand(len(lengths), -1, -1)
    rows = torch.arange(len(lengths), device=lengths.device)
    entering = chain.first
    states = []
    for suffix in _suffixes(chain, lengths, torch.amax).unbind(1):
        states.append((entering + suffix).argmax(1))
        entering = transitions[rows, states[-1]]
    return torch.stack(states, 1).where(word_mask(lengths, len(states)), 0)


def probabilities(chain: Chain, lengths: Tensor, stretches: Stretches, longest: int) -> Tensor:
    """The probability that each stretch, of at most `longest` positions, has only its allowed states."""
    backwards = Chain(mirror(chain.emissions, lengths), chain.transitions.mT, chain.last, chain.first)
    prefixes = mirror(_suffixes(backwards, lengths, torch.logsumexp), lengths)
    suffixes = _suffixes(chain, lengths, torch.logsumexp)
    row, start, end, allowed = stretches
    transitions = chain.transitions.expand(len(lengths), -1, -1)[row]
    inside = prefixes[row, start].where(allowed[:, 0], IMPOSSIBLE)
    for offset in range(1, longest):
        position = torch.minimum(start + offset, end - 1)
        moved = (inside.unsqueeze(2) + transitions).logsumexp(1) + chain.emissions[row, position]
        moved = moved.where(allowed[:, 1] | (position == end - 1).unsqueeze(1), IMPOSSIBLE)
        inside = moved.where((start + offset < end).unsqueeze(1), inside)
    whole = (inside + suffixes[row, end - 1] - chain.emissions[row, end - 1]).where(allowed[:, 2], IMPOSSIBLE)
    return (whole.logsumexp(1) - (chain.first + suffixes[:, 0]).logsumexp(1)[row]).exp().clamp(max=1)


def _suffixes(chain: Chain, lengths: Tensor, reduce: Reduce) -> Tensor:
    """[chain, position, state]: the sum or the best of all the ways to the end, this position's emission included."""
    mask = word_mask(lengths, chain.emissions.shape[1]).unsqueeze(2)
    emissions = chain.emissions.where(mask, 0).unbind(1)
    is_real = mask.unbind(1)
    suffixes = [emissions[-1] + chain.last]
    for emitted, goes_on in zip(emissions[-2::-1], is_real[:0:-1], strict=True):
        onwards = reduce(chain.transitions + suffixes[-1].unsqueeze(1), 2)
        suffixes.append(emitted + onwards.where(goes_on, chain.last))
    return torch.stack(suffixes[::-1], 1)
