"""The baselines' structures, each against enumeration on ragged batches."""

from itertools import pairwise, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nnertk.structures import bilou, chain, mention_hypergraph, segmental, semi_markov, separators
from nnertk.structures.flags import ENDS, GOES_ON, STARTS, read_nested, to_flags, to_spans
from tests.structures.enumeration import LENGTHS, all_sets, all_spans, distribution, flat_sets, ragged, random

batches = pytest.mark.parametrize(("lengths", "seed"), [(lengths, seed) for lengths in LENGTHS for seed in (0, 1, 2)])


def all_flags(length):
    return sorted({tuple(to_flags(spans, length)) for spans in all_sets(all_spans(length))})


def in_batch(values, row, lengths):
    tensor = torch.zeros(len(lengths), max(lengths), dtype=torch.long)
    tensor[row, : len(values)] = torch.tensor(values)
    return tensor


@batches
@pytest.mark.parametrize("cascaded", [False, True])
def test_bilou_chain(lengths, seed, cascaded):
    """The cascaded CRF has one type in a chain, and transitions for each chain."""
    types = 1 if cascaded else 2
    sizes = torch.tensor(lengths)
    emissions = ragged(lengths, 4 * types, seed=seed)
    transitions = random(len(lengths) if cascaded else 1, 4 * types + 1, 4 * types + 1, seed=seed + 9)
    scores = bilou.to_chain(emissions, transitions, penalty=0.5)
    found = bilou.decode(scores, sizes)
    for row, length in enumerate(lengths):

        def total(mentions, row=row, length=length):
            states = bilou.to_states(mentions, length)
            emitted = sum(emissions[row, word, state - 1] for word, state in enumerate(states) if state)
            return emitted + sum(transitions[row * cascaded][move] for move in pairwise(states)) - 0.5 * len(mentions)

        log_z, best, shares = distribution(flat_sets(length, types), total)
        assert chain.log_partition(scores, sizes)[row].item() == pytest.approx(log_z)
        assert {tuple(span[1:]) for span in found.spans.tolist() if span[0] == row} == best
        states = in_batch(bilou.to_states(best, length), row, lengths)
        assert chain.score(scores, states, sizes)[row].item() == pytest.approx(float(total(best)))
        mentions = [(*span, type_) for span in all_spans(length) for type_ in range(types)]
        ours = bilou.probabilities(scores, sizes, torch.tensor([(row, *m) for m in mentions]), length)
        assert ours.tolist() == pytest.approx([sum(p for s, p in shares.items() if m in s) for m in mentions])


@batches
@pytest.mark.parametrize("widths", [1, 2, 4])
def test_semi_markov(lengths, seed, widths):
    scores = semi_markov.Scores(ragged(lengths, widths, 2, seed=seed), random(3, 3, seed=seed + 9))
    sizes = torch.tensor(lengths)
    expected = torch.zeros_like(scores.spans)
    for row, length in enumerate(lengths):

        def total(mentions, row=row, length=length):
            outside = [(w, w + 1, -1) for w in range(length) if not any(s <= w < e for s, e, _ in mentions)]
            labels = [type_ + 1 for _, _, type_ in sorted([*mentions, *outside])]
            spans = sum(scores.spans[row, start, end - start - 1, type_] for start, end, type_ in mentions)
            return spans + sum(scores.transitions[move] for move in pairwise(labels))

        log_z, best, shares = distribution(flat_sets(length, 2, widths), total)
        assert semi_markov.log_partition(scores, sizes)[row].item() == pytest.approx(log_z)
        assert {(s, s + w + 1, t) for s, w, t in semi_markov.best(scores, sizes)[row].nonzero().tolist()} == best
        for mentions, share in shares.items():
            mask = torch.zeros_like(expected, dtype=torch.bool)
            for start, end, type_ in mentions:
                mask[row, start, end - start - 1, type_] = True
            expected += share * mask
            assert semi_markov.score(scores, mask, sizes)[row].item() == pytest.approx(float(total(mentions)))
    torch.testing.assert_close(semi_markov.probabilities(scores, sizes), expected)


def joins(flags, start, end):
    return flags[start] & STARTS and flags[end - 1] & ENDS and all(flag & GOES_ON for flag in flags[start : end - 1])


