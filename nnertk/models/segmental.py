"""The segmental hypergraph (Wang and Lu 2018)."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from nnertk.config.settings import Settings
from nnertk.decoding.rule import Decoding
from nnertk.models.score_models import SpanModel
from nnertk.nn.protocols import Batch, Encoder
from nnertk.structures import segmental
from nnertk.structures.masks import IMPOSSIBLE, span_mask, word_mask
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

    def forward(self, batch: Batch, penalty: float = 0.0) -> list[segmental.Scores]:
        """Each network's scores of the hyperedges, in float32 whatever its precision."""
        return [
            segmental.Scores(
                *_word_scores(edges(states), penalty), spans(states, self.widths(states.shape[1]), batch).float()
            )
            for states, (edges, spans) in zip(self.encoder(batch), self._scorers, strict=True)
        ]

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

    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        lengths = batch["lengths"]
        if decoding.prune_margin is None:
            return _choose(self(batch, decoding.mention_penalty), lengths, decoding)
        # A lower threshold prunes less.
        threshold = torch.as_tensor(0.5 if decoding.threshold is None else decoding.threshold)
        networks, rows = self._likely_chains(batch, decoding.mention_penalty, threshold.logit() - decoding.prune_margin)
        found = _choose(networks, lengths.new_ones(1) * networks[0].ix.shape[2], decoding)
        _, _, length, chain = found.spans.unbind(1)
        row = rows[chain // self.types]
        words = batch["forms"].shape[1]
        spans = torch.stack([row // words, row % words, row % words + length, chain % self.types], 1)
        return found._replace(spans=spans)

    def entropies(self, batch: Batch, penalty: float) -> Predictions:
        """Each word as a span of its own, with the entropy of the mentions that start at it, over all networks."""
        values = _mean(segmental.entropy(scores, batch["lengths"]) for scores in self(batch, penalty))
        return Predictions.from_mask(
            word_mask(batch["lengths"], values.shape[1])[..., None, None], values[..., None, None]
        )

    def _likely_chains(
        self, batch: Batch, penalty: float, min_log_odds: Tensor
    ) -> tuple[list[segmental.Scores], Tensor]:
        """As `forward` for the starts of likely spans alone, and where those are in the flattened batch.

        A span whose word-level log odds are under `min_log_odds` for every type is not scored, and is no mention.
        Chains are independent, so they all stand side by side as the types of one start: [1, 1, width, start x type].
        """
        parts = []
        for states, (edges, spans) in zip(self.encoder(batch), self._scorers, strict=True):
            words, widths = states.shape[1], self.widths(states.shape[1])
            tx, ti, ii = _word_scores(edges(states), penalty)
            is_likely = segmental.word_level_log_odds(tx, ti, ii, widths).amax(3) >= min_log_odds
            wanted = is_likely & span_mask(batch["lengths"], words, widths)
            parts.append((tx, ti, ii, wanted, spans.only(states, wanted, batch).float()))
        rows = torch.cat([part[3] for part in parts], 2).any(2).flatten().nonzero().squeeze(1)
        last_words = (torch.arange(widths, device=rows.device).unsqueeze(1) + rows).clamp(max=words * tx.shape[0] - 1)
        networks = []
        for tx, ti, ii, wanted, scored in parts:
            own = wanted.flatten(0, 1)[rows]
            # Row 0 of the table is for the spans that were not scored.
            ix = pad(scored, (0, 0, 1, 0), value=IMPOSSIBLE)[(own.flatten().cumsum(0).view_as(own) * own).T]
            by_start = (values.flatten(0, 1)[rows].view(1, 1, -1) for values in (tx, ti))
            by_span = (values.flatten(1)[None, None] for values in (ii.flatten(0, 1)[last_words], ix))
            networks.append(segmental.Scores(*by_start, *by_span))
        return networks, rows


def _word_scores(outputs: Tensor, penalty: float) -> tuple[Tensor, Tensor, Tensor]:
    """TX, TI and II, to which both of its words add."""
    tx, ti, leaving, entering = outputs.float().chunk(4, 2)
    return tx, ti - penalty, leaving + pad(entering[:, 1:], (0, 0, 0, 1))


def _agreeing(scores: segmental.Scores, batch: Batch) -> Tensor:
    """The gold's score, or the log Z of all that agrees with partial labels."""
    if (unknown := batch.get("unknown")) is None:
        return segmental.score(scores, batch["gold"], batch["lengths"])
    with_prior = scores._replace(ix=scores.ix - batch["unlisted_cost"].where(unknown, 0))
    return segmental.constrained_log_partition(with_prior, batch["gold"], unknown, batch["lengths"])


def _choose(networks: list[segmental.Scores], lengths: Tensor, decoding: Decoding) -> Predictions:
    marginals = [segmental.marginals(scores, lengths) for scores in networks]
    probabilities, complements = map(_mean, zip(*marginals, strict=True))
    if decoding.threshold is None:
        mean_scores = segmental.Scores(*map(_mean, zip(*networks, strict=True)))
        chosen = segmental.best(mean_scores, lengths)
    else:
        chosen = probabilities > decoding.threshold
    return Predictions.from_mask(chosen, probabilities, complements)


def _mean(tensors: Iterable[Tensor]) -> Tensor:
    first, *others = tensors
    return sum(others, first) / (1 + len(others)) if others else first
