"""The part of a model that finds mentions with gaps, from its word states. `structures/gaps.py` has the mathematics."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from nnertk.config.settings import Settings
from nnertk.data import Fragments
from nnertk.decoding.rule import Decoding
from nnertk.inputs.batches import Arrays
from nnertk.nn.convolutions import SpanEnds
from nnertk.nn.links import LinkScorer
from nnertk.nn.protocols import Batch
from nnertk.structures import gaps, segmental
from nnertk.structures.gaps import Prefixes
from nnertk.structures.predictions import Predictions

LEAST_PROBABILITY = 0.01
"""No mention with gaps is less likely, whatever the threshold. Their number would otherwise have no bound."""
_FRAGMENTS_IN_A_WINDOW = 3
"""The longest fragment is this part of `gap_window`."""
_OPENING_DIM = 64
_WORDS_FOR_EACH_FALSE_OPENING = 64
_WEIGHT_OF_GOLD = 5.0
"""Of a sentence that has a true mention with gaps. They are so rare that a model would otherwise mark hardly any."""


class GapLabels(NamedTuple):
    """One example's mentions with gaps."""

    probabilities: Mapping[tuple[Fragments, int], float]
    """By their fragments and the number of their type. A true one has 1."""
    is_taught: bool
    """Whether they are a teacher's."""


def window_for(fragments: Fragments) -> int:
    """The least `gap_window` that holds a mention."""
    longest = max(end - start for start, end in fragments)
    return max(fragments[-1][1] - fragments[0][0], _FRAGMENTS_IN_A_WINDOW * longest)


def can_represent(fragments: Fragments, window: int) -> bool:
    return len(fragments) <= gaps.MOST_FRAGMENTS and window_for(fragments) <= window


