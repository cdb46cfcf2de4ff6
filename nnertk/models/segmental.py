"""The segmental hypergraph (Wang and Lu 2018)."""

from collections.abc import Sequence
from math import inf

import torch
from torch import Tensor
from torch.nn.functional import pad

from nnertk.data.records import Mention
from nnertk.encoders.spans import SpanScorer
from nnertk.models.base import Batch
from nnertk.models.scored import SpanModel
from nnertk.settings import Settings
from nnertk.structures import segmental
from nnertk.structures.found import Found
from nnertk.structures.masks import IMPOSSIBLE, span_mask


class SegmentalModel(SpanModel):
    word_outputs = 4

    @classmethod
    def adapt(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> tuple[Settings, str]:
        return cls.choose_cap(settings, mentions)

    def forward(self, batch: Batch, penalty: float = 0.0, least_outlook: float = -inf) -> segmental.Scores:
        """The hyperedges' scores, in float32 whatever the network's precision.

        The span BiLSTM skips spans whose outlook is under `least_outlook` for every type. No mention ends there.
        """
        (states,) = self.encoder(batch)
        words, widths = states.shape[1], self.widths(states.shape[1])
        tx, ti, leaving, entering = self.edges(states).float().chunk(4, 2)
        ti, ii = ti - penalty, leaving + pad(entering[:, 1:], (0, 0, 0, 1))
        if least_outlook == -inf or not isinstance(self.spans, SpanScorer):
            return segmental.Scores(tx, ti, ii, self.spans(states, widths, batch).float())
        outlook = segmental.outlook(tx, ti, ii, widths)
        wanted = (outlook.amax(3) >= least_outlook) & span_mask(batch["lengths"], words, widths)
        ix = torch.full_like(outlook, IMPOSSIBLE).index_put_((wanted,), self.spans.only(states, wanted).float())
        return segmental.Scores(tx, ti, ii, ix)

    def loss(self, batch: Batch) -> Tensor:
        scores, gold, lengths = self(batch), batch["gold"], batch["lengths"]
        rivals = scores
        if self.settings.softmax_margin:
            rivals = segmental.with_costs(scores, gold, self.settings.beta, self.settings.end_cost)
        return (segmental.log_partition(rivals, lengths) - segmental.score(scores, gold, lengths)).sum()

    @property
    def floor(self) -> tuple[str, float] | None:
        return None if self.settings.decoding == "best" else ("threshold", self.settings.threshold)

    @property
    def _least_outlook(self) -> float:
        """It follows the threshold, so that lowering that still brings the less likely mentions."""
        margin, threshold = self.settings.prune_margin, self.floor[1] if self.floor else 0.5
        return -inf if isinstance(margin, str) else torch.tensor(threshold).logit().item() - margin

    def decode(self, batch: Batch) -> Found:
        scores, lengths = self(batch, self.penalty, self._least_outlook), batch["lengths"]
        probabilities = segmental.probabilities(scores, lengths)
        if self.settings.decoding == "best":
            return Found.of_mask(segmental.best(scores, lengths), probabilities)
        return Found.of_mask(probabilities > self.settings.threshold, probabilities)
