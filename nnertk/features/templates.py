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
"""A longer span has no features of its own, only those of its edges and n-grams."""

_BEFORE, _AFTER = "<s>", "</s>"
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
    def __init__(self, settings: FeatureSettings, clusters: Mapping[str, str]) -> None:
        self.groups, self._clusters = set(parse_groups(settings.groups)[0]), clusters
        self._window, self._bag, self._affixes = settings.feature_window, settings.bag_window, settings.affix_length
        self._names = [(name, window) for name, window, _ in self._describe("a")]
        self._values = lru_cache(maxsize=2**16)(lambda word: [value for _, _, value in self._describe(word)])
        self._capitalization = lru_cache(maxsize=2**16)(capitalization)

    def of_words(self, words: Sequence[str], pos: Sequence[str] | None) -> Iterator[Column]:
        lower = [word.lower() for word in words]
        yield "bias", [""] * len(words)
        for name, group, values in (("word", "words", lower), ("pos", "pos", pos or ())):
            if group in self.groups:
                yield from _window(name, values, self._window)
            if f"{name}-ngrams" in self.groups:
                yield from _covering_ngrams(name, values)
        if "bag" in self.groups:
            yield from (("bag", _shift(lower, by, None)) for by in range(-self._bag, self._bag + 1) if by)
        for (name, window), values in zip(self._names, zip(*map(self._values, words), strict=True), strict=False):
            yield from _window(name, values, window) if window else [(name, values)]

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
            for size in range(1, self._affixes + 1):
                fits = size <= len(word)
                found += ("prefix", 0, word[:size] if fits else None), ("suffix", 0, word[-size:] if fits else None)
        if "clusters" in self.groups:
            path = self._clusters.get(word) or self._clusters.get(word.lower())
            found += ((f"cluster{bits}", 1, path and path[:bits]) for bits in _CLUSTER_PREFIXES)
        return found

    def shared_by_spans(self, words: Sequence[str]) -> Iterator[tuple[Anchor, Column]]:
        if "span-context" in self.groups:
            cases = [*map(self._capitalization, words)]
            yield from ((Anchor.FIRST, (f"before[{by}]", _shift(cases, -by, _BEFORE))) for by in _CONTEXT)
            yield from ((Anchor.LAST, (f"after[{by}]", _shift(cases, by, _AFTER))) for by in _CONTEXT)
        if "span-ngrams" in self.groups:
            lower = [word.lower() for word in words]
            yield Anchor.BIGRAM, ("bigram", _ngrams(lower, 2))
            yield Anchor.TRIGRAM, ("trigram", _ngrams(lower, 3))

    def of_spans(self, words: Sequence[str], widths: int) -> Iterator[list[Column]]:
        """For each width from one word up, columns with a value for each start that has room for it."""
        lower, cases = [word.lower() for word in words], [*map(self._capitalization, words)]
        patterns, texts = cases, lower
        for width in range(min(widths, LONGEST_DESCRIBED, len(words))):
            columns: list[Column] = []
            if "span-pattern" in self.groups:  # A run of one kind of word is one letter.
                patterns = [p if p[-1] == case else p + case for p, case in zip(patterns, cases[width:], strict=False)]
                columns += ("pattern", patterns), ("length", [str(width + 1)] * len(patterns))
            if "span-text" in self.groups:
                texts = [*map(" ".join, zip(texts, lower[width:], strict=False))] if width else texts
                columns += ("text", texts), ("ends", [*map(" ".join, zip(lower, lower[width:], strict=False))])
            yield columns


def _shift(values: Values, by: int, outside: str | None) -> Values:
    """At each word, the value `by` words on."""
    padding = [outside] * min(abs(by), len(values))
    return [*values[by:], *padding] if by >= 0 else [*padding, *values[:by]]


def _window(name: str, values: Values, window: int) -> Iterator[Column]:
    return ((f"{name}[{by}]", _shift(values, by, _BEFORE if by < 0 else _AFTER)) for by in range(-window, window + 1))


def _ngrams(values: Sequence[str], size: int) -> list[str]:
    return [*map(" ".join, zip(*(values[skip:] for skip in range(size)), strict=False))]


def _covering_ngrams(name: str, values: Sequence[str]) -> Iterator[Column]:
    for size in _NGRAMS:
        ngrams = _ngrams([*[_BEFORE] * (size - 1), *values, *[_AFTER] * (size - 1)], size)
        for skip in range(size):
            yield f"{name}[{skip - size + 1}:{skip}]", ngrams[skip : skip + len(values)]
