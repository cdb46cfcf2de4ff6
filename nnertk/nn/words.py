"""The word encoder of both papers: a language model and a word's own inputs, joined and fed to a BiLSTM."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import cycle

import torch
from torch import Tensor, nn

from nnertk.config.settings import LSTMSettings, SpanSettings
from nnertk.nn.bilstm import BiLSTM
from nnertk.nn.embeddings import Embeddings
from nnertk.nn.memory import Memory
from nnertk.nn.protocols import Batch, SpanScorer
from nnertk.nn.spans import SpanLSTM
from nnertk.nn.transformer import Transformer


class Network(nn.Module):
    """Equations 1 to 4 of the local paper."""

    def __init__(self, embeddings: Embeddings, transformer_dim: int, dropout: float, settings: LSTMSettings) -> None:
        super().__init__()
        self.embeddings = embeddings
        sizes = [embeddings.size + transformer_dim] + [2 * settings.hidden_dim] * settings.layers
        self.layers = nn.ModuleList(BiLSTM(size, settings.hidden_dim) for size in sizes[:-1])
        self.input_dropout, self.hidden_dropout = nn.Dropout(dropout), nn.Dropout(settings.hidden_dropout)
        self.size = sizes[-1]
        self.memory = Memory(self.size) if settings.memory else None

    def forward(self, batch: Batch, contextual: Tensor | None) -> Tensor:
        parts = self.embeddings(batch) + ([] if contextual is None else [contextual])
        states: Tensor = self.input_dropout(torch.cat(parts, 2))
        for layer in self.layers:
            states = self.hidden_dropout(layer(states, batch["lengths"]))
        return self.memory(states, batch["forms"], batch["lengths"]) if self.memory else states


class WordEncoder(nn.Module):
    """Networks of one shape. Each has its own copy of the transformer, unless that is frozen."""

    def __init__(self, networks: Sequence[Network], transformer: Transformer | None, spans: SpanSettings) -> None:
        super().__init__()
        self.size, self._spans = networks[0].size, spans
        self.readers = nn.ModuleList(networks)  # Their name in saved weights.
        self.transformers = nn.ModuleList([transformer] if transformer else [])
        if transformer and not transformer.frozen:
            self.transformers.extend(deepcopy(transformer) for _ in networks[1:])

    def forward(self, batch: Batch) -> list[Tensor]:
        contextual = [transformer(batch) for transformer in self.transformers] or [None]
        return [network(batch, states) for network, states in zip(self.readers, cycle(contextual))]

    def word_scorer(self, outputs: int) -> nn.Module:
        return nn.Linear(self.size, outputs)

    def span_scorer(self, outputs: int) -> SpanScorer:
        return SpanLSTM(self.size, self._spans.span_dim, outputs, self._spans.biaffine_dim)
