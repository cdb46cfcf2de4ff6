"""The bases of the models that are a structure over scores: for words alone, or for words and spans."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, cast

import numpy as np
import torch
from torch import Tensor

from nnertk.config.settings import Settings
from nnertk.data import Mention
from nnertk.errors import plural
from nnertk.inputs.batches import Arrays
from nnertk.models.base import Gold, Model
from nnertk.nn.protocols import Batch, Encoder
from nnertk.structures.predictions import Predictions

Mentions = Sequence[tuple[int, int, Any]]
"""One sentence's, with their types as names or as numbers."""


class WordModel(Model):
    has_outputs_by_type = True
    word_outputs: ClassVar[int]
    """How many scores a word has for each type."""
    shortcoming: ClassVar[str]
    """Why some mentions cannot be represented."""

    def __init__(self, encoder: Encoder, types: int, settings: Settings) -> None:
        super().__init__(encoder, types, settings)
        self.edges = encoder.word_scorer(self.word_outputs * types, self.output_blocks)

    @classmethod
    def feature_outputs(cls, types: int) -> int:
        return (cls.word_outputs + 1 if cls.reads_spans else cls.word_outputs) * types

    @classmethod
    @abstractmethod
    def representable(cls, mentions: Mentions, settings: Settings) -> Mentions:
        """The mentions that a perfect model of this kind would find."""

    @classmethod
    def coverage_note(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> str:
        return cls.structure_note(settings, mentions)

    @classmethod
    def structure_note(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> str:
        spans = [{mention[:3] for mention in sentence} for sentence in mentions]
        lost = sum(len(gold.difference(cls.representable(list(gold), settings))) for gold in spans)
        if not lost:
            return f"The {settings.model} model can represent every training mention."
        return (
            f"The {settings.model} model cannot represent {plural(lost, 'training mention')} of "
            f"{sum(map(len, mentions)):,}, since {cls.shortcoming}. Scoring counts such mentions as missed."
        )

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


class SpanModel(WordModel):
    reads_spans = True

    def __init__(self, encoder: Encoder, types: int, settings: Settings) -> None:
        super().__init__(encoder, types, settings)
        self.spans = encoder.span_scorer(types)

    @classmethod
    def representable(cls, mentions: Mentions, settings: Settings) -> Mentions:
        cap = settings.spans.cap
        return [mention for mention in mentions if cap is None or mention[1] - mention[0] <= cap]

    @classmethod
    def coverage_note(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> str:
        cap = settings.spans.cap
        if cap is None:
            return "There is no length cap, so every mention is covered."
        lengths = [mention.length for sentence in mentions for mention in sentence]
        longer = sum(length > cap for length in lengths)
        note = f"A length cap of {cap} covers {1 - longer / max(1, len(lengths)):.2%} of the training mentions."
        if longer:
            note += f" Training leaves out {plural(longer, 'longer mention')}; scoring never does."
        return note

    def widths(self, words: int) -> int:
        """How many lengths of span are scored in a batch of this padded length."""
        cap = self.settings.spans.cap
        traced = cast(object, words)
        if cap and isinstance(traced, Tensor):  # In export the length is a tensor, and `min` would fix its choice.
            return cast(int, traced.clamp(max=cap))
        return min(cap or words, words)

    def targets(self, gold: Gold, lengths: Sequence[int]) -> Arrays:
        mask = np.zeros((len(gold), max(lengths), self.widths(max(lengths)), self.types), bool)
        for sentence, mentions in enumerate(gold):
            for start, end, type_ in self.representable(mentions, self.settings):
                mask[sentence, start, end - start - 1, type_] = True
        return {"gold": mask}
