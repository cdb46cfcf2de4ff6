"""The segmental hypergraph (Wang and Lu 2018), in closed form.

The mentions of one type that start at word i form a chain of their own, and the chain's recursion (the
supplement's equation 12) is linear, so it unrolls. With j the last word of a mention:

    reach[i, j] = sum over i <= l < j of (II[l] + softplus(IX[i, l]))
    last[i, j]  = TI[i] + reach[i, j] + IX[i, j]         the chain's longest mention ends at j
    z[i]        = logaddexp(TX[i], logsumexp over j of last[i, j])
    log Z       = sum of z over starts and types

Spans are indexed [batch, start, width, type], where width w is the span of w + 1 words. Padding may hold
any value. Every function takes O(batch x words x widths x types) time and memory, and has no loop.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad, relu, softplus
from torch.special import entr

from nnertk.structures.masks import IMPOSSIBLE, at_last_word, at_last_word_by_width, span_mask, word_mask


class Scores(NamedTuple):
    """The score of each hyperedge, under the paper's names."""

    tx: Tensor
    """[batch, start, type]: no mention starts here."""
    ti: Tensor
    """[batch, start, type]: at least one does."""
    ii: Tensor
    """[batch, word, type]: a mention goes on from this word to the next. It may also be given by span, like `ix`."""
    ix: Tensor
    """[batch, start, width, type]: a mention ends here."""

    def where(self, mask: Tensor, other: "Scores") -> "Scores":
        """These scores where a mask [batch, word, type] holds, and elsewhere the other's.

        Chains share a word's II, so both must be `by_span` if the mask changes within a sentence.
        """
        chosen = (
            ours.where(mask if ours.dim() == 3 else mask.unsqueeze(2), theirs)
            for ours, theirs in zip(self, other, strict=True)
        )
        return Scores(*chosen)

    def by_span(self) -> "Scores":
        """The same scores, with a copy of II for each chain."""
        return self._replace(ii=_ii_by_span(self))


def word_scores(outputs: Tensor, penalty: float) -> tuple[Tensor, Tensor, Tensor]:
    """TX, TI and II from a layer's outputs [batch, word, 4 x type]. Both of its words add to II."""
    tx, ti, leaving, entering = outputs.float().chunk(4, 2)
    return tx, ti - penalty, leaving + pad(entering[:, 1:], (0, 0, 0, 1))


def log_partition(scores: Scores, lengths: Tensor) -> Tensor:
    """log Z, [batch]."""
    z = torch.logaddexp(scores.tx, _last(scores, lengths, softplus).logsumexp(2))
    return _total(z, lengths)


def constrained_log_partition(scores: Scores, true: Tensor, unknown: Tensor, lengths: Tensor) -> Tensor:
    """log Z of the sets that hold every `true` span and otherwise only `unknown` ones, [batch].

    With nothing unknown it is `score`. On the way to a longer mention, a true span must end and a false one must not.
    """
    mask = _mask(scores, lengths)
    ix = scores.ix.where(mask, 0)
    reach = _sum_before(_ii_by_span(scores) + torch.where(true, ix, softplus(ix).where(unknown, 0)))
    may_be_last = mask & (true | unknown) & ~_has_longer(true)
    last = (scores.ti.unsqueeze(2) + reach + ix).where(may_be_last, IMPOSSIBLE)
    return _total(torch.logaddexp(scores.tx.where(~true.any(2), IMPOSSIBLE), last.logsumexp(2)), lengths)


def probabilities(scores: Scores, lengths: Tensor) -> Tensor:
    """Each mention's probability: it is the longest of its chain, or it ends on the way to a longer one."""
    return marginals(scores, lengths)[0]


