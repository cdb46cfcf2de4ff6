from itertools import chain, combinations, product

import pytest
import torch

from nnertk.structures import segmental
from nnertk.structures.segmental import Scores

# Lengths of a ragged batch, widths, types.
SHAPES = [([3, 1, 2, 0], 3, 1), ([2, 1], 2, 2), ([4, 3, 1], 2, 1), ([3, 2], 1, 3), ([1], 1, 1), ([2, 3], 5, 1)]
shapes = pytest.mark.parametrize(("lengths", "widths", "types"), SHAPES)


def random_scores(lengths, widths, types, seed=0):
    generator = torch.Generator().manual_seed(seed)
    batch = len(lengths)
    words = max(lengths)
    sizes = [(batch, words, types)] * 3 + [(batch, words, widths, types)]
    return Scores(*(2 * torch.randn(size, generator=generator, dtype=torch.float64) for size in sizes))


def all_sets(length, widths, types):
    spans = [span for span in product(range(length), range(widths), range(types)) if span[0] + span[1] < length]
    return [set(chosen) for chosen in chain.from_iterable(combinations(spans, n) for n in range(len(spans) + 1))]


def path_score(scores, sentence, length, mentions):
    """Walk the hyperpath edge by edge, as the paper draws it."""
    tx, ti, ii, ix = (part[sentence].tolist() for part in scores)
    total = 0.0
    for start, type_ in product(range(length), range(scores.tx.shape[2])):
        ends = {width for s, width, t in mentions if (s, t) == (start, type_)}
        total += ti[start][type_] if ends else tx[start][type_]
        for width in range(max(ends, default=-1) + 1):
            total += ix[start][width][type_] * (width in ends) + ii[start + width][type_] * (width < max(ends))
    return total


def enumerate_paths(scores, sentence, length):
    sets = all_sets(length, *scores.ix.shape[2:])
    return sets, torch.tensor([path_score(scores, sentence, length, s) for s in sets], dtype=torch.float64)


def as_mask(scores, sets):
    mask = torch.zeros_like(scores.ix, dtype=torch.bool)
    for sentence, mentions in enumerate(sets):
        for span in mentions:
            mask[sentence][span] = True
    return mask


@shapes
@pytest.mark.parametrize("seed", range(4))
def test_inference_equals_enumeration(lengths, widths, types, seed):
    scores = random_scores(lengths, widths, types, seed)
    sizes = torch.tensor(lengths)
    best_sets = []
    expected = torch.zeros_like(scores.ix)
    for sentence, length in enumerate(lengths):
        sets, totals = enumerate_paths(scores, sentence, length)
        assert segmental.log_partition(scores, sizes)[sentence] == pytest.approx(totals.logsumexp(0))
        best_sets.append(sets[totals.argmax()])
        for mentions, probability in zip(sets, totals.softmax(0), strict=True):
            for span in mentions:
                expected[sentence][span] += probability
    assert torch.equal(segmental.best(scores, sizes), as_mask(scores, best_sets))
    torch.testing.assert_close(segmental.probabilities(scores, sizes), expected)


@shapes
def test_a_span_is_a_mention_or_is_not(lengths, widths, types):
    present, absent = segmental.marginals(random_scores(lengths, widths, types), torch.tensor(lengths))
    torch.testing.assert_close(present + absent, torch.ones_like(present))


def test_the_chance_of_being_wrong_survives_where_float32_rounds_the_probability_to_one():
    scores = Scores(*(30 * part for part in random_scores([4], 3, 2)))
    exact = segmental.marginals(scores, torch.tensor([4]))[1]
    present, absent = segmental.marginals(Scores(*(part.float() for part in scores)), torch.tensor([4]))
    assert (present == 1).any()
    torch.testing.assert_close(absent.double(), exact, rtol=1e-3, atol=1e-30)


def test_score_of_every_set():
    scores = random_scores([3], 3, 1)
    for mentions, total in zip(*enumerate_paths(scores, 0, 3), strict=True):
        assert segmental.score(scores, as_mask(scores, [mentions]), torch.tensor([3]))[0] == pytest.approx(total)


