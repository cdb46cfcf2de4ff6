"""The segmental hypergraph (Wang and Lu 2018)."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from nnertk.config.settings import Settings
from nnertk.decoding.rule import Decoding
from nnertk.models.gap_finder import GapFinder
from nnertk.models.score_models import SpanModel
from nnertk.nn.protocols import Batch, Encoder
from nnertk.structures import segmental
from nnertk.structures.masks import IMPOSSIBLE, Spans, spans_by_width
from nnertk.structures.predictions import Predictions

_TRAINING_LOG_ODDS = -5.0
_UNSCORED = -3.0
"""In training, the IX of a span whose words alone put it under those log odds, whether it is gold or not.

Were gold spans always scored, a network could prune all others and learn nothing about them.
"""


class SegmentalModel(SpanModel):
    word_outputs = 4
    output_blocks = 4
    can_export = True
    has_exact_entropy = True
    learns_from_partial = True
    learns_from_probabilities = True
    learns_gaps = True

    def __init__(self, encoder: Encoder, types: int, settings: Settings) -> None:
        super().__init__(encoder, types, settings)
        others = range(self.networks(settings) - 1)
        other_edges = [encoder.word_scorer(self.word_outputs * types, self.output_blocks) for _ in others]
        other_spans = [encoder.span_scorer(types) for _ in others]
        self.other_edges = nn.ModuleList(cast(list[nn.Module], other_edges))
        self.other_spans = nn.ModuleList(cast(list[nn.Module], other_spans))
        self._scorers = [(self.edges, self.spans), *zip(other_edges, other_spans, strict=True)]
        """For each network, the layers that score its words and its spans."""
        if settings.segmental.window:
            self.gap_finder = GapFinder(encoder.size * self.networks(settings), types, settings)

    @staticmethod
    def networks(settings: Settings) -> int:
        return 1 if settings.encoder == "features" else settings.segmental.networks

    def forward(self, batch: Batch, penalty: float = 0.0) -> list[segmental.Scores]:
        return self._scores(self.encoder(batch), batch, penalty)

    def _scores(self, all_states: list[Tensor], batch: Batch, penalty: float = 0.0) -> list[segmental.Scores]:
        """Each network's scores of the hyperedges, in float32 whatever its precision."""
        networks = []
        for states, (edges, spans) in zip(all_states, self._scorers, strict=True):
            tx, ti, ii = segmental.word_scores(edges(states), penalty)
            ix = spans(states, self.widths(states.shape[1]), batch).float()
            networks.append(segmental.Scores(tx, ti, ii, ix))
        return networks

    def _pruned_scores(
        self, all_states: list[Tensor], batch: Batch, penalty: float, min_log_odds: Tensor | float, fill: float
    ) -> list[segmental.Scores]:
        """As `_scores`, with `fill` as the IX of the spans that are not likely."""
        networks = []
        for states, (edges, spans) in zip(all_states, self._scorers, strict=True):
            tx, ti, ii = segmental.word_scores(edges(states), penalty)
            is_kept = self._is_likely(tx, ti, ii, batch, min_log_odds).T
            widths = is_kept.shape[1]
            if _can_skip_spans(states):
                start, width = is_kept.nonzero().unbind(1)
                ix = tx.new_full((*is_kept.shape, self.types), fill)
                ix[start, width] = spans.only(states, Spans(start, width, widths), batch).float()
            else:
                ix = spans(states, widths, batch).float().flatten(0, 1).where(is_kept.unsqueeze(2), fill)
            networks.append(segmental.Scores(tx, ti, ii, ix.view(*tx.shape[:2], widths, self.types)))
        return networks

    def _is_likely(self, tx: Tensor, ti: Tensor, ii: Tensor, batch: Batch, min_log_odds: Tensor | float) -> Tensor:
        """[width, start in the flattened batch]: whether a span's word-level log odds reach these, for any type."""
        words = tx.shape[1]
        widths = self.widths(words)
        log_odds = segmental.word_level_log_odds(tx.detach(), ti.detach(), ii.detach(), widths)
        return (log_odds.amax(1) >= min_log_odds) & spans_by_width(batch["lengths"], words, widths)

    def loss(self, batch: Batch) -> Tensor:
        all_states = self.encoder(batch)
        if self.training and self.settings.uses("prune_margin") and self.settings.segmental.prune_margin != "none":
            networks = self._pruned_scores(all_states, batch, 0.0, _TRAINING_LOG_ODDS, fill=_UNSCORED)
        else:
            networks = self._scores(all_states, batch)
        loss = _mean(self._loss(scores, batch) for scores in networks)
        return loss + self.gap_finder.loss(torch.cat(all_states, 2), batch) if self.gap_finder else loss

    def _loss(self, scores: segmental.Scores, batch: Batch) -> Tensor:
        """log Z less the gold's score. A taught chain has its expected score under the teacher in the gold's place."""
        settings = self.settings.segmental
        lengths = batch["lengths"]
        if "free" in batch:  # Some chains of one sentence and type are taught, and others are not.
            scores = scores.by_span()
        rivals = scores
        if settings.softmax_margin:
            rivals = segmental.with_costs(scores, batch["gold"], settings.beta, settings.end_cost, batch.get("unknown"))
        taught = batch.get("taught")
        if taught is None:
            return (segmental.log_partition(rivals, lengths) - _agreeing(scores, batch)).sum()
        # Taught chains have no margin, since the teacher's own is in its probabilities already.
        rivals = scores.where(taught, rivals)
        zeros = segmental.Scores(*map(torch.zeros_like, scores))
        taught_chains = scores.where(taught, zeros)
        gold_chains = scores.where(~taught, zeros)
        of_taught = segmental.expected_score(taught_chains, batch["probabilities"], lengths, batch.get("free"))
        return (segmental.log_partition(rivals, lengths) - of_taught - _agreeing(gold_chains, batch)).sum()

    def decode(self, batch: Batch, decoding: Decoding) -> Predictions:
        all_states = self.encoder(batch)
        if decoding.prune_margin is None:
            found = _choose(self._scores(all_states, batch, decoding.mention_penalty), batch["lengths"], decoding)
        else:
            found = self._decode_pruned(all_states, batch, decoding, decoding.prune_margin)
        if self.gap_finder:
            return found.followed_by(self.gap_finder.decode(torch.cat(all_states, 2), batch["lengths"], decoding))
        return found

    def _decode_pruned(self, all_states: list[Tensor], batch: Batch, decoding: Decoding, margin: float) -> Predictions:
        # A lower threshold prunes less.
        threshold = torch.as_tensor(0.5 if decoding.threshold is None else decoding.threshold)
        min_log_odds = threshold.logit() - margin
        if not _can_skip_spans(all_states[0]):
            networks = self._pruned_scores(all_states, batch, decoding.mention_penalty, min_log_odds, IMPOSSIBLE)
            return _choose(networks, batch["lengths"], decoding)
        networks, starts = self._likely_chains(all_states, batch, decoding.mention_penalty, min_log_odds)
        found = _choose(networks, batch["lengths"].new_ones(1) * networks[0].ix.shape[2], decoding)
        # The chains stood as the types of one start. Each is put back at its own start and type.
        _, _, length, chain = found.spans.unbind(1)
        words = batch["forms"].shape[1]
        sentence = starts[chain // self.types] // words
        start = starts[chain // self.types] % words
        spans = torch.stack([sentence, start, start + length, chain % self.types], 1)
        return found._replace(spans=spans)

    def entropies(self, batch: Batch, decoding: Decoding) -> Tensor:
        """The mean over the networks."""
        return _mean(segmental.entropy(scores, batch["lengths"]) for scores in self(batch, decoding.mention_penalty))

    def _likely_chains(
        self, all_states: list[Tensor], batch: Batch, penalty: float, min_log_odds: Tensor
    ) -> tuple[list[segmental.Scores], Tensor]:
        """As `forward` for the starts of likely spans alone, and where those are in the flattened batch.

        Any other span is not scored, and is no mention.
        Chains are independent, so they all stand side by side as the types of one start: [1, 1, width, start x type].
        """
        scored = zip(all_states, self._scorers, strict=True)
        word_scores = [segmental.word_scores(edges(states), penalty) for states, (edges, _) in scored]
        masks = [self._is_likely(*scores, batch, min_log_odds) for scores in word_scores]
        widths, words = masks[0].shape
        starts = torch.cat(masks).float().amax(0).nonzero().squeeze(1)  # `any` is slow once it is exported.
        # [width, start]: where each span's last word is in the flattened batch.
        last_words = (torch.arange(widths, device=starts.device).unsqueeze(1) + starts).clamp(max=words - 1)
        networks = []
        for states, (_, spans), scores, mask in zip(all_states, self._scorers, word_scores, masks, strict=True):
            tx, ti, ii = (values.flatten(0, 1) for values in scores)
            is_kept = mask.index_select(1, starts)
            width, place = is_kept.nonzero().unbind(1)
            kept_ix = spans.only(states, Spans(starts[place], width, widths), batch).float()
            ix = _scatter_kept(kept_ix, is_kept, fill=IMPOSSIBLE)
            chains = tx[starts].flatten(), ti[starts].flatten(), ii[last_words].flatten(1), ix.flatten(1)
            networks.append(segmental.Scores(*(values[None, None] for values in chains)))
        return networks, starts


def _can_skip_spans(states: Tensor) -> bool:
    """On a GPU it is quicker to score them all and mask some, since the host must wait to learn how many are left."""
    return states.device.type == "cpu"


def _scatter_kept(scores: Tensor, is_kept: Tensor, fill: float) -> Tensor:
    """From the scores [kept span, type] of a mask [width, start] to those of all its spans, [width, start, type]."""
    with_fill = pad(scores, (0, 0, 1, 0), value=fill)
    # From 1, and 0 for a span that is not kept. The -1 is for ONNX, in which a size of 0 means another thing.
    rows = is_kept.flatten().cumsum(0).view(is_kept.shape[0], -1) * is_kept
    return with_fill[rows]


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
