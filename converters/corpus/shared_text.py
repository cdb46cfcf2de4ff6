"""Which words of a new document an earlier split holds, however either is cut into documents and sentences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise

from nnertk.converters.corpus.split_document import SplitDocument

Passage = tuple[str, ...]

_SHORTEST = 4
"""Fewer words recur by chance, so they are the same text only as a whole sentence on both sides."""
_LONGEST = 12
"""A longer sentence is known by any run of so many of its words."""


def _passages(document: SplitDocument) -> Iterator[Passage]:
    for words in filter(None, document.sentence_words):
        for start in range(max(1, len(words) - _LONGEST + 1)):
            yield words[start : start + _LONGEST]


class _PassageFinder:
    """Finds any of some passages in a document. It keeps only their hashes."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self._hashes: set[int] = set()
        self._openings: set[int] = set()
        for passage in passages:
            self._hashes.add(hash(passage))
            self._openings.add(hash(passage[:_SHORTEST]))

    def find(self, document: SplitDocument) -> Iterator[tuple[int, Passage]]:
        """Each passage that the document has, with the position of its first word."""
        words = tuple(chain.from_iterable(document.sentence_words))
        for start, end in _sentence_bounds(document):
            if 0 < end - start < _SHORTEST and hash(words[start:end]) in self._hashes:
                yield start, words[start:end]
        for start in range(len(words) - _SHORTEST + 1):
            if hash(words[start : start + _SHORTEST]) in self._openings:
                for end in range(start + _SHORTEST, min(start + _LONGEST, len(words)) + 1):
                    if hash(words[start:end]) in self._hashes:
                        yield start, words[start:end]


def _sentence_bounds(document: SplitDocument) -> Iterator[tuple[int, int]]:
    return pairwise(accumulate(map(len, document.sentence_words), initial=0))


class SharedText:
    """The passages that some new documents share with one side of an earlier split: train, or dev and test.

    A passage on both sides, such as a template's, belongs to neither.
    """

    def __init__(self, old: list[SplitDocument], new: list[SplitDocument]) -> None:
        old_finder = _PassageFinder(passage for document in old for passage in _passages(document))
        old_in_new = (passage for document in new for _, passage in old_finder.find(document))
        self._finder = _PassageFinder(chain(old_in_new, *map(_passages, new)))
        holders: defaultdict[Passage, set[str]] = defaultdict(set)
        for document in old:
            for _, passage in self._finder.find(document):
                holders[passage].add(document.part)
        self._parts = {
            passage: min(parts) for passage, parts in holders.items() if parts == {"train"} or "train" not in parts
        }

    def parts_of_words(self, document: SplitDocument) -> list[list[str]]:
        """For each word of each sentence, the earlier part that holds it, or "". Dev and test come before train."""
        parts = [""] * sum(map(len, document.sentence_words))
        for start, passage in self._finder.find(document):
            if part := self._parts.get(passage):
                for position in range(start, start + len(passage)):
                    if parts[position] in ("", "train"):
                        parts[position] = part
        return [parts[start:end] for start, end in _sentence_bounds(document)]

    def held_out_sentences(self, document: SplitDocument) -> list[bool]:
        """Whether each sentence has text of the earlier dev or test."""
        return [not {"", "train"}.issuperset(parts) for parts in self.parts_of_words(document)]
