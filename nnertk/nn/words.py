"""The word encoder of both papers: a language model and a word's own inputs, joined and fed to a BiLSTM."""

from collections.abc import Mapping
from copy import deepcopy

import torch
from torch import Tensor, nn

from nnertk.config.settings import Settings
from nnertk.inputs.lexicon import Vocabulary
from nnertk.nn.bilstm import BiLSTM
from nnertk.nn.embeddings import Embeddings
from nnertk.nn.memory import Memory
from nnertk.nn.spans import SpanScorer
from nnertk.nn.transformer import Transformer


class Reader(nn.Module):
    """Equations 1 to 4 of the local paper."""

    def __init__(self, settings: Settings, vocabulary: Vocabulary, transformer_dim: int) -> None:
        super().__init__()
        self.embeddings = Embeddings(settings, vocabulary)
        sizes = [self.embeddings.size + transformer_dim] + [2 * settings.hidden_dim] * settings.layers
        self.layers = nn.ModuleList(BiLSTM(size, settings.hidden_dim) for size in sizes[:-1])
        self.input_dropout = nn.Dropout(settings.input_dropout)
        self.hidden_dropout = nn.Dropout(settings.hidden_dropout)
        self.size = sizes[-1]
        self.memory = Memory(self.size) if settings.memory else None

    def forward(self, inputs: Mapping[str, Tensor], contextual: Tensor | None) -> Tensor:
        parts = self.embeddings(inputs) + ([] if contextual is None else [contextual])
        states: Tensor = self.input_dropout(torch.cat(parts, 2))
        for layer in self.layers:
            states = self.hidden_dropout(layer(states, inputs["lengths"]))
        return self.memory(states, inputs["forms"], inputs["lengths"]) if self.memory else states


class WordEncoder(nn.Module):
    """One or more encoders of the same shape, each with weights of its own. A frozen transformer is shared."""

    def __init__(
        self, settings: Settings, vocabulary: Vocabulary, transformer: Transformer | None, copies: int = 1
    ) -> None:
        super().__init__()
        transformer_dim = transformer.size if transformer else 0
        self.readers = nn.ModuleList(Reader(settings, vocabulary, transformer_dim) for _ in range(copies))
        self.transformers = nn.ModuleList([transformer] if transformer else [])
        if transformer and not settings.frozen:
            self.transformers.extend(deepcopy(transformer) for _ in range(copies - 1))
        self.size = next(module.size for module in self.modules() if isinstance(module, Reader))
        self._span_dim = settings.span_dim

    def forward(self, inputs: Mapping[str, Tensor]) -> list[Tensor]:
        """[batch, word, size] from each copy."""
        contextual = [transformer(inputs) for transformer in self.transformers] or [None]
        return [reader(inputs, contextual[i % len(contextual)]) for i, reader in enumerate(self.readers)]

    def word_tables(self) -> list[Tensor]:
        return [m.words.weight for m in self.modules() if isinstance(m, Embeddings) and m.words]

    def word_scorer(self, outputs: int) -> nn.Module:
        """From states to [batch, word, output]."""
        return nn.Linear(self.size, outputs)

    def span_scorer(self, outputs: int) -> nn.Module:
        """From states, a number of widths and the batch to [batch, start, width, output]."""
        return SpanScorer(self.size, self._span_dim, outputs)
