"""The biaffine span score (Yu, Bohnet and Poesio 2020): how well a span's first and last words go together."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from nnertk.nn.growth import Layout
from nnertk.structures.masks import Spans, at_last_word


class Biaffine(nn.Module):
    """A `SpanScorer`. It starts at 0, so that adding it to another changes nothing until it is trained."""

    def __init__(self, input_dim: int, size: int, outputs: int) -> None:
        super().__init__()
        self.ends = nn.Linear(input_dim, 2 * size)
        self.weight = nn.Parameter(torch.zeros(outputs, size, size))

    def layouts(self) -> dict[Tensor, Layout]:
        return {self.weight: Layout(is_output=False)}

    def forward(self, states: Tensor, widths: int, _: object = None) -> Tensor:
        first, last = gelu(self.ends(states)).chunk(2, 2)
        return at_last_word(last, widths) @ torch.einsum("bsi,oij->bsjo", first, self.weight)

    def only(self, states: Tensor, spans: Spans, _: object = None) -> Tensor:
        start, width, _ = spans
        first, last = gelu(self.ends(states.flatten(0, 1))).chunk(2, 1)
        return torch.einsum("si,oij,sj->so", first[start], self.weight, last[start + width])
