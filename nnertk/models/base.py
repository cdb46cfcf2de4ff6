"""What the training loop and the labeller ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from nnertk.config.settings import Settings
from nnertk.data.records import Mention
from nnertk.inputs.lexicon import Vocabulary
from nnertk.nn.sparse import FeatureEncoder
from nnertk.nn.transformer import Transformer
from nnertk.nn.words import WordEncoder
from nnertk.structures.predictions import Predictions

Batch = Mapping[str, Tensor]
Gold = Sequence[Sequence[tuple[int, int, int]]]
"""For each sentence, its distinct mentions: start, exclusive end and the number of the type."""


class Model(nn.Module, ABC):
    reads_spans: ClassVar[bool] = False

    def __init__(
        self, settings: Settings, vocabulary: Vocabulary, transformer: Transformer | None, types: int, outputs: int = 16
    ) -> None:
        """`outputs` is how many weights each hand-crafted feature has, if those are the encoder."""
        super().__init__()
        self.settings, self.types = settings, types
        self.encoder = (
            FeatureEncoder(settings, vocabulary.features, outputs)
            if vocabulary.features
            else WordEncoder(settings, vocabulary, transformer, self.copies(settings))
        )

    @staticmethod
    def copies(settings: Settings) -> int:
        """How many neural encoders it has."""
        return 1

    @classmethod
    @abstractmethod
    def adapt(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> tuple[Settings, str]:
        """Settle the settings that depend on the training mentions, and say which cannot be represented."""

    @abstractmethod
    def targets(self, gold: Gold, lengths: Sequence[int]) -> dict[str, Tensor]:
        """What `loss` needs beside the encoder's inputs. Built on the host."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """Summed over the sentences. Never waits for the device."""

    @abstractmethod
    def decode(self, batch: Batch) -> Predictions: ...

    @property
    def longest_sentence(self) -> int | None:
        """A limit in tokens, for a model whose cost grows faster than its input."""
        return None

    @property
    def floor(self) -> tuple[str, float] | None:
        """The setting under which no decoded mention's score lies, and its value."""
        return None

    def parameter_groups(self) -> list[dict[str, Any]]:
        """The transformer, the word vectors and the rest, each at its own rate."""
        settings = self.settings
        rates = {id(p): settings.transformer_learning_rate for p in self.encoder.transformers.parameters()}
        if settings.vector_learning_rate != "same":
            rates |= {id(table): settings.vector_learning_rate for table in self.encoder.word_tables()}
        groups: dict[float, list[Tensor]] = {}
        for parameter in self.parameters():
            if parameter.requires_grad:
                groups.setdefault(rates.get(id(parameter), settings.learning_rate), []).append(parameter)
        return [{"params": parameters, "lr": rate} for rate, parameters in groups.items()]
