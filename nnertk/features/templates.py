"""The hand-crafted features of Wang and Lu's supplement, section 2.2. docs/features.md lists them.

A template gives a column: its name, and a value for each word of a sentence, or None where it does not fire.
Whole columns are shifted and looked up at once, which is several times faster than a string for each feature.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache

from nnertk.config.feature_groups import parse_groups
from nnertk.config.settings import FeatureSettings
from nnertk.features.shapes import PATTERNS, capitalization, shape

Values = Sequence[str | None]
Column = tuple[str, Values]

LONGEST_DESCRIBED = 20
"""A longer span has no features as a whole, only those of its edges and n-grams."""

_BEFORE = "<s>"
_AFTER = "</s>"
_NGRAMS = (2, 3, 4)
_CLUSTER_PREFIXES = (4, 6, 10, 20)
_CONTEXT = (1, 2, 3)


class Anchor(IntEnum):
    """Which spans share a feature that stands at a word."""

    FIRST = 0
    """Those that start there."""
    LAST = 1
    """Those that end there."""
    BIGRAM = 2
    """Those that hold it and the next word."""
    TRIGRAM = 3
    """Those that hold it and the next two."""


class Templates:
    """The feature templates of the groups that the settings turn on."""

    def __init__(self, settings: FeatureSettings, clusters: Mapping[str, str]) -> None:
        groups, _ = parse_groups(settings.groups)
        self.groups = set(groups)
        self._clusters = clusters
        self._window = settings.feature_window
        self._bag_window = settings.bag_window
        self._affix_length = settings.affix_length
        # Every word has the same templates, so any word gives their names.
        self._names_and_windows = [(name, window) for name, window, _ in self._describe("a")]
        self._values = lru_cache(maxsize=2**16)(lambda word: [value for _, _, value in self._describe(word)])
        self._capitalization = lru_cache(maxsize=2**16)(capitalization)

    def of_words(self, words: Sequence[str], pos: Sequence[str] | None) -> Iterator[Column]:
        """The columns of the words' features."""
        lower = [word.lower() for word in words]
        yield "bias", [""] * len(words)
        for name, group, values in (("word", "words", lower), ("pos", "pos", pos or ())):
            if group in self.groups:
                yield from _window(name, values, self._window)
            if f"{name}-ngrams" in self.groups:
                yield from _covering_ngrams(name, values)
        if "bag" in self.groups:
            for by in range(-self._bag_window, self._bag_window + 1):
                if by != 0:
                    yield "bag", _shift(lower, by, None)
        values_by_template = zip(*map(self._values, words), strict=True)
        for (name, window), values in zip(self._names_and_windows, values_by_template, strict=False):
            if window:
                yield from _window(name, values, window)
            else:
                yield name, values

    def _describe(self, word: str) -> list[tuple[str, int, str | None]]:
        """The templates that read one word: their names, windows and values."""
        found: list[tuple[str, int, str | None]] = []
        if "words" in self.groups:
            found.append(("form", 0, word))
        if "patterns" in self.groups:
            found += (("pattern", 0, name if fits(word) else None) for name, fits in PATTERNS.items())
        if "shape" in self.groups:
            found.append(("shape", 1, shape(word)))
        if "affixes" in self.groups:
            for size in range(1, self._affix_length + 1):
                is_long_enough = size <= len(word)
                found.append(("prefix", 0, word[:size] if is_long_enough else None))
                found.append(("suffix", 0, word[-size:] if is_long_enough else None))
        if "clusters" in self.groups:
            path = self._clusters.get(word) or self._clusters.get(word.lower())
            found += ((f"cluster{bits}", 1, path and path[:bits]) for bits in _CLUSTER_PREFIXES)
        return found

    def by_anchor(self, words: Sequence[str]) -> dict[Anchor, list[Column]]:
        """The columns of the features that stand at a word and are shared by many spans, for each anchor in order."""
        columns: dict[Anchor, list[Column]] = {anchor: [] for anchor in Anchor}
        if "span-context" in self.groups:
            cases = list(map(self._capitalization, words))
            for by in _CONTEXT:
                columns[Anchor.FIRST].append((f"before[{by}]", _shift(cases, -by, _BEFORE)))
                columns[Anchor.LAST].append((f"after[{by}]", _shift(cases, by, _AFTER)))
        if "span-ngrams" in self.groups:
            lower = [word.lower() for word in words]
            columns[Anchor.BIGRAM].append(("bigram", _ngrams(lower, 2)))
            columns[Anchor.TRIGRAM].append(("trigram", _ngrams(lower, 3)))
        return columns

    def of_spans(self, words: Sequence[str], widths: int) -> Iterator[list[Column]]:
        """The features of whole spans: for each width from one word up, columns with a value for each span's start."""
        lower = [word.lower() for word in words]
        cases = list(map(self._capitalization, words))
        # Each width's values are the previous width's, extended by one word.
        patterns = cases
        texts = lower
        for width in range(min(widths, LONGEST_DESCRIBED, len(words))):
            columns: list[Column] = []
            if "span-pattern" in self.groups:
                patterns = [
                    pattern if pattern[-1] == case else pattern + case  # A run of one kind of word is one letter.
                    for pattern, case in zip(patterns, cases[width:], strict=False)
                ]
                columns.append(("pattern", patterns))
                columns.append(("length", [str(width + 1)] * len(patterns)))
            if "span-text" in self.groups:
                last_words = lower[width:]
                if width > 0:
                    texts = _side_by_side(texts, last_words)
                columns.append(("text", texts))
                columns.append(("ends", _side_by_side(lower, last_words)))
            yield columns


def _shift(values: Values, by: int, outside: str | None) -> Values:
    """At each word, the value `by` words later, or `outside` where that is beyond the sentence."""
    padding = [outside] * min(abs(by), len(values))
    return [*values[by:], *padding] if by >= 0 else [*padding, *values[:by]]


def _window(name: str, values: Values, window: int) -> Iterator[Column]:
    return ((f"{name}[{by}]", _shift(values, by, _BEFORE if by < 0 else _AFTER)) for by in range(-window, window + 1))


def _side_by_side(*sequences: Sequence[str]) -> list[str]:
    """The sequences' items at each position, joined by spaces, as far as the shortest goes."""
    return list(map(" ".join, zip(*sequences, strict=False)))


def _ngrams(values: Sequence[str], size: int) -> list[str]:
    return _side_by_side(*(values[skip:] for skip in range(size)))


def _covering_ngrams(name: str, values: Sequence[str]) -> Iterator[Column]:
    """A column for each n-gram that includes the word: one for each size, and each position of the word in it."""
    for size in _NGRAMS:
        padded = [_BEFORE] * (size - 1) + list(values) + [_AFTER] * (size - 1)
        ngrams = _ngrams(padded, size)
        for skip in range(size):
            yield f"{name}[{skip - size + 1}:{skip}]", ngrams[skip : skip + len(values)]
