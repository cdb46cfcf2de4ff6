"""The fast network: a few small convolutions in place of the BiLSTM, and a span scored by its two ends."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

from nnertk.nn.dropout import Dropout
from nnertk.structures.masks import Spans, at_last_word

_DILATIONS = (1, 2, 4)


class Convolutions(nn.Module):
    """Residual layers three words wide, dilated 1, 2, 4, 1 and so on.

    A layer is one lookup and one product. Whatever lies outside a sentence is a single extra row, which goes through
    the layers like a word, so nothing is ever masked.
    """

    def __init__(self, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Linear(3 * size, size) for _ in range(layers))
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(layers))
        self.dropout = Dropout(dropout)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """[batch, word, size] to the same."""
        states = pad(inputs.flatten(0, 1), (0, 0, 1, 0))
        rows = [_neighbours(lengths, inputs.shape[1], dilation) for dilation in _DILATIONS[: len(self.filters)]]
        for number, (filters, norm) in enumerate(zip(self.filters, self.norms, strict=True)):
            windows = embedding(rows[number % len(rows)], states).flatten(1)
            states = norm(states + self.dropout(filters(windows).relu()))
        return states[1:].view(inputs.shape)


def _neighbours(lengths: Tensor, words: int, dilation: int) -> Tensor:
    """[1 + batch x word, 3]: the rows that each row reads. Row 0 is the outside."""
    device = lengths.device
    position = torch.arange(words, device=device).unsqueeze(1) + dilation * torch.arange(-1, 2, device=device)
    first_row = 1 + words * torch.arange(lengths.shape[0], device=device).view(-1, 1, 1)
    inside = (position >= 0) & (position < lengths.view(-1, 1, 1))
    return pad(((first_row + position) * inside).flatten(0, 1), (0, 0, 1, 0))


class SpanEnds(nn.Module):
    """A `SpanScorer`: one hidden layer over a span's first word, its last word and its width."""

    WIDTHS = 16
    """Wider spans share the last vector."""

    def __init__(self, input_dim: int, hidden_dim: int, outputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(input_dim, hidden_dim)
        self.last = nn.Linear(input_dim, hidden_dim, bias=False)
        self.widths = nn.Parameter(torch.zeros(self.WIDTHS, hidden_dim))
        self.output = nn.Linear(hidden_dim, outputs)
        nn.init.constant_(self.output.bias, -3.0)  # Few spans are mentions.

    def forward(self, states: Tensor, widths: int, _: object = None) -> Tensor:
        ends = self.first(states).unsqueeze(2) + at_last_word(self.last(states), widths)
        return self._score(ends, torch.arange(widths, device=states.device))

    def only(self, states: Tensor, spans: Spans, _: object = None) -> Tensor:
        start, width, _ = spans
        states = states.flatten(0, 1)
        return self._score(self.first(states[start]) + self.last(states[start + width]), width)

    def _score(self, ends: Tensor, width: Tensor) -> Tensor:
        scores: Tensor = self.output((ends + self.widths[width.clamp(max=self.WIDTHS - 1)]).relu())
        return scores
