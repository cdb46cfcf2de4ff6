"""The word encoder: pretrained states and a word's own inputs, fed to a BiLSTM as in both papers, or convolutions."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import cycle, islice
from typing import NamedTuple, cast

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

_FEWEST_BY_FORM = 20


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

    def forward(self, batch: Batch, contextual: list[Tensor]) -> Tensor:
        layers = cast(list[BiLSTM], list(self.layers))
        if layers and not (contextual or self.embeddings.tags or self.training) and _gains_by_form(batch["forms"]):
            vectors = torch.cat(self.embeddings.of_forms(batch), 1)
            states = layers.pop(0).by_form(vectors, batch["forms"], batch["lengths"])
        else:
            states = self.input_dropout(_joined(self.embeddings(batch) + contextual))
        for layer in layers:
            states = self.hidden_dropout(layer(states, batch["lengths"]))
        return self.memory(states, batch["forms"], batch["lengths"]) if self.memory else states


def _gains_by_form(forms: Tensor) -> bool:
    """Whether a CPU is tagging, and with enough sentences to make up for a loop in Python."""
    return torch.is_inference_mode_enabled() and forms.device.type == "cpu" and len(forms) >= _FEWEST_BY_FORM


def _joined(parts: list[Tensor]) -> Tensor:
    """`cat` would copy even a single part."""
    return torch.cat(parts, 2) if len(parts) > 1 else parts[0]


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

    def form_vectors(self, batch: Batch) -> Tensor:
        """[form, size]."""
        assert self.forms
        vectors: Tensor = self.forms(self.input_dropout(torch.cat(self.embeddings.of_forms(batch), 1)))
        return vectors

    def forward(self, batch: Batch, contextual: list[Tensor]) -> Tensor:
        parts = []
        if self.forms:
            forms = batch["form_vectors"] if "form_vectors" in batch else self.form_vectors(batch)
            parts.append(embedding(batch["forms"], forms))
        if self.places:
            inputs = self.embeddings.of_tags(batch) + contextual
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


class Pretrained(NamedTuple):
    """The pretrained models whose states a network reads."""

    transformer: Transformer | None
    language_model: LanguageModel | None

    @property
    def size(self) -> int:
        return sum(model.size for model in self if model)

    def for_networks(self, count: int) -> list["Pretrained"]:
        """With both models, networks take turns to read both, one and the other. Their errors then differ more."""
        turns = [self]
        if self.transformer and self.language_model:
            turns += [self._replace(language_model=None), self._replace(transformer=None)]
        return list(islice(cycle(turns), count))


class WordEncoder(nn.Module):
    """Networks of one size. They share a language model and a frozen transformer, or each tunes a copy of its own."""

    def __init__(
        self, networks: Sequence[Network | ConvolutionalNetwork], pretrained: Pretrained, spans: SpanSettings
    ) -> None:
        super().__init__()
        self.size = networks[0].size
        self._spans = spans
        self._read = pretrained.for_networks(len(networks))
        self.networks = nn.ModuleList(networks)
        self.language_model = pretrained.language_model
        transformer = pretrained.transformer
        self.transformers = nn.ModuleList([transformer] if transformer else [])
        if transformer and not transformer.frozen:
            self.transformers.extend(deepcopy(transformer) for read in self._read[1:] if read.transformer)

    def forward(self, batch: Batch) -> list[Tensor]:
        of_transformers = cycle([transformer(batch) for transformer in self.transformers])
        of_language_model = [self.language_model(batch)] if self.language_model else []
        all_states = []
        for network, read in zip(self.networks, self._read, strict=True):
            contextual = [next(of_transformers)] if read.transformer else []
            if read.language_model:
                contextual += of_language_model
            all_states.append(network(batch, contextual))
        return all_states

    @property
    def sole_reader_of_forms(self) -> ConvolutionalNetwork | None:
        """The network whose `form_vectors` can stand in a batch for all that depends on a word's form alone."""
        first, *others = self.networks
        is_alone = not others and not self.language_model
        return first if is_alone and isinstance(first, ConvolutionalNetwork) and first.forms else None

    def word_scorer(self, outputs: int, blocks: int) -> nn.Module:
        return WordScorer(self.size, outputs, blocks)

    def span_scorer(self, outputs: int) -> SpanScorer:
        if self._spans.span_layer == "ends":
            return SpanEnds(self.size, self._spans.span_dim, outputs)
        return SpanLSTM(self.size, self._spans.span_dim, outputs, self._spans.biaffine_dim)