def test_the_supplements_eight_paths():
    """Equations 2 to 10, for the two words M and N."""
    scores = random_scores([2], 2, 1)
    lengths = torch.tensor([2])
    (tx1, tx2), (ti1, ti2), (ii, _) = (part.flatten().tolist() for part in scores[:3])
    m, mn, n, _ = scores.ix.flatten().tolist()
    paths = [
        ti1 + (ii + m) + mn + ti2 + n,
        ti1 + ii + mn + ti2 + n,
        ti1 + m + ti2 + n,
        tx1 + ti2 + n,
        ti1 + (ii + m) + mn + tx2,
        ti1 + ii + mn + tx2,
        ti1 + m + tx2,
        tx1 + tx2,
    ]
    assert segmental.log_partition(scores, lengths).item() == pytest.approx(torch.tensor(paths).logsumexp(0).item())
    zeros = Scores(*map(torch.zeros_like, scores))
    assert segmental.log_partition(zeros, lengths).exp().item() == pytest.approx(8)


@shapes
def test_gradient(lengths, widths, types):
    scores = Scores(*(part.requires_grad_() for part in random_scores(lengths, widths, types)))
    sizes = torch.tensor(lengths)
    assert torch.autograd.gradcheck(lambda *parts: segmental.log_partition(Scores(*parts), sizes), tuple(scores))
    (by_end,) = torch.autograd.grad(segmental.log_partition(scores, sizes).sum(), scores.ix)
    torch.testing.assert_close(by_end, segmental.probabilities(scores, sizes))


@pytest.mark.parametrize("end_cost", [0.0, 0.7])
def test_softmax_margin_adds_each_paths_cost(end_cost):
    scores = random_scores([3], 3, 1)
    gold = {(0, 0, 0), (0, 2, 0), (2, 0, 0)}
    beta = 2.5
    costed = segmental.with_costs(scores, as_mask(scores, [gold]), beta, end_cost)
    gold_starts = {start for start, _, _ in gold}
    for mentions in all_sets(3, 3, 1):
        starts = {start for start, _, _ in mentions}
        wrong_ends = sum(start in starts & gold_starts for start, _, _ in mentions ^ gold)
        cost = len(starts - gold_starts) + beta * len(gold_starts - starts) + end_cost * wrong_ends
        assert path_score(costed, 0, 3, mentions) - path_score(scores, 0, 3, mentions) == pytest.approx(cost, abs=1e-6)


@pytest.mark.parametrize("function", [segmental.log_partition, segmental.probabilities, segmental.best])
def test_padding_is_ignored_and_inputs_are_left_alone(function):
    scores = random_scores([4, 2], 3, 2)
    lengths = torch.tensor([4, 2])
    expected = function(scores, lengths)
    for part in scores:
        part[1, 2:] = torch.nan
    scores.ix[1, 1, 1:] = scores.ix[0, 3, 1:] = torch.inf
    before = [part.clone() for part in scores]
    torch.testing.assert_close(function(scores, lengths), expected)
    torch.testing.assert_close(list(scores), before, equal_nan=True)


def test_large_scores_stay_finite():
    scores = Scores(*((500 * part.float()).requires_grad_() for part in random_scores([30, 4], 12, 2)))
    lengths = torch.tensor([30, 4])
    segmental.log_partition(scores, lengths).sum().backward()
    probabilities = segmental.probabilities(scores, lengths)
    assert all(part.grad.isfinite().all() for part in scores)
    assert probabilities.min() >= 0
    assert probabilities.max() <= 1 + 1e-6


@pytest.mark.gpu
@pytest.mark.parametrize("function", [segmental.log_partition, segmental.probabilities, segmental.best])
def test_cuda_equals_cpu(function):
    scores = random_scores([9, 4, 1], 5, 3)
    lengths = torch.tensor([9, 4, 1])
    on_gpu = function(Scores(*(part.cuda() for part in scores)), lengths.cuda())
    torch.testing.assert_close(on_gpu.cpu(), function(scores, lengths))