def marginals(scores: Scores, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Each span's probability of being a mention, and of not being one.

    The second is summed and not subtracted from 1, so it still tells two mentions apart when the first rounds to 1.
    """
    chain = torch.cat([scores.tx.unsqueeze(2), _last(scores, lengths, softplus)], 2).softmax(2)
    longest = chain[:, :, 1:]
    shorter = chain[:, :, :-1].cumsum(2)
    longer = _sum_before(longest.flip(2)).flip(2)
    present = longest + scores.ix.sigmoid() * longer
    absent = shorter + (-softplus(scores.ix)).exp() * longer
    mask = _mask(scores, lengths)
    return present.where(mask, 0), absent.where(mask, 1)


def entropy(scores: Scores, lengths: Tensor) -> Tensor:
    """[batch, start]: of the mentions that start at each word. Chains are independent, so a sentence's is the sum.

    A chain chooses its longest mention, or none, and then for each shorter span whether that ends too.
    """
    longest = torch.cat([scores.tx.unsqueeze(2), _last(scores, lengths, softplus)], 2).softmax(2)
    longer = _sum_before(longest[:, :, 1:].flip(2)).flip(2)
    ends = scores.ix.where(_mask(scores, lengths), 0).sigmoid()
    chains: Tensor = entr(longest).sum(2) + (longer * (entr(ends) + entr(1 - ends))).sum(2)
    return chains.sum(2).where(word_mask(lengths, chains.shape[1]), 0)


def best(scores: Scores, lengths: Tensor) -> Tensor:
    """The best set of mentions, as a mask over spans. Max replaces sum (equation 15); no back-pointers."""
    top, longest = _last(scores, lengths, relu).max(2, keepdim=True)
    width = torch.arange(scores.ix.shape[2], device=lengths.device).unsqueeze(1)
    on_chain = (width == longest) | ((width < longest) & (scores.ix > 0))
    return on_chain & (top > scores.tx.unsqueeze(2)) & _mask(scores, lengths)


def word_level_log_odds(tx: Tensor, ti: Tensor, ii: Tensor, widths: int) -> Tensor:
    """Each span's log odds against no mention, by its words' scores alone: `last` less TX, without any IX.

    They are [width, type, start in the flattened batch], since a long last axis is several times as fast on a CPU.
    """
    before = ii.cumsum(1) - ii
    opening = ti - tx - before
    return opening.flatten(0, 1).T.contiguous() + at_last_word_by_width(before.flatten(0, 1).T, widths)


def score(scores: Scores, mentions: Tensor, lengths: Tensor) -> Tensor:
    """The score of the one hyperpath that encodes a mask of mentions, [batch]."""
    chain = _ii_by_span(scores).where(_has_longer(mentions), 0) + scores.ix.where(mentions, 0)
    return _total(torch.where(mentions.any(2), scores.ti + chain.sum(2), scores.tx), lengths)


def expected_score(scores: Scores, probabilities: Tensor, lengths: Tensor, free: Tensor | None = None) -> Tensor:
    """The mean of `score` when each span is a mention with its own probability, whatever the others are, [batch].

    A `free` span is unknown wherever its chain has a longer mention, so both of its choices are summed over.
    """
    log_absent = torch.log1p(-probabilities)
    has_none = log_absent.sum(2).exp()
    has_longer = -_sum_before(log_absent.flip(2)).flip(2).expm1()
    chain = (has_longer * _ii_by_span(scores)).where(has_longer > 0, 0)
    chain = chain + (probabilities * scores.ix).where(probabilities > 0, 0)
    if free is not None:
        chain = chain + has_longer * softplus(scores.ix.where(free, IMPOSSIBLE))
    return _total(torch.lerp(scores.ti, scores.tx, has_none) + chain.sum(2), lengths)


def with_costs(
    scores: Scores, gold: Tensor, beta: float, end_cost: float = 0.0, unknown: Tensor | None = None
) -> Scores:
    """Softmax-margin: a false start costs 1 and a missed start `beta`. The gold hyperpath costs nothing.

    `end_cost`, which the paper does not have, is paid for each false or missed end at a true start.
    Whatever agrees with the gold and marks only `unknown` spans besides costs nothing either.
    """
    starts = gold.any(2)
    # A chain pays for all its gold ends on entry, and is paid back at each one that it takes.
    entry = torch.where(starts, end_cost * gold.sum(2), 1.0)
    ends = torch.where(gold, -end_cost, end_cost) * starts.unsqueeze(2)
    if unknown is not None:
        entry = entry.where(starts | ~unknown.any(2), 0)
        ends = ends.where(~unknown, 0)
    return Scores(scores.tx + beta * starts, scores.ti + entry, scores.ii, scores.ix + ends)


def _last(scores: Scores, lengths: Tensor, may_end: Callable[[Tensor], Tensor]) -> Tensor:
    """`may_end` weighs the free choice of ending a shorter mention on the way: summed over, or maximised."""
    mask = _mask(scores, lengths)
    ix = scores.ix.where(mask, 0)
    reach = _sum_before(_ii_by_span(scores) + may_end(ix))
    return (scores.ti.unsqueeze(2) + reach + ix).where(mask, IMPOSSIBLE)


def _has_longer(mentions: Tensor) -> Tensor:
    """Whether each span's chain has a longer mention."""
    return _sum_before(mentions.flip(2).int()).flip(2) > 0


def _ii_by_span(scores: Scores) -> Tensor:
    return scores.ii if scores.ii.dim() == 4 else at_last_word(scores.ii, scores.ix.shape[2])


def _sum_before(values: Tensor) -> Tensor:
    """The exclusive cumulative sum over widths."""
    return pad(values, (0, 0, 1, 0))[:, :, :-1].cumsum(2)


def _mask(scores: Scores, lengths: Tensor) -> Tensor:
    return span_mask(lengths, *scores.ix.shape[1:3]).unsqueeze(3)


def _total(values: Tensor, lengths: Tensor) -> Tensor:
    return values.where(word_mask(lengths, values.shape[1]).unsqueeze(2), 0).sum((1, 2))
