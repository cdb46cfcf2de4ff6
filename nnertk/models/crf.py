"""The linear and cascaded CRF baselines."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nnertk.config.settings import Settings
from nnertk.decoding.rule import Decoding
from nnertk.evaluation.nesting import outermost
from nnertk.inputs.batches import Arrays, padded
from nnertk.models.base import Gold
from nnertk.models.score_models import Mentions, WordModel
from nnertk.nn.protocols import Batch, Encoder
from nnertk.structures import bilou, chain
from nnertk.structures.predictions import Predictions


class LinearCRF(WordModel):
    """One BILOU chain for all types."""

    word_outputs = 4
    can_nest = False
    shortcoming = "it keeps only the outermost of those that overlap"

    def __init__(self, encoder: Encoder, types: int, settings: Settings) -> None:
        super().__init__(encoder, types, settings)
        self.transitions = nn.Parameter(torch.zeros(self._transitions_shape()))

    def _transitions_shape(self) -> tuple[int, int, int]:
        return 1, 4 * self.types + 1, 4 * self.types + 1

    @classmethod
    def representable(cls, mentions: Mentions, settings: Settings) -> Mentions:
        return outermost(mentions)

    def forward(self, batch: Batch, penalty: float = 0.0) -> tuple[chain.Chain, Tensor]:
        return bilou.to_chain(self.word_scores(batch), self.transitions, penalty), batch["lengths"]

    def targets(self, gold: Gold, lengths: Sequence[int]) -> Arrays:
        return {"states": padded([bilou.to_states(outermost(g), n) for g, n in zip(gold, lengths, strict=True)])}

    def loss(self, batch: Batch) -> Tensor:
        scores, lengths = self(batch)
        return (chain.log_partition(scores, lengths) - chain.score(scores, batch["states"], lengths)).sum()

    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        return bilou.decode(*self(batch, decoding.mention_penalty))


class CascadedCRF(LinearCRF):
    """A BILOU chain for each type. Their mentions are united."""

    can_nest = True
    shortcoming = "it keeps only the outermost of those of one type that overlap"

    def _transitions_shape(self) -> tuple[int, int, int]:
        return self.types, 5, 5

    @classmethod
    def representable(cls, mentions: Mentions, settings: Settings) -> Mentions:
        return [m for type_ in {m[2] for m in mentions} for m in outermost(m for m in mentions if m[2] == type_)]

    def forward(self, batch: Batch, penalty: float = 0.0) -> tuple[chain.Chain, Tensor]:
        scores, lengths = self.by_type(self.word_scores(batch), batch["lengths"])
        return bilou.to_chain(scores, self.transitions.repeat(len(batch["lengths"]), 1, 1), penalty), lengths

    def targets(self, gold: Gold, lengths: Sequence[int]) -> Arrays:
        chains = [[(s, e, 0) for s, e, t in mentions if t == type_] for mentions in gold for type_ in range(self.types)]
        return super().targets(chains, [length for length in lengths for _ in range(self.types)])

    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        found = super().decode(batch, decoding)
        return self.from_chains(found.spans, found.scores)
