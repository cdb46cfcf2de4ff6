"""Hand-crafted features as an encoder: a word's state is the sum of its features' weights, and is its scores."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding_bag, pad

from nnertk.config.settings import Settings
from nnertk.data.examples import Example
from nnertk.features.index import Features, Index, Rows
from nnertk.features.templates import Anchor
from nnertk.structures.masks import at_last_word


def feature_tensors(index: Index, examples: Sequence[Example]) -> dict[str, Tensor]:
    """For words and for spans, the rows of all their features, and where each one's begin among them."""
    words, spans = zip(*map(index, examples), strict=True)
    return _bags("word", words) | _bags("span", spans)


def _bags(name: str, sentences: Sequence[Rows]) -> dict[str, Tensor]:
    rows = np.zeros((len(sentences), max(map(len, sentences)), *sentences[0].shape[1:]), np.int32)
    for target, sentence in zip(rows, sentences, strict=True):
        target[: len(sentence)] = sentence
    sizes = np.count_nonzero(rows, -1)
    offsets = sizes.cumsum().reshape(sizes.shape) - sizes
    return {
        f"{name}_rows": torch.from_numpy(rows[rows > 0]).long(),
        f"{name}_offsets": torch.from_numpy(offsets).long(),
    }


class Table(nn.Module):
    """A weight for each feature and output."""

    def __init__(self, name: str, features: int, outputs: int, settings: Settings) -> None:
        super().__init__()
        self.name, self.dropout = name, settings.input_dropout
        # A step then touches only the batch's rows. Adam, clipping and decay would touch them all anyway.
        plain_adagrad = settings.optimizer == "adagrad" and not settings.clip and not settings.weight_decay
        self.sparse = plain_adagrad or settings.optimizer == "lbfgs"
        self.weight = nn.Parameter(torch.zeros(features + 1, outputs))

    def forward(self, inputs: Mapping[str, Tensor]) -> Tensor:
        rows, offsets = inputs[f"{self.name}_rows"], inputs[f"{self.name}_offsets"]
        kept = dropout(self.weight.new_ones(len(rows)), self.dropout) if self.training and self.dropout else None
        sums = embedding_bag(
            rows, self.weight, offsets.flatten(), mode="sum", sparse=self.sparse, per_sample_weights=kept
        )
        return sums.view(*offsets.shape, -1)


class FeatureEncoder(nn.Module):
    """Stands where `WordEncoder` does. Its states have the size that the model asks for."""

    def __init__(self, settings: Settings, features: Features, size: int) -> None:
        super().__init__()
        self.settings, self.size = settings, size
        word_features, self._span_features = features.sizes
        self.words = Table("word", word_features, size, settings)
        self.transformers = nn.ModuleList()

    def forward(self, inputs: Mapping[str, Tensor]) -> list[Tensor]:
        return [self.words(inputs)]

    def word_tables(self) -> list[Tensor]:
        return []

    def word_scorer(self, outputs: int) -> nn.Module:
        return _Leading(outputs)

    def span_scorer(self, outputs: int) -> nn.Module:
        return SpanFeatures(Table("span", self._span_features, outputs, self.settings))


class _Leading(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.outputs = outputs

    def forward(self, states: Tensor) -> Tensor:
        return states[:, :, : self.outputs]


class SpanFeatures(nn.Module):
    """A span's own features, those of its two edges, and its n-grams, which are a difference of prefix sums."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self.table = table

    def forward(self, states: Tensor, widths: int, inputs: Mapping[str, Tensor]) -> Tensor:
        """[batch, start, width, output]. The end of `states` is what a span's last word adds."""
        places = self.table(inputs)
        first, last, bigrams, trigrams = places[:, :, : len(Anchor)].unbind(2)
        own = places[:, :, len(Anchor) :][:, :, :widths]
        scores = first.unsqueeze(2) + at_last_word(last + states[:, :, -last.shape[2] :], widths)
        for skip, ngrams in ((1, bigrams), (2, trigrams)):
            scores = scores + pad(at_last_word(ngrams, widths).cumsum(2), (0, 0, skip, 0))[:, :, :widths]
        total: Tensor = scores + pad(own, (0, 0, 0, widths - own.shape[2]))
        return total
