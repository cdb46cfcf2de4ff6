"""The span BiLSTM: scores for every span from the word states inside it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from nnertk.nn.biaffine import Biaffine
from nnertk.structures.loops import Tensors, repeat
from nnertk.structures.masks import Spans


class SpanLSTM(nn.Module):
    """A span's scores are affine in the forward state after its words and the backward state before them.

    Each word's input is projected once. All spans of one width then advance together, both directions in
    one product, and each step goes straight to scores, so no [word, width, hidden] tensor is ever built.
    Time is O(words x widths x hidden^2).
    """

    def __init__(self, input_dim: int, hidden_dim: int, outputs: int, biaffine_dim: int = 0) -> None:
        super().__init__()
        bound = hidden_dim**-0.5
        self.inputs = nn.Linear(input_dim, 2 * 4 * hidden_dim)
        self.recurrent = nn.Parameter(torch.empty(2, hidden_dim, 4 * hidden_dim).uniform_(-bound, bound))
        self.output = nn.Parameter(torch.empty(2, hidden_dim, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.full((outputs,), -3.0))  # Few spans are mentions.
        self.biaffine = Biaffine(input_dim, biaffine_dim, outputs) if biaffine_dim else None

    def forward(self, states: Tensor, widths: int, _: object = None) -> Tensor:
        """[batch, word, input] to [batch, start, width, output], for `widths` of at most the padded length.

        A span that lies inside its sentence reads no padding. The others hold values that mean nothing.
        """
        batch, words, _ = states.shape
        by_word = states.transpose(0, 1)
        weight = self.inputs.weight.unflatten(0, (2, -1))
        bias = self.inputs.bias.view(2, 1, -1)
        # [direction, word x batch, gates], word by word, so that moving on one word is a slice.
        projected = torch.baddbmm(bias, torch.stack([by_word, by_word.flip(0)]).flatten(1, 2), weight.mT)
        hidden, cell = _lstm_step(projected, None)
        scores = []
        for width in range(widths):
            if width:
                projected = projected[:, batch:]
                gates = torch.baddbmm(projected, hidden[:, :-batch], self.recurrent)
                hidden, cell = _lstm_step(gates, cell[:, :-batch])
            rightwards, leftwards = torch.bmm(hidden, self.output).view(2, words - width, batch, -1)
            scores.append(pad(rightwards + leftwards.flip(0), (0, 0, 0, 0, 0, width)))
        total = torch.stack(scores).permute(2, 1, 0, 3) + self.bias
        return total + self.biaffine.forward(states, widths) if self.biaffine else total

    def only(self, states: Tensor, spans: Spans, _: object = None) -> Tensor:
        """[span, output] for these spans, with no work on the others."""
        start, width, widths = spans
        words = start.new_zeros(states.shape[0] * states.shape[1] + 1)
        opened, closed = (words.scatter_add(0, edge, torch.ones_like(edge)) for edge in (start, start + width + 1))
        inside = (opened - closed).cumsum(0)[:-1] > 0
        # The words inside a span are still neighbours when all others are gone.
        first = (inside.cumsum(0) - 1)[start]
        rightwards, leftwards = self.inputs(states.flatten(0, 1)[inside]).chunk(2, 1)
        total = self._run(0, rightwards, first, width, widths) + self._run(1, leftwards, first + width, width, widths)
        total = total + self.bias
        return total + self.biaffine.only(states, spans) if self.biaffine else total

    def _run(self, direction: int, projected: Tensor, origin: Tensor, width: Tensor, widths: int) -> Tensor:
        """One direction's part of the scores. Spans of one `origin` are a packed sequence, up to the widest."""
        needed = origin.new_zeros(projected.shape[0]).scatter_reduce(0, origin, width + 1, "amax")
        ordered, order = needed.sort(descending=True, stable=True)
        recurrent = self.recurrent[direction]

        def advance(word: Tensor, left: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensors, Tensors]:
            hidden, cell = _lstm_step(torch.addmm(projected.index_select(0, word), hidden, recurrent), cell)
            size = (left > 1).sum()
            return (word[:size] + (-1 if direction else 1), left[:size] - 1, hidden[:size], cell[:size]), (hidden,)

        size = (ordered > 0).sum()
        zeros = projected.new_zeros(order[:size].shape[0], recurrent.shape[0])
        (steps,) = repeat(advance, (order[:size], ordered[:size], zeros, zeros))
        # `steps` has a row for each sequence that is still running: all those of step 0, then of step 1, and so on.
        step_numbers = torch.arange(widths, device=origin.device).unsqueeze(1)
        rows_before_step = torch.minimum(ordered[:size], step_numbers).sum(1)
        place_in_step = order.argsort()[origin]
        return steps.index_select(0, rows_before_step[width] + place_in_step) @ self.output[direction]


def _lstm_step(gates: Tensor, cell: Tensor | None) -> tuple[Tensor, Tensor]:
    """tanh(x) is 2 sigmoid(2x) - 1, and sigmoid is three times as fast on a CPU. The weights learn the 2."""
    write, keep, read, value = gates.sigmoid().chunk(4, -1)
    new = write * (2 * value - 1)
    cell = new if cell is None else torch.addcmul(new, keep, cell)
    return read * cell.tanh(), cell
