"""What the tests of the baselines' structures share."""

from itertools import combinations

import torch

from nnertk.structures.masks import word_mask

LENGTHS = [[4, 1, 3, 2], [1], [2, 4]]


def random(*size, seed=0):
    return 2 * torch.randn(size, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


def ragged(lengths, *size, seed=0):
    """[batch, word, ...], with NaN in the padding."""
    values = random(len(lengths), max(lengths), *size, seed=seed)
    values[~word_mask(torch.tensor(lengths), max(lengths))] = torch.nan
    return values


def all_spans(length):
    return list(combinations(range(length + 1), 2))


def all_sets(items):
    return [frozenset(chosen) for size in range(len(items) + 1) for chosen in combinations(items, size)]


def flat_sets(length, types, widths=99, start=0):
    """Every set of mentions that do not overlap."""
    if start >= length:
        return [frozenset()]
    ends = range(start + 1, min(length, start + widths) + 1)
    beginning_here = [
        rest | {(start, end, type_)}
        for end in ends
        for type_ in range(types)
        for rest in flat_sets(length, types, widths, end)
    ]
    return flat_sets(length, types, widths, start + 1) + beginning_here


def distribution(outputs, score):
    """log Z, the best output, and each output's probability."""
    totals = torch.tensor([float(score(output)) for output in outputs], dtype=torch.float64)
    return (
        totals.logsumexp(0).item(),
        outputs[totals.argmax()],
        dict(zip(outputs, totals.softmax(0).tolist(), strict=True)),
    )
