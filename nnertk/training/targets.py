"""From the supervision of a batch's sentences to the arrays that a loss reads."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import chain

import numpy as np

from nnertk.config.settings import Settings
from nnertk.data import Example, Mention
from nnertk.data.supervision import Supervision
from nnertk.errors import first_few
from nnertk.inputs.batches import Arrays
from nnertk.models.base import Model
from nnertk.models.gap_finder import GapLabels
from nnertk.training.log import Listener

ASSUMED_RECALL = 0.5
_HIGHEST_RECALL = 0.95


def batch_targets(
    model: Model, examples: Sequence[Example], types: Sequence[str], unknown: "UnknownSpans | None"
) -> Arrays:
    numbers = {type_: number for number, type_ in enumerate(types)}
    gold = [_hard_labels(example, numbers, model.learns_from_probabilities) for example in examples]
    targets = model.targets(gold, [len(example.words) for example in examples])
    if unknown:
        targets |= unknown(examples, widths=targets["gold"].shape[2])
    if model.learns_from_probabilities:
        targets |= _soft_labels(examples, numbers, widths=targets["gold"].shape[2])
    sentences = (labels for example in examples for _, _, labels in example.labelled_sentences())
    if "taught" in targets and any(labels.open_inside or labels.unknown for labels in sentences):
        targets |= _with_open_spans(targets)
    if model.gap_finder:
        labels = [_gap_labels(example, numbers) for example in examples]
        targets |= model.gap_finder.targets(labels, words=targets["gold"].shape[1])
    return targets


def _gap_labels(example: Example, numbers: dict[str, int]) -> GapLabels:
    """One that is not listed counts as none, in a partial record too. They are so rare that this is nearly right."""
    probabilities = {}
    is_taught = False
    for first, _, supervision in example.labelled_sentences():
        is_taught |= bool(supervision.guessed_types)
        for mention, probability in {**supervision.probabilities, **dict.fromkeys(supervision.true, 1.0)}.items():
            if mention.gaps:
                probabilities[mention.shifted(first).fragments, numbers[mention.type]] = probability
    return GapLabels(probabilities, is_taught)


def _continuous(mentions: Iterable[Mention]) -> list[Mention]:
    """Those with no gap. The arrays have a cell for each span, and none for the others."""
    return [mention for mention in mentions if not mention.gaps]


def _hard_labels(example: Example, numbers: dict[str, int], learns_guesses: bool) -> list[tuple[int, int, int]]:
    """A model that cannot learn probabilities takes the guesses that are likelier than not."""
    labels = []
    for first, _, supervision in example.labelled_sentences():
        if learns_guesses:
            mentions = {mention for mention in supervision.true if mention.type not in supervision.guessed_types}
        else:
            mentions = supervision.likely
        labels += [(first + start, first + end, numbers[type_]) for start, end, type_, _ in _continuous(mentions)]
    return sorted(labels)


def _soft_labels(examples: Sequence[Example], numbers: dict[str, int], widths: int) -> Arrays:
    """Which chains are `taught` [batch, start, type], and their `probabilities` [batch, start, width, type]."""
    sentences = [
        (row, first, length, supervision)
        for row, example in enumerate(examples)
        for first, length, supervision in example.labelled_sentences()
        if supervision.guessed_types
    ]
    if not sentences:
        return {}
    words = max(len(example.words) for example in examples)
    taught = np.zeros((len(examples), words, len(numbers)), bool)
    probabilities = np.zeros((len(examples), words, widths, len(numbers)), np.float32)
    for row, first, length, supervision in sentences:
        taught[row, first : first + length] = [type_ in supervision.guessed_types for type_ in numbers]
        labels = {**supervision.probabilities, **dict.fromkeys(supervision.true, 1.0)}
        for (start, end, type_, gaps), probability in labels.items():
            if not gaps and end - start <= widths:
                probabilities[row, first + start, end - start - 1, numbers[type_]] = probability
    return {"taught": taught, "probabilities": probabilities}


def _with_open_spans(targets: Arrays) -> Arrays:
    """Split the unknown spans of taught chains between the two losses.

    A chain with a likely mention stays taught, and its unknown spans are `free`. Any other is learned as a partial one.
    """
    has_mention = (targets["probabilities"] >= 0.5).any(2)
    taught = targets["taught"] & (has_mention | ~targets["unknown"].any(2))
    free = targets["unknown"] & taught[:, :, None] & (targets["probabilities"] == 0)
    return {"taught": taught, "free": free, "unknown": targets["unknown"] & ~taught[:, :, None]}


class _Completeness(Enum):
    """How a sentence is labelled, as seen from one type."""

    FOR_THIS_TYPE = auto()
    FOR_OTHER_TYPES = auto()
    FOR_NO_TYPE = auto()

    @classmethod
    def of(cls, supervision: Supervision, type_: str) -> "_Completeness":
        if supervision.covers(type_):
            return cls.FOR_THIS_TYPE
        return cls.FOR_OTHER_TYPES if supervision.complete else cls.FOR_NO_TYPE


class UnknownSpans:
    """Builds a batch's `unknown` mask and `unlisted_cost`, the prior that keeps a model from marking everything.

    If incomplete sentences list a share r of a type's mentions, any other mention in them has gone unlisted with
    probability 1 - r, and costs -log(1 - r). Sentences that are complete for no type have one r, and the rest another.
    """

    def __init__(self, train: Sequence[Example], dev: Sequence[Example], types: list[str], recall: float | str) -> None:
        self._numbers = {type_: number for number, type_ in enumerate(types)}
        in_training = _mentions_per_word(train, types)
        in_dev = _mentions_per_word(dev, types)
        self._recalls: dict[tuple[_Completeness, str], float] = {}
        for (completeness, type_), listed_rate in in_training.items():
            if completeness is not _Completeness.FOR_THIS_TYPE:
                complete = _Completeness.FOR_THIS_TYPE, type_
                true_rate = in_training.get(complete) or in_dev.get(complete)
                self._recalls[completeness, type_] = _recall(listed_rate, true_rate, recall)

    @classmethod
    def if_needed(
        cls,
        train: Sequence[Example],
        dev: Sequence[Example],
        types: list[str],
        settings: Settings,
        listener: Listener,
        taught: Sequence[Example] = (),
    ) -> "UnknownSpans | None":
        """None if every sentence is complete. The `taught` ones have no prior, and no part in finding it."""
        if not any(
            labels.is_partial for example in chain(train, taught) for _, _, labels in example.labelled_sentences()
        ):
            return None
        unknown = cls(train, dev, types, settings.segmental.label_recall)
        if shares := [f"{recall:.0%} of {type_}" for (_, type_), recall in unknown._recalls.items() if recall]:
            listener.note(f"Partial records are taken to list {first_few(shares, 10)}. The setting is label_recall.")
        return unknown

    def __call__(self, examples: Sequence[Example], widths: int) -> Arrays:
        """Both are [batch, start, width, type]."""
        shape = len(examples), max(len(example.words) for example in examples), widths, len(self._numbers)
        unknown = np.zeros(shape, bool)
        costs = np.zeros(shape, np.float32)
        for row, example in enumerate(examples):
            for first, length, supervision in example.labelled_sentences():
                if length:
                    words = slice(first, first + length)
                    self._mark(supervision, unknown[row, words], costs[row, words])
        return {"unknown": unknown, "unlisted_cost": costs}

    def _mark(self, supervision: Supervision, unknown: np.ndarray, costs: np.ndarray) -> None:
        """Fill in one sentence's part of the two arrays, [start, width, type]."""
        length, widths, _ = unknown.shape
        is_inside = np.arange(length)[:, None] + np.arange(widths) < length
        for type_, number in self._numbers.items():
            if type_ in supervision.silent_types:
                unknown[:, :, number] = is_inside
            elif not supervision.covers(type_):
                unknown[:, :, number] = is_inside
                costs[:, :, number] = -math.log1p(-self._recalls[_Completeness.of(supervision, type_), type_])
        for start, end, type_, _ in supervision.open_inside:
            unknown[start, : end - start - 1, self._numbers[type_]] = True
            for inner in range(start + 1, end):
                unknown[inner, : end - inner, self._numbers[type_]] = True
        for start, end in supervision.unknown_spans:
            if end - start <= widths:
                unknown[start, end - start - 1] = True
                costs[start, end - start - 1] = 0
        for start, end, type_, _ in _continuous(supervision.true | supervision.false):
            if end - start <= widths and type_ in self._numbers:
                unknown[start, end - start - 1, self._numbers[type_]] = False


def _recall(listed_rate: float, true_rate: float | None, setting: float | str) -> float:
    if not listed_rate:
        return 0.0
    if not isinstance(setting, str):
        return setting
    return min(listed_rate / true_rate, _HIGHEST_RECALL) if true_rate else ASSUMED_RECALL


def _mentions_per_word(examples: Sequence[Example], types: list[str]) -> dict[tuple[_Completeness, str], float]:
    """For each type, in each kind of sentence."""
    words: Counter[tuple[_Completeness, str]] = Counter()
    mentions: Counter[tuple[_Completeness, str]] = Counter()
    for example in examples:
        for _, length, supervision in example.labelled_sentences():
            listed = Counter(mention.type for mention in supervision.likely)
            for type_ in types:
                key = _Completeness.of(supervision, type_), type_
                words[key] += length
                mentions[key] += listed[type_]
    return {key: mentions[key] / total for key, total in words.items() if total}