class GapFinder(nn.Module):
    def __init__(self, input_dim: int, types: int, settings: Settings) -> None:
        super().__init__()
        self._settings = settings.segmental
        self._types = types
        self._window = settings.segmental.window
        self._widths = max(1, self._window // _FRAGMENTS_IN_A_WINDOW)
        self.edges = nn.Linear(input_dim, 4)
        self.spans = SpanEnds(input_dim, _OPENING_DIM, 1)
        self.links = LinkScorer(input_dim, types)

    def targets(self, labels: Sequence[GapLabels], words: int) -> Arrays:
        """The openings' probabilities, and each prefix with the probabilities of its links."""
        openings = np.zeros((len(labels), words, self._widths, 1), np.float32)
        places = []
        covered = []
        links = []
        reached = []
        for row, (probabilities, _) in enumerate(labels):
            kept = {key: p for key, p in probabilities.items() if p and can_represent(key[0], self._window)}
            for prefix, (probability, outcomes) in _prefix_tree(kept).items():
                first, first_end = prefix[0]
                if len(prefix) == 1:
                    openings[row, first, first_end - first - 1] = probability
                places.append((row, first))
                reached.append(probability)
                covered.append(np.zeros(self._window, bool))
                for start, end in prefix:
                    covered[-1][start - first : end - first] = True
                links.append(np.zeros((self._window, self._widths, 1 + self._types), np.float32))
                for (start, end, outcome), linked in outcomes.items():
                    links[-1][start - first, end - start - 1, outcome] = linked / probability
        weights = [_WEIGHT_OF_GOLD if probabilities and not is_taught else 1 for probabilities, is_taught in labels]
        return {
            "gaps.openings": openings,
            "gaps.taught": np.array([is_taught for _, is_taught in labels]),
            "gaps.weights": np.array(weights, np.float32),
            "gaps.places": np.array(places, np.int64).reshape(-1, 2),
            "gaps.covered": np.array(covered, bool).reshape(-1, self._window),
            "gaps.links": np.array(links, np.float32).reshape(-1, self._window, self._widths, 1 + self._types),
            "gaps.reached": np.array(reached, np.float32),
        }

    def loss(self, states: Tensor, batch: Batch) -> Tensor:
        lengths = batch["lengths"]
        wanted = batch["gaps.openings"]
        scores = self._opening_scores(states, penalty=0.0)
        with_margin = segmental.with_costs(scores, wanted > 0, self._settings.beta, self._settings.end_cost)
        has_no_margin = batch["gaps.taught"].view(-1, 1, 1) | (not self._settings.softmax_margin)
        rivals = scores.where(has_no_margin, with_margin)
        of_openings = segmental.log_partition(rivals, lengths) - segmental.expected_score(scores, wanted, lengths)
        return (batch["gaps.weights"] * of_openings).sum() + self._link_loss(states, scores, batch)

    def _link_loss(self, states: Tensor, opening_scores: segmental.Scores, batch: Batch) -> Tensor:
        """Links are trained on the true prefixes, and on the likeliest false openings, which must lead nowhere."""
        lengths = batch["lengths"]
        with torch.no_grad():
            false = segmental.probabilities(opening_scores, lengths).where(batch["gaps.openings"] == 0, 0).squeeze(3)
            likeliest, index = false.flatten().topk(1 + false[:, :, 0].numel() // _WORDS_FOR_EACH_FALSE_OPENING)
        sentence, start, width = torch.unravel_index(index, false.shape)
        places = batch["gaps.places"]
        true_prefixes = Prefixes(places[:, 0], places[:, 1], batch["gaps.covered"])
        false_prefixes = Prefixes.of_spans(sentence, start, width, self._window)
        prefixes = Prefixes(*map(torch.cat, zip(true_prefixes, false_prefixes, strict=True)))
        weights = torch.cat([batch["gaps.reached"], (likeliest > LEAST_PROBABILITY).float()])
        weights = weights * batch["gaps.weights"][prefixes.sentence]

        scores = self.links(states, lengths, prefixes, self._widths)
        wanted = pad(batch["gaps.links"], (0, 0, 0, 0, 0, 0, 0, index.shape[0]))
        losses = binary_cross_entropy_with_logits(scores, wanted, reduction="none").sum(3)
        return (weights * losses.where(gaps.link_mask(prefixes, lengths, self._widths), 0).sum((1, 2))).sum()

    def decode(self, states: Tensor, lengths: Tensor, decoding: Decoding) -> Predictions:
        openings = segmental.probabilities(self._opening_scores(states, decoding.gap_penalty), lengths)[:, :, :, 0]
        threshold = torch.as_tensor(0.5 if decoding.threshold is None else decoding.threshold)
        link_scores = partial(self.links, states, lengths, widths=self._widths)
        words, types, probabilities = gaps.likely_mentions(
            openings, link_scores, lengths, self._window, threshold.clamp(min=LEAST_PROBABILITY)
        )
        spans = torch.stack([words.sentence, words.start, words.start + words.last + 1, types], 1)
        return Predictions(spans, probabilities, gaps=gaps.gaps_of(words))

    def _opening_scores(self, states: Tensor, penalty: float) -> segmental.Scores:
        tx, ti, ii = segmental.word_scores(self.edges(states), penalty)
        return segmental.Scores(tx, ti, ii, self.spans(states, self._widths).float())


_Outcomes = dict[tuple[int, int, int], float]
"""By the start and end of the next fragment, and the outcome."""


def _prefix_tree(mentions: Mapping[tuple[Fragments, int], float]) -> dict[Fragments, tuple[float, _Outcomes]]:
    """Each prefix's probability, which is that of its likeliest mention, with those of what follows it."""
    outcomes: dict[Fragments, _Outcomes] = defaultdict(dict)
    for (fragments, type_), probability in sorted(mentions.items()):
        for length in range(1, len(fragments)):
            outcome = gaps.GOES_ON if length + 1 < len(fragments) else 1 + type_
            following = outcomes[fragments[:length]]
            key = (*fragments[length], outcome)
            following[key] = max(probability, following.get(key, 0))
    return {prefix: (max(following.values()), following) for prefix, following in outcomes.items()}
