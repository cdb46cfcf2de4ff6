"""Mentions with gaps, as a first fragment and then links, after Wang and Lu (2019).

A mention's first fragment, its opening, is a span of a segmental hypergraph of one type. From an opening, and from
any longer prefix of a mention, each later fragment is linked independently of the others: as the last fragment of a
mention of each type, or as one after which the mention goes on. So for fragments f1, ..., fn and the type t:

    P(mention) = P(f1 opens) * goes_on(f2 | f1) * ... * ends(fn, t | f1, ..., fn-1)

No mention is likelier than any of its prefixes, so decoding may leave out those under its threshold, and stay exact.

A prefix is a mask [prefix, word] over a window that starts at its first word. Links are indexed
[prefix, start, width, outcome] within that window, where outcome 0 is "goes on" and outcome 1 + t ends a mention of t.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from nnertk.structures.masks import span_mask

MOST_FRAGMENTS = 3
GOES_ON = 0


class Prefixes(NamedTuple):
    """The first fragments of some mentions."""

    sentence: Tensor
    start: Tensor
    """Both are [prefix]."""
    covered: Tensor
    """[prefix, word]: which words of its window each holds."""

    @classmethod
    def of_spans(cls, sentence: Tensor, start: Tensor, width: Tensor, window: int) -> "Prefixes":
        return cls(sentence, start, torch.arange(window, device=start.device) <= width.unsqueeze(1))

    @property
    def last(self) -> Tensor:
        """[prefix]: the place of its last word in its window."""
        return (self.covered * torch.arange(self.covered.shape[1], device=self.covered.device)).amax(1)

    def window_lengths(self, lengths: Tensor) -> Tensor:
        """[prefix]: how much of its window lies inside its sentence."""
        return (lengths[self.sentence] - self.start).clamp(min=1, max=self.covered.shape[1])

    def extended(self, index: Tensor, start: Tensor, width: Tensor) -> "Prefixes":
        """Those at `index`, each with one more fragment of its window."""
        words = torch.arange(self.covered.shape[1], device=index.device)
        fragment = (words >= start.unsqueeze(1)) & (words <= (start + width).unsqueeze(1))
        return Prefixes(self.sentence[index], self.start[index], self.covered[index] | fragment)


class Found(NamedTuple):
    words: Prefixes
    """Each is a whole mention."""
    types: Tensor
    probabilities: Tensor


def link_mask(prefixes: Prefixes, lengths: Tensor, widths: int) -> Tensor:
    """[prefix, start, width]: the fragments that may follow. They leave a gap, and stay in the window and sentence."""
    window = prefixes.covered.shape[1]
    leaves_gap = torch.arange(window, device=lengths.device) > prefixes.last.unsqueeze(1) + 1
    return leaves_gap.unsqueeze(2) & span_mask(prefixes.window_lengths(lengths), window, widths)


def likely_mentions(
    openings: Tensor, link_scores: Callable[[Prefixes], Tensor], lengths: Tensor, window: int, threshold: Tensor
) -> Found:
    """Every mention whose probability is over the threshold. `openings` has probabilities [batch, start, width]."""
    sentence, start, width = _with_first(openings > threshold).nonzero().unbind(1)
    prefixes = Prefixes.of_spans(sentence, start, width, window)
    reached = openings[sentence, start, width]
    found = []
    for fragments in range(2, MOST_FRAGMENTS + 1):
        scores = link_scores(prefixes)
        is_allowed = link_mask(prefixes, lengths, scores.shape[2]).unsqueeze(3)
        probabilities = (reached.view(-1, 1, 1, 1) * scores.sigmoid()).where(is_allowed, 0)
        ends = probabilities[:, :, :, GOES_ON + 1 :]
        index, start, width, type_ = (ends > threshold).nonzero().unbind(1)
        found.append((*prefixes.extended(index, start, width), type_, ends[index, start, width, type_]))
        if fragments < MOST_FRAGMENTS:
            goes_on = probabilities[:, :, :, GOES_ON]
            index, start, width = _with_first(goes_on > threshold).nonzero().unbind(1)
            prefixes = prefixes.extended(index, start, width)
            reached = goes_on[index, start, width]
    sentence, start, covered, types, probabilities = map(torch.cat, zip(*found, strict=True))
    return Found(Prefixes(sentence, start, covered), types, probabilities)


def gaps_of(mentions: Prefixes) -> Tensor:
    """[mention, gap x 2]: the start and end of each gap in its sentence. One that a mention lacks is empty."""
    covered = mentions.covered.long()
    fragments_begun = (covered - pad(covered, (1, 0))[:, :-1]).clamp(min=0).cumsum(1)
    edges = []
    for gap in range(1, MOST_FRAGMENTS):
        is_there = fragments_begun[:, -1] > gap
        end = (fragments_begun <= gap).sum(1)
        length = ((fragments_begun == gap) & ~mentions.covered).sum(1)
        edges += [(mentions.start + edge) * is_there for edge in (end - length, end)]
    return torch.stack(edges, 1)


def _with_first(mask: Tensor) -> Tensor:
    """The mask with its first entry set, since a network cannot run on nothing. If unlikely, that leads nowhere."""
    return mask | (torch.ones_like(mask, dtype=torch.long).flatten().cumsum(0) == 1).view_as(mask)
