"""The span BiLSTM: scores for every span from the word states inside it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from nnertk.nn.biaffine import Biaffine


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
        weight, bias = self.inputs.weight.unflatten(0, (2, -1)), self.inputs.bias.view(2, 1, -1)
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

    def only(self, states: Tensor, wanted: Tensor, _: object = None) -> Tensor:
        """[span, output] for the spans of a mask [batch, start, width], in its order, with no work on the others."""
        start, width = wanted.flatten(0, 1).nonzero().unbind(1)
        if not len(start):
            return self.bias.expand(0, -1)
        word = torch.arange(wanted.shape[0] * wanted.shape[1], device=start.device)
        inside = torch.full_like(word, -1).scatter_reduce(0, start, start + width, "amax").cummax(0).values >= word
        # The words inside a span are still neighbours when all others are gone.
        first = (inside.cumsum(0) - 1)[start]
        rightwards, leftwards = self.inputs(states.flatten(0, 1)[inside]).chunk(2, 1)
        total = self._run(0, rightwards, first, width) + self._run(1, leftwards, first + width, width) + self.bias
        return total + self.biaffine.only(states, wanted) if self.biaffine else total

    def _run(self, direction: int, projected: Tensor, origin: Tensor, width: Tensor) -> Tensor:
        """One direction's part of the scores. Spans of one `origin` are a packed sequence, up to the widest."""
        needed = origin.new_zeros(len(projected)).scatter_reduce(0, origin, width + 1, "amax")
        sizes = needed.bincount().flip(0).cumsum(0).flip(0)[1:]
        order = needed.argsort(descending=True, stable=True)
        steps: list[Tensor] = []
        cell = None
        for step, size in enumerate(sizes.tolist()):
            gates = projected.index_select(0, order[:size] + (-step if direction else step))
            if cell is not None:
                gates, cell = torch.addmm(gates, steps[-1][:size], self.recurrent[direction]), cell[:size]
            hidden, cell = _lstm_step(gates, cell)
            steps.append(hidden)
        rows = (sizes.cumsum(0) - sizes)[width] + order.argsort()[origin]
        return torch.cat(steps).index_select(0, rows) @ self.output[direction]


def _lstm_step(gates: Tensor, cell: Tensor | None) -> tuple[Tensor, Tensor]:
    """tanh(x) is 2 sigmoid(2x) - 1, and sigmoid is three times as fast on a CPU. The weights learn the 2."""
    write, keep, read, value = gates.sigmoid().chunk(4, -1)
    new = write * (2 * value - 1)
    cell = new if cell is None else torch.addcmul(new, keep, cell)
    return read * cell.tanh(), cell
