"""Adding the phrases that a noisy source never labels, though they look like those that it does.

A term list or an LLM misses a phrase wherever it stands, so a student that learns from it only memorises the gap.
A classifier of distinct phrases cannot: it judges each one without having seen its label. This is positive-unlabelled
learning (Elkan and Noto 2008). If the source knows a share r of the phrases that are mentions, and labels a phrase like
this one with probability g, then the odds of g, times (1 - r) / r, are the chance that it has missed this one.
A second classifier learns from the labels with those chances added, and has the last word.
"""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnertk.data import Mention
from nnertk.data.supervision import Probabilities
from nnertk.data.text.normal_form import fold_case
from nnertk.taggers.base import LEAST_PROBABILITY, MARKED
from nnertk.training.phrases.classifier import FOLDS, Floats, held_out_probabilities
from nnertk.training.phrases.features import phrase_features
from nnertk.training.phrases.nesting import Nesting
from nnertk.training.phrases.places import Phrase
from nnertk.training.phrases.retyping import true_types
from nnertk.training.phrases.table import Phrases, Text

FEWEST_PHRASES = 50
"""With fewer that are labelled, or that the gold has, there is too little to learn from."""
STEPS = 4 * FOLDS
"""How often `on_step` is called."""
_HIGHEST_RECALL = 0.95
_TYPICAL_SHARE = 0.25
_CONTEXT_CHANCE = 0.4
_LEAST_DOUBT = 0.1
_BOLDNESS = 3
"""The factor on a missed phrase's odds. F1 gains from marking one that is well under even odds."""


class Completed(NamedTuple):
    answers: list[dict[Mention, float]]
    recall: float
    """The share of the distinct phrases that the source was taken to know."""
    added: list[Phrase]
    """The phrases that are now marked, from the commonest."""
    retyped: int
    """How many phrases now have another type."""


