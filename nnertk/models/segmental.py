"""The segmental hypergraph (Wang and Lu 2018)."""

from collections.abc import Iterable
from math import inf
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from nnertk.config.settings import SegmentalSettings, Settings
from nnertk.models.score_models import SpanModel
from nnertk.nn.protocols import Batch, Encoder
from nnertk.structures import segmental
from nnertk.structures.masks import IMPOSSIBLE, span_mask
from nnertk.structures.predictions import Predictions


class SegmentalModel(SpanModel):
    word_outputs = output_blocks = 4
    learns_from_partial = learns_from_probabilities = True

    def __init__(self, encoder: Encoder, types: int, settings: Settings) -> None:
        super().__init__(encoder, types, settings)
        others = range(self.networks(settings) - 1)
        edges = [encoder.word_scorer(self.word_outputs * types) for _ in others]
        spans = [encoder.span_scorer(types) for _ in others]
        self.other_edges, self.other_spans = (nn.ModuleList(cast(list[nn.Module], layers)) for layers in (edges, spans))
        self._scorers = [(self.edges, self.spans), *zip(edges, spans, strict=True)]

    @staticmethod
    def networks(settings: Settings) -> int:
        return 1 if settings.encoder == "features" else settings.segmental.networks

    def forward(self, batch: Batch, penalty: float = 0.0, min_log_odds: float = -inf) -> list[segmental.Scores]:
        """Each network's scores of the hyperedges, in float32 whatever its precision.

        A span whose word-level log odds are under `min_log_odds` for every type is not scored, and is no mention.
        """
        scores = []
        for states, (edges, spans) in zip(self.encoder(batch), self._scorers, strict=True):
            words, widths = states.shape[1], self.widths(states.shape[1])
            tx, ti, leaving, entering = edges(states).float().chunk(4, 2)
            ti, ii = ti - penalty, leaving + pad(entering[:, 1:], (0, 0, 0, 1))
            if min_log_odds > -inf:
                log_odds = segmental.word_level_log_odds(tx, ti, ii, widths)
                wanted = (log_odds.amax(3) >= min_log_odds) & span_mask(batch["lengths"], words, widths)
                ix = torch.full_like(log_odds, IMPOSSIBLE)
                ix[wanted] = spans.only(states, wanted, batch).float()
            else:
                ix = spans(states, widths, batch).float()
            scores.append(segmental.Scores(tx, ti, ii, ix))
        return scores

    def loss(self, batch: Batch) -> Tensor:
        return _mean(self._loss(scores, batch) for scores in self(batch))

    def _loss(self, scores: segmental.Scores, batch: Batch) -> Tensor:
        settings, lengths, rivals = self.settings.segmental, batch["lengths"], scores
        if settings.softmax_margin:
            rivals = segmental.with_costs(scores, batch["gold"], settings.beta, settings.end_cost, batch.get("unknown"))
        if (taught := batch.get("taught")) is None:
            return (segmental.log_partition(rivals, lengths) - _agreeing(scores, batch)).sum()
        # Taught chains have no margin, since the teacher's own is in its probabilities already.
        rivals, zeros = scores.where(taught, rivals), segmental.Scores(*map(torch.zeros_like, scores))
        expected = segmental.expected_score(scores.where(taught, zeros), batch["probabilities"], lengths)
        return (
            segmental.log_partition(rivals, lengths) - expected - _agreeing(zeros.where(taught, scores), batch)
        ).sum()

    def decode(self, batch: Batch) -> Predictions:
        settings, lengths = self.settings.segmental, batch["lengths"]
        networks = self(batch, self.penalty, _min_log_odds(settings))
        probabilities = _mean(segmental.probabilities(scores, lengths) for scores in networks)
        if settings.decoding == "best":
            scores = segmental.Scores(*map(_mean, zip(*networks, strict=True)))
            return Predictions.from_mask(segmental.best(scores, lengths), probabilities)
        return Predictions.from_mask(probabilities > settings.threshold, probabilities)


def _agreeing(scores: segmental.Scores, batch: Batch) -> Tensor:
    """The gold's score, or the log Z of all that agrees with partial labels."""
    if (unknown := batch.get("unknown")) is None:
        return segmental.score(scores, batch["gold"], batch["lengths"])
    with_prior = scores._replace(ix=scores.ix - batch["unlisted_cost"].where(unknown, 0))
    return segmental.constrained_log_partition(with_prior, batch["gold"], unknown, batch["lengths"])


def _min_log_odds(settings: SegmentalSettings) -> float:
    """The log odds of the threshold, less the pruning margin. A lower threshold therefore prunes less."""
    if isinstance(settings.prune_margin, str):
        return -inf
    threshold = 0.5 if settings.decoding == "best" else settings.threshold
    return torch.tensor(threshold).logit().item() - settings.prune_margin


def _mean(tensors: Iterable[Tensor]) -> Tensor:
    first, *others = tensors
    return sum(others, first) / (1 + len(others)) if others else first
