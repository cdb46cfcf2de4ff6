"""The segmental hypergraph under partial and soft labels, against enumeration."""

from math import prod

import pytest
import torch

from nnertk.structures import segmental
from tests.structures.test_segmental import as_mask, enumerate_paths, path_score, random_scores, shapes


def random_labels(scores, lengths, seed):
    """Each span is true, unknown or false. Padding is left as it falls, but for true spans."""
    kinds = torch.randint(3, scores.ix.shape, generator=torch.Generator().manual_seed(seed))
    return (kinds == 0) & segmental._mask(scores, torch.tensor(lengths)), kinds == 1


def spans_of(mask):
    return {*map(tuple, mask.nonzero().tolist())}


@shapes
@pytest.mark.parametrize("seed", range(4))
def test_the_constrained_log_z_equals_enumeration_and_agreeing_sets_cost_nothing(lengths, widths, types, seed):
    scores = random_scores(lengths, widths, types, seed)
    true, unknown = random_labels(scores, lengths, seed)
    found = segmental.constrained_log_partition(scores, true, unknown, torch.tensor(lengths))
    costly = segmental.with_costs(scores, true, 3.0, 1.0, unknown)
    for sentence, length in enumerate(lengths):
        sets, totals = enumerate_paths(scores, sentence, length)
        agrees = [spans_of(true[sentence]) <= own <= spans_of((true | unknown)[sentence]) for own in sets]
        assert found[sentence] == pytest.approx(totals[agrees].logsumexp(0))
        costs = torch.tensor([path_score(costly, sentence, length, own) for own in sets], dtype=totals.dtype) - totals
        assert costs[agrees].abs().max() < 1e-9
        assert costs.min() > -1e-9


@shapes
def test_nothing_unknown_is_the_gold_score_and_nothing_known_is_log_z(lengths, widths, types):
    scores = random_scores(lengths, widths, types)
    sizes = torch.tensor(lengths)
    (true, _) = random_labels(scores, lengths, 0)
    none = as_mask(scores, [])
    constrained = [segmental.constrained_log_partition(scores, *pair, sizes) for pair in ((true, none), (none, ~none))]
    expected = [segmental.score(scores, true, sizes), segmental.log_partition(scores, sizes)]
    torch.testing.assert_close(constrained, expected)


@shapes
def test_the_expected_score_equals_enumeration(lengths, widths, types):
    scores = random_scores(lengths, widths, types)
    true, unknown = random_labels(scores, lengths, 0)
    chances = torch.rand(scores.ix.shape, generator=torch.Generator().manual_seed(0), dtype=scores.ix.dtype)
    chances = (true + chances * unknown) * segmental._mask(scores, torch.tensor(lengths))
    found = segmental.expected_score(scores, chances, torch.tensor(lengths))
    for sentence, length in enumerate(lengths):
        sets, totals = enumerate_paths(scores, sentence, length)
        own = {span: float(chances[sentence][span]) for span in spans_of(chances[sentence])}
        weights = [
            (chosen <= own.keys()) * prod(p if s in chosen else 1 - p for s, p in own.items()) for chosen in sets
        ]
        assert found[sentence] == pytest.approx(totals @ torch.tensor(weights, dtype=totals.dtype))


@shapes
def test_free_spans_under_a_sure_mention_are_summed_over(lengths, widths, types):
    scores = random_scores(lengths, widths, types)
    true, unknown = random_labels(scores, lengths, 0)
    free = unknown & ~true & segmental._has_longer(true)
    found = segmental.expected_score(scores.by_span(), true.to(scores.ix.dtype), torch.tensor(lengths), free)
    torch.testing.assert_close(found, segmental.constrained_log_partition(scores, true, free, torch.tensor(lengths)))