@batches
def test_mention_separators(lengths, seed):
    edges = ragged(lengths, separators.OUTPUTS, seed=seed)
    sizes = torch.tensor(lengths)
    scores = separators.to_chain(edges, sizes, penalty=0.5)
    after = [2, 3, 4, 5, 6, 7]
    before = [1, 3, 4, 5, 6, 7]
    for row, length in enumerate(lengths):

        def total(flags, row=row):
            gaps = [left & ~STARTS | right & STARTS for left, right in pairwise([0, *flags, 0])]
            inside = [word for word, flag in enumerate(flags) if flag]
            sides = (edges[row, w, after.index(gaps[w + 1])] + edges[row, w, 6 + before.index(gaps[w])] for w in inside)
            return sum(sides) - 0.5 * sum(flag & STARTS for flag in flags)

        log_z, best, shares = distribution(all_flags(length), total)
        assert chain.log_partition(scores, sizes + 1)[row].item() == pytest.approx(log_z)
        flags = in_batch(best, row, lengths)
        assert torch.equal(separators.best(scores, sizes)[row], flags[row])
        assert chain.score(scores, separators.to_states(flags), sizes + 1)[row].item() == pytest.approx(
            float(total(best))
        )
        ours = separators.probabilities(scores, sizes, torch.tensor([(row, *s) for s in all_spans(length)]), length)
        assert ours.tolist() == pytest.approx(
            [sum(p for f, p in shares.items() if joins(f, *s)) for s in all_spans(length)]
        )


def tree_score(scores, row, length, spans):
    """Each start's walk through the shared nodes, to the ends that it chooses."""
    tx, ti, ii, ix = (part[row].tolist() for part in scores)
    total = 0.0
    for start in range(length):
        lasts = [end - 1 for first, end in spans if first == start]
        total += ti[start] + sum(ii[start : max(lasts)]) + sum(ix[last] for last in lasts) if lasts else tx[start]
    return total


def hyperpath(flags):
    """The choices of a valid structure: every start takes every end that it reaches."""
    return frozenset(span for span in all_spans(len(flags)) if joins(flags, *span))


@batches
def test_mention_hypergraph(lengths, seed):
    scores = mention_hypergraph.Scores(*ragged(lengths, 4, seed=seed).unbind(2))
    sizes = torch.tensor(lengths)
    for row, length in enumerate(lengths):

        def total(spans, row=row, length=length):
            return tree_score(scores, row, length, spans)

        log_z, _, shares = distribution(all_sets(all_spans(length)), total)
        assert mention_hypergraph.log_partition(scores, sizes)[row].item() == pytest.approx(log_z)
        _, best, _ = distribution(all_flags(length), lambda flags: total(hyperpath(flags)))
        assert torch.equal(mention_hypergraph.best(scores, sizes)[row], in_batch(best, row, lengths)[row])
        for flags in all_flags(length):
            ours = mention_hypergraph.score(scores, in_batch(flags, row, lengths), sizes)[row]
            assert ours.item() == pytest.approx(total(hyperpath(flags)))
        ours = mention_hypergraph.probabilities(scores, sizes, torch.tensor([(row, *s) for s in all_spans(length)]))
        assert ours.tolist() == pytest.approx([sum(p for t, p in shares.items() if s in t) for s in all_spans(length)])


def test_the_mention_hypergraph_counts_spurious_structures():
    """In three words, the first two starts may disagree on whether a mention ends at the second."""
    scores = mention_hypergraph.Scores(*torch.zeros(4, 1, 3))
    sizes = torch.tensor([3])
    z = mention_hypergraph.log_partition(scores, sizes).exp().item()
    valid = sum(mention_hypergraph.score(scores, torch.tensor([flags]), sizes).exp().item() for flags in all_flags(3))
    assert (z, valid) == pytest.approx((64, 40))
    assert frozenset({(0, 2), (1, 3)}) not in map(hyperpath, all_flags(3))


