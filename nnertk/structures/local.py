"""Local hypergraphs (Yan and Song 2022): one for each start token, written as a sequence of tags.

A tag is O, I, or `END + type`. The first belongs to the start token itself, so B is never written. An end
tag also continues the hypergraph (rule 3), O stops it (rule 2), and each end tag is a mention (rule 4).
"""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from nnertk.structures.loops import repeat
from nnertk.structures.masks import word_mask
from nnertk.structures.predictions import Predictions

OUTSIDE = 0
INSIDE = 1
END = 2

State = tuple[Tensor, ...]
Step = Callable[[Tensor, State], tuple[Tensor, State]]
"""From each hypergraph's next word (an index into the flattened batch) and state, to tag logits and state."""


def to_tags(mentions: Iterable[tuple[int, int, int]], length: int) -> dict[int, list[int]]:
    """The tags of each true start: I up to its furthest end, end tags, then an O if a word is left.

    A span has one tag, so of several types on it only the lowest is kept.
    """
    tags: dict[int, list[int]] = {}
    for start, end, type_ in sorted(mentions):
        sequence = tags.setdefault(start, [])
        if len(sequence) < end - start:
            sequence += [INSIDE] * (end - start - len(sequence) - 1) + [END + type_]
    return {start: [*tagged, OUTSIDE] if start + len(tagged) < length else tagged for start, tagged in tags.items()}


def candidates(logits: Tensor, lengths: Tensor, ratio: float) -> Tensor:
    """Lambda sampling, as a mask [batch, word]: `ratio` times as many starts as have a probability over 0.5.

    They are counted in each sentence, rounded up, and at least one, so that no batch changes them.
    """
    mask = word_mask(lengths, logits.shape[1])
    logits = logits.where(mask, -torch.inf)
    quota = ((logits > 0).sum(1, keepdim=True) * ratio - 1e-4).ceil().clamp(min=1)
    rank = logits.argsort(dim=1, descending=True, stable=True).argsort(1)
    return (rank < quota) & mask


def focal_loss(logits: Tensor, gold: Tensor, alpha: float, gamma: float) -> Tensor:
    """The two-term focal loss at each position. The paper's equation 6 is a misprint of it."""
    entropy = binary_cross_entropy_with_logits(logits, gold.to(logits.dtype), reduction="none")
    doubt = torch.where(gold, -logits, logits).sigmoid().clamp(min=1e-12)
    return torch.where(gold, alpha, 1 - alpha) * doubt**gamma * entropy


def generate(starts: Tensor, lengths: Tensor, begin: Callable[[Tensor], State], step: Step) -> Predictions:
    """Algorithm 1 for all the starts of a mask [batch, word] at once, one word a step.

    A hypergraph leaves the batch at its first O or its sentence's end, so the cost is the number of tags.
    Finding who is left is the only wait for the device in a step.
    """
    words = starts.shape[1]
    first = starts.flatten().nonzero().squeeze(1)
    stop = first // words * words + lengths[first // words]

    def advance(word: Tensor, first: Tensor, stop: Tensor, *state: Tensor) -> tuple[State, State]:
        logits, state = step(word, state)
        probability, tag = logits.float().softmax(1).max(1)
        alive = ((tag != OUTSIDE) & (word + 1 < stop)).nonzero().squeeze(1)
        left = tuple(part.index_select(0, alive) for part in (word + 1, first, stop, *state))
        return left, (first, word, tag, probability)

    first, word, tag, probability = repeat(advance, (first, first, stop, *begin(first)))
    ends = (tag >= END).nonzero().squeeze(1)
    spans = torch.stack([first // words, first % words, word % words + 1, tag - END], 1)
    return Predictions(spans[ends], probability[ends])


def unmirror(found: Predictions, lengths: Tensor) -> Predictions:
    """Mentions found in reversed sentences, in reading order."""
    sentence, start, end, type_ = found.spans.unbind(1)
    length = lengths[sentence]
    return Predictions(torch.stack([sentence, length - end, length - start, type_], 1), found.scores)


def average(forward: Predictions, backward: Predictions) -> Predictions:
    """Both directions' mentions, with their mean probability. A direction that missed one gives it 0."""
    spans = torch.cat([forward.spans, backward.spans])
    scores = torch.cat([forward.scores, backward.scores])
    # One number a mention, since `unique` over rows builds a tensor for each.
    sizes = pad(spans, (0, 0, 0, 1)).amax(0) + 1
    sentence, start, end, type_ = spans.unbind(1)
    keys, index = (((sentence * sizes[1] + start) * sizes[2] + end) * sizes[3] + type_).unique(return_inverse=True)
    distinct = spans.new_zeros(keys.shape[0], 4).index_put_((index,), spans)
    return Predictions(distinct, scores.new_zeros(keys.shape[0]).scatter_add(0, index, scores) / 2)
