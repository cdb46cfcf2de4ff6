"""Mention separators (Muis and Lu 2017): for one type, a chain over the n + 1 gaps around n words.

A gap's state is its three flags: a mention ends before it, goes on across it, or starts after it. Two states may
follow each other if they agree on whether the word between them is inside a mention, so Z is exact.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

from nnertk.structures import chain
from nnertk.structures.flags import ENDS, GOES_ON, STARTS
from nnertk.structures.masks import forbid, word_mask

OUTPUTS = 12
"""A word scores the six separators after it and the six before it that put it inside a mention."""


def to_chain(scores: Tensor, lengths: Tensor, penalty: float = 0.0) -> chain.Chain:
    """`scores` is [chain, word, OUTPUTS]. The chain's lengths are `lengths + 1`."""
    after, before = scores.where(word_mask(lengths, scores.shape[1]).unsqueeze(2), 0).chunk(2, 2)
    # The left word is outside in states 0 and STARTS (1), and the right one in 0 and ENDS (2).
    before = torch.cat([pad(before[:, :, :1], (1, 1)), before[:, :, 1:]], 2)
    state = torch.arange(8, device=scores.device)
    emissions = pad(after, (2, 0, 1, 0)) + pad(before, (0, 0, 0, 1)) - penalty * (state & STARTS)
    left = state & (ENDS | GOES_ON) > 0
    right = state & (STARTS | GOES_ON) > 0
    return chain.Chain(emissions, forbid(right.unsqueeze(1) == left).unsqueeze(0), forbid(~left), forbid(~right))


def to_states(flags: Tensor) -> Tensor:
    """[chain, word] to [chain, gap]."""
    return pad(flags & STARTS, (0, 1)) | pad(flags & ~STARTS, (1, 0))


def best(scores: chain.Chain, lengths: Tensor) -> Tensor:
    """The best flags, [chain, word]."""
    states = chain.best(scores, lengths + 1)
    return states[:, :-1] & STARTS | states[:, 1:] & ~STARTS


def probabilities(scores: chain.Chain, lengths: Tensor, spans: Tensor, longest: int) -> Tensor:
    """For each (chain, start, end): that a mention starts there, one ends there, and no gap between breaks them."""
    row, start, end = spans.unbind(1)
    state = torch.arange(8, device=spans.device)
    allowed = torch.stack([state & flag > 0 for flag in (STARTS, GOES_ON, ENDS)]).expand(len(spans), -1, -1)
    return chain.probabilities(scores, lengths + 1, chain.Stretches(row, start, end + 1, allowed), longest + 1)