def test_the_mention_hypergraph_confuses_two_sets_that_the_segmental_one_tells_apart():
    crossing = {(0, 2), (1, 3)}
    nested = {(0, 3), (1, 2)}
    assert to_flags(crossing, 3) == to_flags(nested, 3)
    assert set(read_nested(to_flags(crossing, 3))) == nested
    for spans in (crossing, nested):
        mask = torch.zeros(1, 3, 3, 1, dtype=torch.bool)
        for start, end in spans:
            mask[0, start, end - start - 1] = True
        scores = segmental.Scores(*torch.zeros(3, 1, 3, 1), torch.where(mask, 1.0, -1.0))
        assert torch.equal(segmental.best(scores, torch.tensor([3])), mask)


@given(st.sets(st.sampled_from(all_spans(7)), max_size=6))
def test_any_flags_are_read_as_nested_spans_that_have_them(spans):
    flags = to_flags(spans, 7)
    read = list(read_nested(flags))
    assert to_flags(read, 7) == flags
    assert len(set(read)) == len(read)
    assert not any(a < c < b < d for (a, b), (c, d) in product(read, read))


def _chain_outputs(values, lengths, spans):
    scores = bilou.to_chain(values[:, :, :8], values[:1, :1, :9].expand(1, 9, 9))
    states = chain.best(scores, lengths)
    losses = chain.log_partition(scores, lengths) - chain.score(scores, states, lengths)
    return losses, states, bilou.probabilities(scores, lengths, spans, 3)


def _separator_outputs(values, lengths, spans):
    scores = separators.to_chain(values, lengths)
    flags = separators.best(scores, lengths)
    losses = chain.log_partition(scores, lengths + 1) - chain.score(scores, separators.to_states(flags), lengths + 1)
    return losses, flags, separators.probabilities(scores, lengths, spans[:, :3], 3)


def _hypergraph_outputs(values, lengths, spans):
    scores = mention_hypergraph.Scores(*values[:, :, :4].unbind(2))
    flags = mention_hypergraph.best(scores, lengths)
    losses = mention_hypergraph.log_partition(scores, lengths) - mention_hypergraph.score(scores, flags, lengths)
    return losses, flags, mention_hypergraph.probabilities(scores, lengths, spans[:, :3])


def _semi_markov_outputs(values, lengths, spans):
    scores = semi_markov.Scores(values[:, :, :6].unflatten(2, (3, 2)), values[0, :3, :3])
    mask = semi_markov.best(scores, lengths)
    losses = semi_markov.log_partition(scores, lengths) - semi_markov.score(scores, mask, lengths)
    return losses, mask, semi_markov.probabilities(scores, lengths)


structures = pytest.mark.parametrize(
    "outputs", [_chain_outputs, _separator_outputs, _hypergraph_outputs, _semi_markov_outputs]
)


def on(device, outputs, values):
    """The loss of the best output, that output, probabilities, and the loss's gradient."""
    values = values.to(device).requires_grad_()
    lengths, spans = (
        torch.tensor(rows, device=device) for rows in ([values.shape[1], 2], [[0, 1, 4, 1], [1, 0, 1, 0]])
    )
    results = outputs(values, lengths, spans)
    return [*results, *torch.autograd.grad(results[0].sum(), values, retain_graph=True)]


@structures
def test_on_the_meta_device(outputs):
    assert all(result.is_meta for result in on("meta", outputs, random(2, 5, 12).float()))


@structures
def test_gradient(outputs):
    assert torch.autograd.gradcheck(
        lambda values: on("cpu", outputs, values)[0], random(2, 4, 12).requires_grad_(), fast_mode=True
    )


@structures
@pytest.mark.parametrize("scale", [0, 300])
def test_ties_and_large_scores_in_float32(outputs, scale):
    losses, _, probabilities, gradient = on("cpu", outputs, scale * random(2, 60, 12).float())
    assert losses.isfinite().all()
    assert losses.min() > -0.1
    assert gradient.isfinite().all()
    assert probabilities.min() >= 0
    assert probabilities.max() <= 1 + 1e-6


@pytest.mark.gpu
@structures
def test_cuda_equals_cpu(outputs):
    on_gpu = [result.cpu() for result in on("cuda", outputs, random(2, 9, 12))]
    torch.testing.assert_close(on_gpu, on("cpu", outputs, random(2, 9, 12)))


def test_flags_become_spans():
    assert to_spans(torch.tensor([[0, 0], [STARTS | GOES_ON, STARTS | ENDS]])).tolist() == [[1, 0, 2], [1, 1, 2]]
