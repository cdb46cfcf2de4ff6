import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nnertk.structures import local
from nnertk.structures.local import END, INSIDE, OUTSIDE
from nnertk.structures.predictions import Predictions


@st.composite
def annotated(draw):
    """A sentence's length, and mentions that may nest and cross but have one type a span."""
    length = draw(st.integers(1, 9))
    pairs = [(start, end) for start in range(length) for end in range(start + 1, length + 1)]
    types = draw(st.dictionaries(st.sampled_from(pairs), st.integers(0, 2)))
    return length, {(*span, type_) for span, type_ in types.items()}


@given(st.lists(annotated(), min_size=1, max_size=4))
def test_mentions_survive_the_trip_to_tags_and_back(batch):
    lengths = torch.tensor([length for length, _ in batch])
    words = int(lengths.max())
    tags = torch.full((len(batch) * words, words), OUTSIDE)
    for sentence, (length, mentions) in enumerate(batch):
        for start, sequence in local.to_tags(mentions, length).items():
            tags[sentence * words + start, : len(sequence)] = torch.tensor(sequence)

    def step(word, state):
        return torch.eye(END + 3)[tags[state[0], word - state[0]]], state

    found = local.generate(torch.arange(words) < lengths[:, None], lengths, lambda first: (first,), step)
    expected = [(sentence, *mention) for sentence, (_, mentions) in enumerate(batch) for mention in mentions]
    assert sorted(map(tuple, found.spans.tolist())) == sorted(expected)


def test_tags_follow_the_rules():
    assert local.to_tags([(0, 1, 0), (0, 3, 1), (3, 5, 0)], 5) == {0: [END, INSIDE, END + 1, OUTSIDE], 3: [INSIDE, END]}
    assert local.to_tags([(0, 1, 2), (0, 1, 1)], 1) == {0: [END + 1]}


@pytest.mark.parametrize(
    ("ratio", "expected"), [(0, [[1], [2]]), (1, [[1, 3], [2]]), (1.5, [[1, 2, 3], [2]]), (9, [[0, 1, 2, 3, 4], [2]])]
)
def test_lambda_sampling_counts_within_each_sentence(ratio, expected):
    logits = torch.tensor([[-3.0, 2, -1, 1, -2], [-2, -3, -1, 9, 9]])
    chosen = local.candidates(logits, torch.tensor([5, 3]), ratio)
    assert [row.nonzero().flatten().tolist() for row in chosen] == expected


def test_a_whole_quota_is_not_rounded_up():
    logits = torch.cat([torch.ones(1, 50), -torch.ones(1, 50)], 1)
    assert local.candidates(logits, torch.tensor([100]), 1.1).sum() == 55


def test_focal_loss_has_two_terms():
    p = 1 / (1 + math.exp(-0.5))
    loss = local.focal_loss(torch.tensor([0.5, 0.5]), torch.tensor([True, False]), alpha=0.9, gamma=2)
    assert loss.tolist() == pytest.approx([-0.9 * (1 - p) ** 2 * math.log(p), -0.1 * p**2 * math.log(1 - p)])


def test_focal_loss_has_a_finite_gradient_when_certain():
    logits = torch.tensor([200.0, -200.0], requires_grad=True)
    local.focal_loss(logits, torch.tensor([True, False]), alpha=0.9, gamma=0.9).sum().backward()
    assert logits.grad.isfinite().all()


def test_directions_are_averaged():
    forward = Predictions(torch.tensor([[0, 0, 2, 1], [0, 3, 4, 0]]), torch.tensor([0.8, 0.6]))
    mirrored = Predictions(torch.tensor([[0, 3, 5, 1]]), torch.tensor([0.4]))
    merged = local.average(forward, local.unmirror(mirrored, torch.tensor([5])))
    assert merged.spans.tolist() == [[0, 0, 2, 1], [0, 3, 4, 0]]
    assert merged.scores.tolist() == pytest.approx([0.6, 0.3])


directions = st.dictionaries(st.tuples(*[st.sampled_from([0, 1, 2, 9999])] * 4), st.sampled_from([0.25, 0.5, 1.0]))


@given(directions, directions)
def test_averaging_joins_equal_mentions_and_no_others(forward, backward):
    found = (
        Predictions(torch.tensor(list(d)).long().view(-1, 4), torch.tensor(list(d.values())))
        for d in (forward, backward)
    )
    merged = local.average(*found)
    expected = [(list(span), (forward.get(span, 0) + backward.get(span, 0)) / 2) for span in sorted(forward | backward)]
    assert list(zip(merged.spans.tolist(), merged.scores.tolist(), strict=True)) == expected


def test_nothing_found_in_either_direction():
    nothing = Predictions(torch.zeros(0, 4, dtype=torch.long), torch.zeros(0))
    assert local.average(nothing, nothing).spans.shape == (0, 4)
