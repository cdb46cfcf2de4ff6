"""The semi-Markov CRF (Sarawagi and Cohen 2005): a sentence cut into typed segments and single outside words.

Label 0 is outside, and label t + 1 is type t. Every length is at least 1, and padding may hold any value.
Time is O(batch x words x labels x (widths + labels)), in one loop over words.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from nnertk.structures.chain import Reduce
from nnertk.structures.masks import IMPOSSIBLE, forbid, mirror, span_mask


class Scores(NamedTuple):
    spans: Tensor
    """[batch, start, width, type], against 0 for an outside word. Width w is the span of w + 1 words."""
    transitions: Tensor
    """[label, next label]."""


def log_partition(scores: Scores, lengths: Tensor) -> Tensor:
    """log Z, [batch]."""
    return _suffixes(_segments(scores, lengths), scores.transitions, lengths, torch.logsumexp)[:, 0].logsumexp((1, 2))


def score(scores: Scores, mentions: Tensor, lengths: Tensor) -> Tensor:
    """The score of a mask of mentions that do not overlap, [batch]."""
    _, words, widths, types = mentions.shape
    position = torch.arange(words, device=lengths.device)
    labels = torch.arange(1, types + 1, device=lengths.device)
    label = (mentions.any(2) * labels).sum(2)
    end = position + 1 + (mentions.any(3) * torch.arange(widths, device=lengths.device)).sum(2)
    is_start = position >= pad(end, (1, 0))[:, :-1].cummax(1).values
    moves = scores.transitions[label, label.gather(1, end.clamp(max=words - 1))]
    return scores.spans.where(mentions, 0).sum((1, 2, 3)) + moves.where(is_start & (end < lengths[:, None]), 0).sum(1)


def best(scores: Scores, lengths: Tensor) -> Tensor:
    """The best mentions, as a mask over spans."""
    _, _, widths, types = scores.spans.shape
    suffixes = _suffixes(_segments(scores, lengths), scores.transitions, lengths, torch.amax)
    start = torch.zeros_like(lengths)
    entering = torch.zeros_like(suffixes[:, 0, 0])
    chosen = []
    for word, suffix in enumerate(suffixes.unbind(1)):
        choice = (entering.unsqueeze(1) + suffix).flatten(1).argmax(1)
        here = (start == word) & (word < lengths)
        chosen.append(choice.where(here, 0))
        start = start + here * (1 + choice // (types + 1))
        entering = scores.transitions[choice % (types + 1)].where(here.unsqueeze(1), entering)
    segments: Tensor = one_hot(torch.stack(chosen, 1), widths * (types + 1)).unflatten(2, (widths, -1))
    return segments[..., 1:].bool()


def probabilities(scores: Scores, lengths: Tensor) -> Tensor:
    """Each mention's probability: all the ways to its start, times all the ways from there that begin with it."""
    segments = _segments(scores, lengths)
    suffixes = _suffixes(segments, scores.transitions, lengths, torch.logsumexp)
    mirrored = _suffixes(_mirrored(segments, lengths), scores.transitions.T, lengths, torch.logsumexp)
    ending = mirror(mirrored.logsumexp(2), lengths)  # [batch, last word, label]
    before = pad((ending.unsqueeze(3) + scores.transitions).logsumexp(2), (0, 0, 1, 0))[:, :-1]
    shares = before.unsqueeze(2) + suffixes - suffixes[:, 0].logsumexp((1, 2)).view(-1, 1, 1, 1)
    return shares[..., 1:].exp().clamp(max=1)


def _segments(scores: Scores, lengths: Tensor) -> Tensor:
    """[batch, start, width, label]."""
    batch, words, widths, _ = scores.spans.shape
    outside = forbid(torch.arange(widths, device=lengths.device) == 0).view(-1, 1).expand(batch, words, -1, 1)
    return torch.cat([outside, scores.spans], 3).where(span_mask(lengths, words, widths).unsqueeze(3), IMPOSSIBLE)


def _mirrored(segments: Tensor, lengths: Tensor) -> Tensor:
    _, words, widths, _ = segments.shape
    last = torch.arange(words, device=lengths.device).unsqueeze(1) + torch.arange(widths, device=lengths.device)
    start = (lengths.view(-1, 1, 1) - 1 - last).unsqueeze(3)
    return segments.gather(1, start.clamp(min=0).expand_as(segments)).where(start >= 0, IMPOSSIBLE)


def _suffixes(segments: Tensor, transitions: Tensor, lengths: Tensor, reduce: Reduce) -> Tensor:
    """[batch, start, width, label]: the sum or the best of all the ways to the end that begin with this segment."""
    ahead = torch.zeros_like(segments[:, 0])
    suffixes = []  # What follows a segment of each width and label.
    for word, scores in reversed(list(enumerate(segments.unbind(1)))):
        suffixes.append(scores + ahead)
        onwards = reduce(transitions + reduce(suffixes[-1], 1).unsqueeze(1), 2)
        ahead = torch.cat([onwards.where((word < lengths).unsqueeze(1), 0).unsqueeze(1), ahead[:, :-1]], 1)
    return torch.stack(suffixes[::-1], 1)
