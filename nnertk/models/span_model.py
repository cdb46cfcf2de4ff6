"""The base of the models that score spans too, up to a cap on their length."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from nnertk.config.settings import Settings
from nnertk.data.records import Mention
from nnertk.errors import plural
from nnertk.inputs.batches import Arrays
from nnertk.models.base import Gold
from nnertk.models.word_model import Mentions, WordModel
from nnertk.nn.protocols import Encoder

AUTO_COVERAGE = 0.995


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
    def adapt(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> tuple[Settings, str]:
        if settings.spans.max_length == "none":
            return settings, "There is no length cap, so every mention is covered."
        lengths = sorted(end - start for sentence in mentions for start, end, _ in sentence)
        cap = settings.spans.cap or lengths[ceil(AUTO_COVERAGE * len(lengths)) - 1]
        longer = sum(length > cap for length in lengths)
        note = f"A length cap of {cap} covers {1 - longer / len(lengths):.2%} of the training mentions."
        if longer:
            note += f" Training leaves out {plural(longer, 'longer mention')}; scoring never does."
        return settings.changed(max_length=cap), note

    def widths(self, words: int) -> int:
        """How many lengths of span are scored in a batch of this padded length."""
        return min(self.settings.spans.cap or words, words)

    def targets(self, gold: Gold, lengths: Sequence[int]) -> Arrays:
        mask = np.zeros((len(gold), max(lengths), self.widths(max(lengths)), self.types), bool)
        for sentence, mentions in enumerate(gold):
            for start, end, type_ in self.representable(mentions, self.settings):
                mask[sentence, start, end - start - 1, type_] = True
        return {"gold": mask}
