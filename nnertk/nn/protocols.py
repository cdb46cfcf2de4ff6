"""What a model asks of its encoder. `WordEncoder` and `FeatureEncoder` are the two that nnertk has."""

from collections.abc import Callable, Mapping
from typing import Protocol

from torch import Tensor

from nnertk.structures.masks import Spans

Batch = Mapping[str, Tensor]
"""The preprocessor's arrays on the model's device, and in training the model's targets too."""


class SpanScorer(Protocol):
    def __call__(self, states: Tensor, widths: int, batch: Batch) -> Tensor:
        """[batch, start, width, output]. A span that leaves its sentence may have any value."""

    def only(self, states: Tensor, spans: Spans, batch: Batch) -> Tensor:
        """[span, output] for these spans."""


class Encoder(Protocol):
    size: int

    def __call__(self, batch: Batch) -> list[Tensor]:
        """The word states [batch, word, size] of each of its networks."""

    def word_scorer(self, outputs: int, blocks: int) -> Callable[[Tensor], Tensor]:
        """A new layer from states to [batch, word, output]. The outputs are [block, type, ...]."""

    def span_scorer(self, outputs: int) -> SpanScorer:
        """A new layer from states to spans' scores."""
