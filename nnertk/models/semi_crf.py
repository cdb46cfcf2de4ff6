"""The semi-CRF baseline."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nnertk.config.settings import Settings
from nnertk.data import Mention
from nnertk.decoding.rule import Decoding
from nnertk.evaluation.nesting import outermost
from nnertk.models.score_models import Mentions, SpanModel
from nnertk.nn.protocols import Batch, Encoder
from nnertk.structures import semi_markov
from nnertk.structures.masks import at_last_word
from nnertk.structures.predictions import Predictions


class SemiCRF(SpanModel):
    word_outputs = 2
    output_blocks = 2
    can_nest = False
    shortcoming = "its segments cannot overlap or pass the cap"

    def __init__(self, encoder: Encoder, types: int, settings: Settings) -> None:
        super().__init__(encoder, types, settings)
        self.transitions = nn.Parameter(torch.zeros(types + 1, types + 1))

    @classmethod
    def representable(cls, mentions: Mentions, settings: Settings) -> Mentions:
        return outermost(super().representable(mentions, settings))

    @classmethod
    def coverage_note(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> str:
        return f"{super().coverage_note(settings, mentions)} {cls.structure_note(settings, mentions)}"

    def forward(self, batch: Batch, penalty: float = 0.0) -> semi_markov.Scores:
        """A segment is scored as a span, by its first word, and by each word that it holds."""
        (states,) = self.encoder(batch)
        widths = self.widths(states.shape[1])
        first, held = self.edges(states).float().chunk(2, 2)
        spans = self.spans(states, widths, batch).float() + first.unsqueeze(2) + at_last_word(held, widths).cumsum(2)
        return semi_markov.Scores(spans - penalty, self.transitions)

    def loss(self, batch: Batch) -> Tensor:
        scores = self(batch)
        lengths = batch["lengths"]
        return (semi_markov.log_partition(scores, lengths) - semi_markov.score(scores, batch["gold"], lengths)).sum()

    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        scores = self(batch, decoding.mention_penalty)
        lengths = batch["lengths"]
        return Predictions.from_mask(semi_markov.best(scores, lengths), semi_markov.probabilities(scores, lengths))