class Completion:
    def __init__(self, sentences: Sequence[Sequence[str]], answers: Sequence[Probabilities], types: Sequence[str]):
        self._sentences = sentences
        self._answers = answers
        self._types = types
        self.marked = [{m for m, p in answer.items() if p >= MARKED and m.type in types} for answer in answers]
        self._text = Text(sentences, self.marked, types)
        self._phrases = Phrases(self._text)

    @property
    def is_possible(self) -> bool:
        return int(self._phrases.is_labelled.sum()) >= FEWEST_PHRASES

    def recall_of(self, gold: Collection[Phrase]) -> float | None:
        """The share of these phrases that the source labels, of those that its text has. None if they are too few."""
        folded = {tuple(map(fold_case, phrase)) for phrase in gold}
        numbers = [number for number in range(len(self._phrases)) if self._words(number) in folded]
        return float(self._phrases.is_labelled[numbers].mean()) if len(numbers) >= FEWEST_PHRASES else None

    def complete(
        self, recall: float | None, nesting: Nesting, may_retype: bool, seed: int, on_step: Callable[[], None]
    ) -> Completed:
        """With no `recall`, it is the share that the source labels of the phrases that look most like mentions."""
        is_labelled = self._phrases.is_labelled
        may_be_missed = self._may_be_missed()
        counts = self._phrases.label_counts
        shares = counts / counts.sum(1, keepdims=True)
        first = self._classify(self._text, shares, seed, on_step)
        if recall is None:
            typical = np.argsort(first[:, 0])[: math.ceil(_TYPICAL_SHARE * is_labelled.sum())]
            recall = float(is_labelled[typical].mean())
        recall = min(max(recall, 1 - _HIGHEST_RECALL), _HIGHEST_RECALL)

        chances = np.minimum(1, _odds(first) * (1 - recall) / recall) * may_be_missed
        with_missed = shares + chances[:, None] * _type_shares(first)
        with_missed[:, 0] -= chances
        likely = self._placed(first, chances, _CONTEXT_CHANCE)
        text = Text(self._sentences, [{*a, *b} for a, b in zip(self.marked, likely, strict=True)], self._types)
        second = self._classify(text, with_missed, seed + 1, on_step)

        odds = _BOLDNESS * (1 - recall) * _odds(second) * may_be_missed
        probabilities = odds / (1 + odds)
        missed = self._placed(second, probabilities, LEAST_PROBABILITY)
        given, retyped = self._retyped(second) if may_retype else (self._answers, 0)
        answers = [_joined(labels, added, nesting) for labels, added in zip(given, missed, strict=True)]
        numbers = np.flatnonzero(probabilities >= MARKED)
        commonest = numbers[np.argsort(-counts[numbers, 0], kind="stable")]
        return Completed(answers, recall, list(map(self._words, commonest)), retyped)

    def _may_be_missed(self) -> NDArray[np.bool_]:
        """[phrase]. Punctuation and the very commonest words are like no other phrase, so they cannot be judged."""
        is_labelled = self._phrases.is_labelled
        counts = self._phrases.label_counts.sum(1)
        has_letter = [any(map(str.isalnum, "".join(self._words(phrase)))) for phrase in range(len(counts))]
        return np.asarray(~is_labelled & has_letter & (counts <= counts[is_labelled].max()))

    def _classify(self, text: Text, shares: Floats, seed: int, on_step: Callable[[], None]) -> Floats:
        """Words and longer phrases have a classifier each, or "of amlodipine" would teach against "amlodipine"."""
        features = phrase_features(text, self._phrases)
        probabilities = np.zeros_like(shares)
        is_word = self._phrases.widths == 1
        for part in (is_word, ~is_word):
            probabilities[part] = held_out_probabilities(features[part], shares[part], seed, on_step)
        return probabilities

    def _retyped(self, by_label: Floats) -> tuple[Sequence[Probabilities], int]:
        """The answers with the doubtful types shared out, and how many phrases have changed their likeliest.

        A phrase that the source gives several types is left alone, since its context may decide.
        """
        counts = self._phrases.label_counts[:, 1:]
        has_one_type = np.count_nonzero(counts, 1) == 1
        if not has_one_type.any():
            return self._answers, 0
        given = counts.argmax(1)
        types = np.eye(len(self._types), dtype=np.float32)[given]
        types[has_one_type] = true_types(_type_shares(by_label)[has_one_type, 1:], given[has_one_type])
        is_doubted = types[np.arange(len(given)), given] < 1 - _LEAST_DOUBT
        answers = [dict(answer) for answer in self._answers]
        occurrences = self._phrases.occurrences
        for sentence, start, end, phrase in self._rows(is_doubted[occurrences.phrases] & (occurrences.labels > 0)):
            for type_, probability in zip(self._types, types[phrase].tolist(), strict=True):
                answers[sentence].pop(Mention(start, end, type_), None)
                if probability >= LEAST_PROBABILITY:
                    answers[sentence][Mention(start, end, type_)] = probability
        return answers, int((types.argmax(1) != given).sum())

    def _placed(self, by_label: Floats, probabilities: Floats, least: float) -> list[dict[Mention, float]]:
        """For each sentence, the phrases that are likely enough, each as its likeliest type."""
        types = [self._types[number] for number in by_label[:, 1:].argmax(1)]
        placed: list[dict[Mention, float]] = [{} for _ in self._sentences]
        for sentence, start, end, phrase in self._rows((probabilities >= least)[self._phrases.occurrences.phrases]):
            placed[sentence][Mention(start, end, types[phrase])] = float(probabilities[phrase])
        return placed

    def _rows(self, is_chosen: NDArray[np.bool_]) -> list[list[int]]:
        """For each chosen occurrence: its sentence, its start and end in that, and its phrase."""
        phrases, starts, ends, _ = self._phrases.occurrences.where(is_chosen)
        sentences = np.searchsorted(self._text.firsts, starts, "right") - 1
        firsts = self._text.firsts[sentences]
        return list(np.column_stack([sentences, starts - firsts, ends - firsts, phrases]).tolist())

    def _words(self, phrase: int) -> Phrase:
        _, starts, ends, _ = self._phrases.examples
        return tuple(self._text.folded[word] for word in self._text.word_ids[starts[phrase] : ends[phrase]])


def _odds(probabilities: Floats) -> Floats:
    """[phrase]: of having any type."""
    return np.asarray(probabilities[:, 1:].sum(1) / (probabilities[:, 0] + 1e-6))


def _type_shares(probabilities: Floats) -> Floats:
    """[phrase, label]: given that it has a type."""
    typed = probabilities + 1e-12
    typed[:, 0] = 0
    return np.asarray(typed / typed.sum(1, keepdims=True))


def _joined(given: Probabilities, added: Probabilities, nesting: Nesting) -> dict[Mention, float]:
    """Where the scheme does not nest, a mention is there only if no longer one around it is."""
    every = {**added, **given}
    joined = {}
    for inner, probability in every.items():
        rule = nesting if inner in given else nesting.for_matches
        joined[inner] = probability * math.prod(1 - every[outer] for outer in every if rule.forbids(inner, outer))
    return joined
