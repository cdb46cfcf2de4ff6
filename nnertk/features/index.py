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

_MOST_IN_A_PLACE = 4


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
        """The features seen `min_count` times. A span's own features are counted on mentions only."""
        templates = Templates(settings, clusters)
        words: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        spans: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        for example in examples:
            for name, values in templates.of_words(example.words, example.pos):
                words[name].update(values)
            for _, (name, values) in templates.shared_by_spans(example.words):
                spans[name].update(values)
            for start, end, _ in sorted(set(example.record.mentions)):
                for columns in [*templates.of_spans(example.words[start:end], end - start)][end - start - 1 :]:
                    for name, values in columns:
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
    """[word, place, template]. The places are the anchors, then each width of the spans that start at the word."""


class FeatureIndex:
    def __init__(self, features: Features, settings: FeatureSettings, cap: int | None) -> None:
        self._templates = Templates(settings, features.clusters)
        self._words, self._spans = _numbered(features.of_words), _numbered(features.of_spans)
        self._widths = min(cap or LONGEST_DESCRIBED, LONGEST_DESCRIBED) if features.of_spans else 0

    def __call__(self, example: Example) -> Indexed:
        """The example's rows. They are kept with it, so that training extracts each sentence once."""
        if example.indexed is None:
            words = _rows(self._words, [*self._templates.of_words(example.words, example.pos)])
            example.indexed = Indexed(words, self._of_spans(example.words))
        indexed: Indexed = example.indexed
        return indexed

    def _of_spans(self, words: list[str]) -> Rows:
        rows = np.zeros((len(words), len(Anchor) + self._widths, _MOST_IN_A_PLACE), np.int32)
        shared = [*self._templates.shared_by_spans(words)]
        anchored = ([column for anchor, column in shared if anchor is place] for place in Anchor)
        for place, columns in enumerate(chain(anchored, self._templates.of_spans(words, self._widths))):
            if columns:
                rows[: len(columns[0][1]), place, : len(columns)] = _rows(self._spans, columns)
        return rows


def _numbered(templates: dict[str, list[str]]) -> defaultdict[str, dict[str | None, int]]:
    rows = count(1)
    return defaultdict(dict, {name: dict(zip(values, rows, strict=False)) for name, values in templates.items()})


def _rows(numbers: Mapping[str, dict[str | None, int]], columns: list[Column]) -> Rows:
    """[value, column], for columns of one length."""
    found = chain.from_iterable(map(numbers[name].get, values, repeat(0)) for name, values in columns)
    return np.fromiter(found, np.int32).reshape(len(columns), -1).T
