"""The word encoder: a language model and a word's own inputs, fed to a BiLSTM as in both papers, or to convolutions."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import cycle

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from nnertk.config.settings import LSTMSettings, SpanSettings
from nnertk.nn.bilstm import BiLSTM
from nnertk.nn.convolutions import Convolutions, SpanEnds
from nnertk.nn.dropout import Dropout
from nnertk.nn.embeddings import Embeddings
from nnertk.nn.growth import Layout
from nnertk.nn.language_model import LanguageModel
from nnertk.nn.memory import Memory
from nnertk.nn.protocols import Batch, SpanScorer
from nnertk.nn.spans import SpanLSTM
from nnertk.nn.transformer import Transformer


class Network(nn.Module):
    """Equations 1 to 4 of the local paper."""

    def __init__(self, embeddings: Embeddings, contextual_dim: int, dropout: float, settings: LSTMSettings) -> None:
        super().__init__()
        self.embeddings = embeddings
        sizes = [embeddings.size + contextual_dim] + [2 * settings.hidden_dim] * settings.layers
        self.layers = nn.ModuleList(BiLSTM(size, settings.hidden_dim) for size in sizes[:-1])
        self.input_dropout = Dropout(dropout)
        self.hidden_dropout = Dropout(settings.hidden_dropout)
        self.size = sizes[-1]
        self.memory = Memory(self.size) if settings.memory else None

    def forward(self, batch: Batch, contextual: Tensor | None) -> Tensor:
        parts = self.embeddings(batch) + ([] if contextual is None else [contextual])
        states: Tensor = self.input_dropout(torch.cat(parts, 2))
        for layer in self.layers:
            states = self.hidden_dropout(layer(states, batch["lengths"]))
        return self.memory(states, batch["forms"], batch["lengths"]) if self.memory else states


class ConvolutionalNetwork(nn.Module):
    """What depends on a word's form alone is brought to the layers' size once for each distinct form of a batch."""

    def __init__(self, embeddings: Embeddings, contextual_dim: int, dropout: float, settings: LSTMSettings) -> None:
        super().__init__()
        self.embeddings = embeddings
        self.size = settings.hidden_dim
        by_form = embeddings.form_size
        by_place = embeddings.size - embeddings.form_size + contextual_dim
        self.forms = nn.Sequential(nn.Linear(by_form, self.size), nn.LayerNorm(self.size)) if by_form else None
        self.places = nn.Linear(by_place, self.size) if by_place else None
        self.input_dropout = Dropout(dropout)
        self.layers = Convolutions(self.size, settings.layers, settings.hidden_dropout)
        self.memory = Memory(self.size) if settings.memory else None

    def forward(self, batch: Batch, contextual: Tensor | None) -> Tensor:
        parts = []
        if self.forms:
            forms = self.forms(self.input_dropout(torch.cat(self.embeddings.of_forms(batch), 1)))
            parts.append(embedding(batch["forms"], forms))
        if self.places:
            inputs = self.embeddings.of_tags(batch) + ([] if contextual is None else [contextual])
            parts.append(self.places(self.input_dropout(torch.cat(inputs, 2))))
        states: Tensor = self.layers(sum(parts[1:], parts[0]), batch["lengths"])
        return self.memory(states, batch["forms"], batch["lengths"]) if self.memory else states


NETWORKS: dict[str, type[Network | ConvolutionalNetwork]] = {"lstm": Network, "cnn": ConvolutionalNetwork}


class WordScorer(nn.Linear):
    """A linear layer whose outputs are [block, type, ...]."""

    def __init__(self, inputs: int, outputs: int, blocks: int) -> None:
        super().__init__(inputs, outputs)
        self._blocks = blocks

    def layouts(self) -> dict[Tensor, Layout]:
        return dict.fromkeys(self.parameters(), Layout(blocks=self._blocks))


class WordEncoder(nn.Module):
    """Networks of one shape. They share a language model or a frozen transformer, and each tunes a copy of its own."""

    def __init__(
        self,
        networks: Sequence[Network | ConvolutionalNetwork],
        transformer: Transformer | None,
        language_model: LanguageModel | None,
        spans: SpanSettings,
    ) -> None:
        super().__init__()
        self.size = networks[0].size
        self._spans = spans
        self.networks = nn.ModuleList(networks)
        self.language_model = language_model
        self.transformers = nn.ModuleList([transformer] if transformer else [])
        if transformer and not transformer.frozen:
            self.transformers.extend(deepcopy(transformer) for _ in networks[1:])

    def forward(self, batch: Batch) -> list[Tensor]:
        pretrained = [self.language_model] if self.language_model else self.transformers
        contextual = [model(batch) for model in pretrained] or [None]
        return [network(batch, states) for network, states in zip(self.networks, cycle(contextual))]

    def word_scorer(self, outputs: int, blocks: int) -> nn.Module:
        return WordScorer(self.size, outputs, blocks)

    def span_scorer(self, outputs: int) -> SpanScorer:
        if self._spans.span_layer == "ends":
            return SpanEnds(self.size, self._spans.span_dim, outputs)
        return SpanLSTM(self.size, self._spans.span_dim, outputs, self._spans.biaffine_dim)
