"""Flat mentions as the states of a chain: 0 is outside, and each type has Begin, Inside, Last and Unit."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from nnertk.structures import chain
from nnertk.structures.masks import forbid
from nnertk.structures.predictions import Predictions

BEGIN, INSIDE, LAST, UNIT = range(4)


def to_states(mentions: Iterable[tuple[int, int, int]], length: int) -> list[int]:
    """Each word's state, for mentions that do not overlap."""
    states = [0] * length
    for start, end, type_ in mentions:
        letters = [UNIT] if end - start == 1 else [BEGIN, *[INSIDE] * (end - start - 2), LAST]
        states[start:end] = [1 + 4 * type_ + letter for letter in letters]
    return states


def to_chain(scores: Tensor, transitions: Tensor, penalty: float = 0.0) -> chain.Chain:
    """`scores` is [chain, word, 4 x types], against 0 for outside. Only well-formed sequences are possible."""
    opens, closes, type_ = _roles(torch.arange(scores.shape[2] + 1, device=scores.device))
    follows = torch.where(closes.unsqueeze(1), opens, ~opens & (type_.unsqueeze(1) == type_))
    emissions = pad(scores, (1, 0)) - penalty * (opens & (type_ >= 0))
    return chain.Chain(emissions, transitions + forbid(follows), forbid(opens), forbid(closes))


def decode(scores: chain.Chain, lengths: Tensor) -> Predictions:
    """The mentions of the best sequence, each with its probability."""
    states = chain.best(scores, lengths)
    opens, closes, type_ = _roles(states)
    row, start = (opens & (states > 0)).nonzero(as_tuple=True)
    end = (closes & (states > 0)).nonzero()[:, 1] + 1
    spans = torch.stack([row, start, end, type_[row, start]], 1)
    return Predictions(spans, probabilities(scores, lengths, spans, max((end - start).tolist(), default=0)))


def probabilities(scores: chain.Chain, lengths: Tensor, spans: Tensor, longest: int) -> Tensor:
    """Of the mentions [mention, 4], as in `Predictions`, which have at most `longest` words."""
    row, start, end, type_ = spans.unbind(1)
    letters = torch.arange(UNIT, device=spans.device).where((end - start > 1).unsqueeze(1), UNIT)
    allowed = one_hot(1 + 4 * type_.unsqueeze(1) + letters, scores.emissions.shape[2]).bool()
    return chain.probabilities(scores, lengths, chain.Stretches(row, start, end, allowed), longest)


def _roles(states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Whether no mention goes on into each state, whether none goes on from it, and its type, -1 for outside."""
    letter = (states - 1) % 4  # Outside falls on Unit.
    return (letter == BEGIN) | (letter == UNIT), letter >= LAST, (states - 1) // 4
