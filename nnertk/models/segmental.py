"""The segmental hypergraph (Wang and Lu 2018)."""

from collections.abc import Iterable, Sequence
from math import inf

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from nnertk.config.settings import Settings
from nnertk.data.records import Mention
from nnertk.inputs.lexicon import Vocabulary
from nnertk.models.base import Batch
from nnertk.models.word_model import SpanModel
from nnertk.nn.spans import SpanScorer
from nnertk.nn.transformer import Transformer
from nnertk.structures import segmental
from nnertk.structures.masks import IMPOSSIBLE, span_mask
from nnertk.structures.predictions import Predictions


class SegmentalModel(SpanModel):
    word_outputs = 4

    def __init__(self, settings: Settings, vocabulary: Vocabulary, transformer: Transformer | None, types: int):
        super().__init__(settings, vocabulary, transformer, types)
        others = range(self.copies(settings) - 1)
        self.other_edges = nn.ModuleList(self.encoder.word_scorer(self.word_outputs * types) for _ in others)
        self.other_spans = nn.ModuleList(self.encoder.span_scorer(types) for _ in others)

    @staticmethod
    def copies(settings: Settings) -> int:
        return 1 if settings.encoder == "features" else settings.members

    @classmethod
    def adapt(cls, settings: Settings, mentions: Sequence[set[Mention]]) -> tuple[Settings, str]:
        return cls.choose_max_length(settings, mentions)

    def forward(self, batch: Batch, penalty: float = 0.0, least_outlook: float = -inf) -> list[segmental.Scores]:
        """Each member's scores of the hyperedges, in float32 whatever the network's precision.

        The span BiLSTM skips spans whose outlook is under `least_outlook` for every type. No mention ends there.
        """
        members = []
        scorers = [self.edges, *self.other_edges], [self.spans, *self.other_spans]
        for states, edges, spans in zip(self.encoder(batch), *scorers, strict=True):
            words, widths = states.shape[1], self.widths(states.shape[1])
            tx, ti, leaving, entering = edges(states).float().chunk(4, 2)
            ti, ii = ti - penalty, leaving + pad(entering[:, 1:], (0, 0, 0, 1))
            if least_outlook > -inf and isinstance(spans, SpanScorer):
                word_level_log_odds = segmental.word_level_log_odds(tx, ti, ii, widths)
                wanted = (word_level_log_odds.amax(3) >= least_outlook) & span_mask(batch["lengths"], words, widths)
                ix = torch.full_like(word_level_log_odds, IMPOSSIBLE).index_put_(
                    (wanted,), spans.only(states, wanted).float()
                )
            else:
                ix = spans(states, widths, batch).float()
            members.append(segmental.Scores(tx, ti, ii, ix))
        return members

    def loss(self, batch: Batch) -> Tensor:
        return _mean(self._loss(scores, batch["gold"], batch["lengths"]) for scores in self(batch))

    def _loss(self, scores: segmental.Scores, gold: Tensor, lengths: Tensor) -> Tensor:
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

    def decode(self, batch: Batch) -> Predictions:
        members, lengths = self(batch, self.penalty, self._least_outlook), batch["lengths"]
        probabilities = _mean(segmental.probabilities(scores, lengths) for scores in members)
        if self.settings.decoding == "best":
            scores = segmental.Scores(*map(_mean, zip(*members, strict=True)))
            return Predictions.from_mask(segmental.best(scores, lengths), probabilities)
        return Predictions.from_mask(probabilities > self.settings.threshold, probabilities)


def _mean(tensors: Iterable[Tensor]) -> Tensor:
    first, *others = tensors
    return sum(others, first) / (1 + len(others)) if others else first
