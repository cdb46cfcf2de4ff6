"""Which positions of a padded batch are real."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

IMPOSSIBLE = -1e30
"""Not -inf, since a sum over nothing but impossible things would then have a gradient of NaN."""


class Spans(NamedTuple):
    """Some spans of a batch, each of which lies inside its sentence."""

    start: Tensor
    """Their first words, in the flattened batch."""
    width: Tensor
    """Their lengths, less 1."""
    widths: int
    """The greatest length that one may have."""


def forbid(allowed: Tensor) -> Tensor:
    """Scores of 0 where something is allowed."""
    return ~allowed * IMPOSSIBLE


def word_mask(lengths: Tensor, words: int) -> Tensor:
    """[batch, word]."""
    return torch.arange(words, device=lengths.device) < lengths.unsqueeze(1)


def span_mask(lengths: Tensor, words: int, widths: int) -> Tensor:
    """[batch, start, width]: whether the span of width + 1 words lies inside its sentence."""
    last = torch.arange(words, device=lengths.device).unsqueeze(1) + torch.arange(widths, device=lengths.device)
    return last < lengths[:, None, None]


def at_last_word(values: Tensor, widths: int) -> Tensor:
    """[batch, word, output] to [batch, start, width, output]: the value at each span's last word."""
    return pad(values, (0, 0, 0, widths - 1)).unfold(1, widths, 1).transpose(2, 3)


def spans_by_width(lengths: Tensor, words: int, widths: int) -> Tensor:
    """As `span_mask`, but [width, word of the flattened batch]."""
    words_left = lengths.unsqueeze(1) - torch.arange(words, device=lengths.device)
    return torch.arange(widths, device=lengths.device).unsqueeze(1) < words_left.flatten()


def at_last_word_by_width(values: Tensor, widths: int) -> Tensor:
    """[output, word] to [width, output, start]. Past the last word, a span has some other word's value.

    When copies of the values are read in rows that are one longer, each row starts one word later than the one before.
    """
    rows = pad(values.flatten().repeat(widths), (0, widths)).view(widths, -1)
    return rows[:, :-1].view(widths, *values.shape)


def mirrored_positions(lengths: Tensor, words: int) -> Tensor:
    """[batch, word]: each sentence's positions in reverse, and then those of its padding."""
    position = torch.arange(words, device=lengths.device)
    return torch.where(word_mask(lengths, words), lengths.unsqueeze(1) - 1 - position, position)


def mirror(values: Tensor, lengths: Tensor) -> Tensor:
    """[batch, word, ...] with each sentence reversed, and its padding still at the end."""
    batch, words = values.shape[:2]
    source = mirrored_positions(lengths, words) + words * torch.arange(batch, device=lengths.device).unsqueeze(1)
    return values.flatten(0, 1).index_select(0, source.flatten()).view(values.shape)
