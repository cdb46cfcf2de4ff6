"""From a sentence's hand-crafted features to rows of a table of weights. Row 0 stands for no feature."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, count, repeat
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from nnertk.config.settings import FeatureSettings
from nnertk.data import Example
from nnertk.features.templates import LONGEST_DESCRIBED, Anchor, Column, Templates

Rows = NDArray[np.int32]

_MAX_TEMPLATES_PER_SLOT = 4


class Features(Struct):
    """Each template's values, in the order of their rows, and each word's Brown cluster."""

    of_words: dict[str, list[str]]
    of_spans: dict[str, list[str]]
    clusters: dict[str, str]

    @property
    def sizes(self) -> tuple[int, int]:
        return sum(map(len, self.of_words.values())), sum(map(len, self.of_spans.values()))

    @classmethod
    def of(cls, examples: Iterable[Example], settings: FeatureSettings, clusters: dict[str, str]) -> "Features":
        """The features seen at least `min_count` times. Features of whole spans are counted on gold mentions only."""
        templates = Templates(settings, clusters)
        words: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        spans: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        for example in examples:
            for name, values in templates.of_words(example.words, example.pos):
                words[name].update(values)
            for name, values in chain.from_iterable(templates.by_anchor(example.words).values()):
                spans[name].update(values)
            for start, end, _, gaps in sorted(set(example.record.mentions)):
                if gaps:
                    continue
                length = end - start
                by_width = list(templates.of_spans(example.words[start:end], length))
                if len(by_width) == length:  # Otherwise the mention is too long to have such features.
                    for name, values in by_width[-1]:
                        spans[name].update(values)

        def kept(counts: Mapping[str, Counter[str | None]]) -> dict[str, list[str]]:
            return {
                name: [value for value, times in values.items() if value is not None and times >= settings.min_count]
                for name, values in counts.items()
            }

        return cls(kept(words), kept(spans), clusters)


class Indexed(NamedTuple):
    words: Rows
    """[word, template]."""
    spans: Rows
    """[word, slot, template]. The slots are the anchors, then each width of the spans that start at the word."""


class FeatureIndex:
    """Looks up the rows of an example's features."""

    def __init__(self, features: Features, settings: FeatureSettings, cap: int | None) -> None:
        self._templates = Templates(settings, features.clusters)
        self._words = _numbered(features.of_words)
        self._spans = _numbered(features.of_spans)
        self._widths = min(cap or LONGEST_DESCRIBED, LONGEST_DESCRIBED) if features.of_spans else 0

    def __call__(self, example: Example) -> Indexed:
        """The example's rows. They are kept with it, so that training extracts each sentence once."""
        if example.indexed is None:
            words = _rows(self._words, list(self._templates.of_words(example.words, example.pos)))
            example.indexed = Indexed(words, self._of_spans(example.words))
        indexed: Indexed = example.indexed
        return indexed

    def _of_spans(self, words: list[str]) -> Rows:
        rows = np.zeros((len(words), len(Anchor) + self._widths, _MAX_TEMPLATES_PER_SLOT), np.int32)
        slots = chain(self._templates.by_anchor(words).values(), self._templates.of_spans(words, self._widths))
        for slot, columns in enumerate(slots):
            if columns:
                found = _rows(self._spans, columns)
                rows[: len(found), slot, : len(columns)] = found
        return rows


def _numbered(templates: dict[str, list[str]]) -> defaultdict[str, dict[str | None, int]]:
    """The row of each value of each template. Rows count on from one template to the next."""
    rows = count(1)
    return defaultdict(dict, {name: dict(zip(values, rows, strict=False)) for name, values in templates.items()})


def _rows(numbers: Mapping[str, dict[str | None, int]], columns: list[Column]) -> Rows:
    """[position, column]: each value's row, or 0 if it has none. The columns have one length."""
    found = chain.from_iterable(map(numbers[name].get, values, repeat(0)) for name, values in columns)
    return np.fromiter(found, np.int32).reshape(len(columns), -1).T
