"""Hand-crafted features as an encoder: a word's state is the sum of its features' weights, and is its scores."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding_bag, pad

from nnertk.config.settings import OptimizerSettings
from nnertk.features.index import Features
from nnertk.features.templates import Anchor
from nnertk.nn.growth import Layout, Table
from nnertk.nn.protocols import Batch, SpanScorer
from nnertk.structures.masks import Spans, at_last_word


class FeatureWeights(nn.Module):
    """A weight for each feature and output."""

    def __init__(self, layout: Layout, features: int, outputs: int, dropout: float, sparse: bool) -> None:
        super().__init__()
        self._layout = layout
        self.name = "word" if layout.table is Table.WORD_FEATURES else "span"
        self.dropout = dropout
        self.sparse = sparse
        self.weight = nn.Parameter(torch.zeros(features + 1, outputs))

    def layouts(self) -> dict[Tensor, Layout]:
        return {self.weight: self._layout}

    def forward(self, batch: Batch) -> Tensor:
        rows = batch[f"{self.name}_rows"]
        offsets = batch[f"{self.name}_offsets"]
        kept = dropout(self.weight.new_ones(len(rows)), self.dropout) if self.training and self.dropout else None
        sums = embedding_bag(
            rows, self.weight, offsets.flatten(), mode="sum", sparse=self.sparse, per_sample_weights=kept
        )
        return sums.view(*offsets.shape, -1)


class FeatureEncoder(nn.Module):
    def __init__(
        self, features: Features, size: int, blocks: int, dropout: float, optimizer: OptimizerSettings
    ) -> None:
        super().__init__()
        # Sparse gradients make a step touch only the batch's rows. Adam, clipping and decay would touch them all.
        plain_adagrad = optimizer.name == "adagrad" and not optimizer.clip and not optimizer.weight_decay
        self._weights = partial(FeatureWeights, dropout=dropout, sparse=plain_adagrad or optimizer.name == "lbfgs")
        word_features, self._span_features = features.sizes
        self.size = size
        self.words = self._weights(Layout(Table.WORD_FEATURES, blocks), word_features, size)

    def forward(self, batch: Batch) -> list[Tensor]:
        return [self.words(batch)]

    def word_scorer(self, outputs: int, blocks: int) -> Callable[[Tensor], Tensor]:
        return lambda states: states[:, :, :outputs]

    def span_scorer(self, outputs: int) -> SpanScorer:
        return SpanFeatures(self._weights(Layout(Table.SPAN_FEATURES), self._span_features, outputs))


class SpanFeatures(nn.Module):
    """A span's own features, those of its two edges, and its n-grams, which are a difference of prefix sums."""

    def __init__(self, table: FeatureWeights) -> None:
        super().__init__()
        self.table = table

    def forward(self, states: Tensor, widths: int, batch: Batch) -> Tensor:
        """[batch, start, width, output]. The end of `states` is what a span's last word adds."""
        places = self.table(batch)
        first, last, bigrams, trigrams = places[:, :, : len(Anchor)].unbind(2)
        of_span = places[:, :, len(Anchor) :][:, :, :widths]
        scores = first.unsqueeze(2) + at_last_word(last + states[:, :, -last.shape[2] :], widths)
        for skip, ngrams in ((1, bigrams), (2, trigrams)):
            scores = scores + pad(at_last_word(ngrams, widths).cumsum(2), (0, 0, skip, 0))[:, :, :widths]
        total: Tensor = scores + pad(of_span, (0, 0, 0, widths - of_span.shape[2]))
        return total

    def only(self, states: Tensor, spans: Spans, batch: Batch) -> Tensor:
        return self.forward(states, spans.widths, batch).flatten(0, 1)[spans.start, spans.width]
