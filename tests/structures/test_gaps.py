"""Mentions with gaps, against the enumeration of every way to draw them."""

from collections import Counter
from itertools import product

import pytest
import torch

from nnertk.data import Mention
from nnertk.structures import gaps, segmental

WIDTHS = 2
TYPES = 2


def fragments_of(covered, start):
    return Mention.of_fragments([(start + n, start + n + 1) for n, is_in in enumerate(covered) if is_in], "").fragments


def link_score(prefix, fragment, outcome):
    """Any fixed function of its arguments will do."""
    return torch.randn((), generator=torch.Generator().manual_seed(hash((prefix, fragment, outcome)) % 2**31)) + 0.5


def link_scores(prefixes, window):
    scores = torch.zeros(len(prefixes.start), window, WIDTHS, 1 + TYPES)
    for row, (first, covered) in enumerate(zip(prefixes.start.tolist(), prefixes.covered.tolist(), strict=True)):
        for start, width, outcome in product(range(window), range(WIDTHS), range(1 + TYPES)):
            fragment = (first + start, first + start + width + 1)
            scores[row, start, width, outcome] = link_score(fragments_of(covered, first), fragment, outcome)
    return scores


def enumerated(scores, length, window):
    """Each mention's probability: a sum over every set of openings, and over every path from each."""
    spans = [(start, width) for start in range(length) for width in range(WIDTHS) if start + width < length]
    masks = torch.zeros(2 ** len(spans), *scores.ix.shape[1:], dtype=torch.bool)
    for row, chosen in enumerate(product((False, True), repeat=len(spans))):
        for (start, width), is_chosen in zip(spans, chosen, strict=True):
            masks[row, start, width] = is_chosen
    repeated = segmental.Scores(*(values.expand(len(masks), *values.shape[1:]) for values in scores))
    of_sets = segmental.score(repeated, masks, torch.full([len(masks)], length)).softmax(0)
    mentions = Counter()

    def follow(prefix, probability):
        for start, width in spans:
            fragment = (start, start + width + 1)
            if start <= prefix[-1][1] or fragment[1] - prefix[0][0] > window:
                continue
            for type_ in range(TYPES):
                mentions[(*prefix, fragment), type_] += probability * link_score(prefix, fragment, 1 + type_).sigmoid()
            if len(prefix) + 1 < gaps.MOST_FRAGMENTS:
                follow((*prefix, fragment), probability * link_score(prefix, fragment, gaps.GOES_ON).sigmoid())

    for start, width in spans:
        follow(((start, start + width + 1),), of_sets[masks[:, start, width, 0]].sum())
    return {mention: float(probability) for mention, probability in mentions.items()}


@pytest.mark.parametrize("threshold", [0.0, 0.1, 0.3, 0.999])
@pytest.mark.parametrize("window", [4, 6])
def test_decoding_gives_every_mention_over_the_threshold_with_its_probability(threshold, window):
    torch.manual_seed(1)
    lengths = torch.tensor([6, 1, 4])
    scores = segmental.Scores(*torch.randn(3, 3, 6, 1), torch.randn(3, 6, WIDTHS, 1))
    openings = segmental.probabilities(scores, lengths)[..., 0]
    words, types, probabilities = gaps.likely_mentions(
        openings, lambda prefixes: link_scores(prefixes, window), lengths, window, torch.tensor(threshold)
    )
    found = {}
    for row, edges in enumerate(gaps.gaps_of(words).view(-1, 2, 2).tolist()):
        start = int(words.start[row])
        mention = Mention(start, start + int(words.last[row]) + 1, "", tuple((a, b) for a, b in edges if a < b))
        found[int(words.sentence[row]), mention.fragments, int(types[row])] = float(probabilities[row])
    assert len(found) == len(types)
    expected = {}
    for row, length in enumerate(lengths.tolist()):
        alone = segmental.Scores(*(values[row : row + 1] for values in scores))
        expected |= {(row, *mention): p for mention, p in enumerated(alone, length, window).items() if p > threshold}
    assert found == pytest.approx(expected, abs=1e-5)
    assert bool(expected) == (threshold < 0.9)
