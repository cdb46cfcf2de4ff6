"""The base of the models that are a structure over scores for each word and type."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from nnertk.config.settings import Settings
from nnertk.data.records import Mention
from nnertk.errors import plural
from nnertk.models.base import Model
from nnertk.nn.protocols import Batch, Encoder
from nnertk.structures.predictions import Predictions

Mentions = Sequence[tuple[int, int, Any]]
"""One sentence's, with their types as names or as numbers."""


class WordModel(Model):
    word_outputs: ClassVar[int]
    """How many scores a word has for each type."""
    shortcoming: ClassVar[str]
    """Why some mentions cannot be represented."""

    def __init__(self, encoder: Encoder, types: int, settings: Settings) -> None:
        super().__init__(encoder, types, settings)
        self.edges = encoder.word_scorer(self.word_outputs * types)

    @classmethod
    def feature_outputs(cls, types: int) -> int:
        return (cls.word_outputs + 1 if cls.reads_spans else cls.word_outputs) * types

    @classmethod
    @abstractmethod
    def representable(cls, mentions: Mentions, settings: Settings) -> Mentions:
        """The mentions that a perfect model of this kind would find."""

    @classmethod
    def adapt(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> tuple[Settings, str]:
        return settings, cls.coverage_note(settings, mentions)

    @classmethod
    def coverage_note(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> str:
        lost = sum(len(gold.difference(cls.representable([*gold], settings))) for gold in mentions)
        if not lost:
            return f"The {settings.model} model can represent every training mention."
        return (
            f"The {settings.model} model cannot represent {plural(lost, 'training mention')} of "
            f"{sum(map(len, mentions)):,}, since {cls.shortcoming}. Scoring counts such mentions as missed."
        )

    @property
    def penalty(self) -> float:
        """What starting a mention costs in decoding."""
        return 0.0 if self.settings.mention_penalty == "auto" else self.settings.mention_penalty

    def word_scores(self, batch: Batch) -> Tensor:
        """[batch, word, type x output], in float32 whatever the network's precision."""
        return self.edges(self.encoder(batch)[0]).float()

    def by_type(self, scores: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, word, type x output] as a chain for each sentence and type, [chain, word, output], with lengths."""
        chains = scores.unflatten(2, (self.types, -1)).transpose(1, 2).flatten(0, 1)
        return chains, lengths.unsqueeze(1).expand(-1, self.types).flatten()

    def from_chains(self, spans: Tensor, scores: Tensor) -> Predictions:
        """The predictions for rows (chain, start, end, ...) of `by_type`'s chains."""
        row, start, end = spans[:, :3].unbind(1)
        return Predictions(torch.stack([row // self.types, start, end, row % self.types], 1), scores)
