"""What the models share that are a structure over scores for words and spans, from any encoder."""

from abc import abstractmethod
from collections.abc import Sequence
from math import ceil
from typing import Any, ClassVar

import torch
from msgspec.structs import replace
from torch import Tensor

from nnertk.config.settings import Settings
from nnertk.data.records import Mention
from nnertk.errors import plural
from nnertk.inputs.lexicon import Vocabulary
from nnertk.models.base import Batch, Gold, Model
from nnertk.nn.transformer import Transformer
from nnertk.structures.predictions import Predictions

AUTO_COVERAGE = 0.995
LONGEST_UNCAPPED_SENTENCE = 2_500

Mentions = Sequence[tuple[int, int, Any]]
"""One sentence's, with their types as names or as numbers."""


class WordModel(Model):
    word_outputs: ClassVar[int]
    """How many scores a word has for each type."""
    shortcoming: ClassVar[str]
    """Why some mentions cannot be represented."""

    def __init__(self, settings: Settings, vocabulary: Vocabulary, transformer: Transformer | None, types: int):
        super().__init__(settings, vocabulary, transformer, types, (self.word_outputs + self.reads_spans) * types)
        self.edges = self.encoder.word_scorer(self.word_outputs * types)

    @classmethod
    @abstractmethod
    def representable(cls, mentions: Mentions, settings: Settings) -> Mentions:
        """Those that a perfect model of this kind would find."""

    @classmethod
    def adapt(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> tuple[Settings, str]:
        lost = sum(len(gold.difference(cls.representable([*gold], settings))) for gold in mentions)
        if not lost:
            return settings, f"The {settings.model} model can represent every training mention."
        return settings, (
            f"The {settings.model} model cannot represent {plural(lost, 'training mention')} of "
            f"{sum(map(len, mentions)):,}, since {cls.shortcoming}. Scoring counts such mentions as missed."
        )

    @property
    def penalty(self) -> float:
        """What starting a mention costs in decoding."""
        return 0.0 if self.settings.mention_penalty == "auto" else self.settings.mention_penalty

    def word_scores(self, batch: Batch) -> Tensor:
        """[batch, word, type x output], in float32 whatever the network's precision."""
        scores: Tensor = self.edges(self.encoder(batch)[0])
        return scores.float()

    def by_type(self, scores: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, word, type x output] as a chain for each sentence and type, [chain, word, output], with lengths."""
        chains = scores.unflatten(2, (self.types, -1)).transpose(1, 2).flatten(0, 1)
        return chains, lengths.unsqueeze(1).expand(-1, self.types).flatten()

    def from_chains(self, spans: Tensor, scores: Tensor) -> Predictions:
        """From the rows (chain, start, end, ...) of `by_type`'s chains."""
        row, start, end = spans[:, :3].unbind(1)
        return Predictions(torch.stack([row // self.types, start, end, row % self.types], 1), scores)


class SpanModel(WordModel):
    """One that scores spans too, up to a cap on their length."""

    reads_spans = True

    def __init__(self, settings: Settings, vocabulary: Vocabulary, transformer: Transformer | None, types: int):
        super().__init__(settings, vocabulary, transformer, types)
        self.cap = settings.max_length if isinstance(settings.max_length, int) else None
        self.spans = self.encoder.span_scorer(types)

    @classmethod
    def representable(cls, mentions: Mentions, settings: Settings) -> Mentions:
        cap = settings.max_length
        return [mention for mention in mentions if not isinstance(cap, int) or mention[1] - mention[0] <= cap]

    @staticmethod
    def choose_max_length(settings: Settings, mentions: Sequence[set[Mention]]) -> tuple[Settings, str]:
        lengths = sorted(end - start for sentence in mentions for start, end, _ in sentence)
        if settings.max_length == "none":
            return settings, "There is no length cap, so every mention is covered."
        cap = lengths[ceil(AUTO_COVERAGE * len(lengths)) - 1] if settings.max_length == "auto" else settings.max_length
        longer = sum(length > cap for length in lengths)
        note = f"A length cap of {cap} covers {1 - longer / len(lengths):.2%} of the training mentions."
        if longer:
            note += f" Training leaves out {plural(longer, 'longer mention')}; scoring never does."
        return replace(settings, max_length=cap), note

    @property
    def longest_sentence(self) -> int | None:
        return None if self.cap else LONGEST_UNCAPPED_SENTENCE

    def widths(self, words: int) -> int:
        return min(self.cap or words, words)

    def targets(self, gold: Gold, lengths: Sequence[int]) -> dict[str, Tensor]:
        spans = [
            (sentence, start, end - start - 1, type_)
            for sentence, mentions in enumerate(gold)
            for start, end, type_ in self.representable(mentions, self.settings)
        ]
        mask = torch.zeros(len(gold), max(lengths), self.widths(max(lengths)), self.types, dtype=torch.bool)
        mask[torch.tensor(spans, dtype=torch.long).view(-1, 4).unbind(1)] = True
        return {"gold": mask}
