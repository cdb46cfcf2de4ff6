"""From partial records to what a loss needs: which spans are unknown, and how likely each is to be a mention."""

import math
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum, auto

import numpy as np

from nnertk.config.settings import Settings
from nnertk.data import Example, Record
from nnertk.data.partial import Coverage, coverage_of
from nnertk.errors import InputError, first_few, suggest
from nnertk.inputs.batches import Arrays
from nnertk.models import model_class
from nnertk.training.log import Listener

_ASSUMED_RECALL, _HIGHEST_RECALL = 0.5, 0.95


def refuse_partial(train: Sequence[Record], settings: Settings) -> None:
    """Unless the model can learn from such records."""
    if model_class(settings.model).learns_from_partial:
        return
    for record in train:
        if coverage_of(record).is_partial:
            cause = f"the record is only partly labelled, and the {settings.model} model cannot learn from that"
            raise InputError(record.place, cause, "Use --model segmental.")


def check_partial(
    train: Sequence[Record], dev: Sequence[Record], settings: Settings, known: Sequence[str] = ()
) -> None:
    """Refuse partial records that training would misread. `known` are the types of a model that it starts from."""
    if not known:  # An earlier model may yet complete the records.
        refuse_partial(train, settings)
    types = {*known, *(mention.type for record in train for mention in record.mentions)}
    for record in train:
        coverage = coverage_of(record)
        if both := {span.mention for span in coverage.rejected}.intersection(record.mentions):
            start, end, type_ = min(both)
            cause = f"'{' '.join(record.words[start:end])}' is both a mention of {type_} and rejected as one"
            raise InputError(record.place, cause, "Remove one of the two.")
    types.update(mention.type for record in dev for mention in record.mentions)
    for record in (*train, *dev):
        complete = coverage_of(record).complete
        if not isinstance(complete, bool) and (strange := sorted(complete - types)):
            cause = f"the record is complete for '{strange[0]}', a type of which training has no mention"
            raise InputError(record.place, cause, suggest(strange[0], types))


class _Labelled(StrEnum):
    """How a record is labelled, as seen from one type."""

    FULLY = auto()
    FOR_OTHER_TYPES = auto()
    FOR_NO_TYPE = auto()

    @classmethod
    def of(cls, coverage: Coverage, type_: str) -> "_Labelled":
        if coverage.covers(type_):
            return cls.FULLY
        return cls.FOR_OTHER_TYPES if coverage.complete else cls.FOR_NO_TYPE


class UnknownSpans:
    """Builds a batch's `unknown` mask and `unlisted_cost`, the prior that keeps a model from marking everything.

    If incomplete records list a share r of a type's mentions, any other mention in them has gone unlisted with
    probability 1 - r, and costs -log(1 - r). Records that are complete for no type have one r, and the rest another.
    """

    def __init__(self, train: Sequence[Example], dev: Sequence[Example], types: list[str], recall: float | str) -> None:
        self._types, self._numbers = types, {type_: number for number, type_ in enumerate(types)}
        listed, of_dev = _rates(train, types), _rates(dev, types)
        whole = of_dev | {key: rate for key, rate in listed.items() if rate}
        self.recalls: dict[tuple[_Labelled, str], float] = {
            (kind, type_): _recall(rate, whole.get((_Labelled.FULLY, type_)), recall)
            for (kind, type_), rate in listed.items()
            if kind is not _Labelled.FULLY
        }

    def __call__(self, examples: Sequence[Example], widths: int) -> Arrays:
        """Both are [batch, start, width, type]."""
        shape = len(examples), max(len(example.words) for example in examples), widths, len(self._types)
        unknown, costs = np.zeros(shape, bool), np.zeros(shape, np.float32)
        for row, example in enumerate(examples):
            for first, sentence in example.sentences:
                coverage, length = coverage_of(sentence), len(sentence.words)
                own, own_costs = unknown[row, first : first + length], costs[row, first : first + length]
                inside = np.arange(length)[:, None] + np.arange(widths) < length
                for number, type_ in enumerate(self._types):
                    if length and not coverage.covers(type_):
                        own[:, :, number] = inside
                        own_costs[:, :, number] = -math.log1p(-self.recalls[_Labelled.of(coverage, type_), type_])
                for start, end, _ in (span.mention for span in coverage.unknown):
                    if end - start <= widths:
                        own[start, end - start - 1], own_costs[start, end - start - 1] = True, 0
                for start, end, type_ in (*sentence.mentions, *(span.mention for span in coverage.rejected)):
                    if end - start <= widths and type_ in self._numbers:
                        own[start, end - start - 1, self._numbers[type_]] = False
        return {"unknown": unknown, "unlisted_cost": costs}


def unknown_spans(
    train: Sequence[Example], dev: Sequence[Example], types: list[str], settings: Settings, listener: Listener
) -> UnknownSpans | None:
    """None if every record is complete."""
    if not any(coverage_of(sentence).is_partial for example in train for _, sentence in example.sentences):
        return None
    unknown = UnknownSpans(train, dev, types, settings.segmental.label_recall)
    if shares := [f"{recall:.0%} of {type_}" for (_, type_), recall in sorted(unknown.recalls.items()) if recall]:
        listener.note(f"Partial records are taken to list {first_few(shares, 10)}. The setting is label_recall.")
    return unknown


def _recall(listed_rate: float, whole_rate: float | None, setting: float | str) -> float:
    if not listed_rate:
        return 0.0
    if not isinstance(setting, str):
        return setting
    return min(listed_rate / whole_rate, _HIGHEST_RECALL) if whole_rate else _ASSUMED_RECALL


def _rates(examples: Sequence[Example], types: list[str]) -> dict[tuple[_Labelled, str], float]:
    """Listed mentions a word, for each kind of record and type."""
    words, mentions = Counter[tuple[_Labelled, str]](), Counter[tuple[_Labelled, str]]()
    for _, sentence in (pair for example in examples for pair in example.sentences):
        coverage, found = coverage_of(sentence), Counter(mention.type for mention in set(sentence.mentions))
        for type_ in types:
            key = _Labelled.of(coverage, type_), type_
            words[key] += len(sentence.words)
            mentions[key] += found[type_]
    return {key: mentions[key] / total for key, total in words.items() if total}
