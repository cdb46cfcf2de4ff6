"""Finding near-duplicate texts, by the pairs of neighbouring words (shingles) that they share."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

from nnertk.data import Record
from nnertk.data.tokens import tokenize, without_ignorables

Shingles = frozenset[str]

NEAR_DUPLICATE = 0.5
"""The least resemblance of a text and a lightly edited copy."""

_PASSAGE = 10
"""So many shared shingles are no accident, however long the rest of a text is."""
_MOST_POSTINGS = 1000
_MOST_CANDIDATES = 10


class Neighbour(NamedTuple):
    resemblance: float
    shingles: Shingles


def words_of(records: list[Record]) -> tuple[str, ...]:
    """The words, without letter case or punctuation."""
    text = " ".join(piece for record in records for piece in record.tokens or [record.text or ""])
    tokens = tokenize(normalize("NFKC", without_ignorables(text)).casefold())
    return tuple([token for token in tokens if token[0].isalnum()] or tokens)


def shingles_of(document: list[Record]) -> Shingles:
    """The document's word bigrams."""
    return frozenset(map(" ".join, pairwise(["", *words_of(document), ""])))


def overlap(first: Shingles, second: Shingles) -> float:
    """The share of the longer text that the other has too."""
    return len(first & second) / max(len(first), len(second))


def resemblance(first: Shingles, second: Shingles) -> float:
    """As `overlap`, but a passage also resembles a longer text that holds it."""
    shared = len(first & second)
    sizes = len(first), len(second)
    return shared / (min(sizes) if shared >= _PASSAGE else max(sizes))


class NearDuplicates:
    """An inverted index. A search reads only a text's rarest shingles, so its cost does not grow with the corpus."""

    def __init__(self) -> None:
        self._texts: list[Shingles] = []
        self._postings: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, shingles: Shingles) -> None:
        for shingle in shingles:
            self._postings[shingle].append(len(self._texts))
        self._texts.append(shingles)

    def nearest(self, shingles: Shingles) -> Neighbour | None:
        """The other text that resembles this one most, if it is a near-duplicate."""
        known = sorted((len(self._postings[shingle]), shingle) for shingle in shingles if shingle in self._postings)
        hits: Counter[int] = Counter()
        budget = _MOST_POSTINGS + len(known)
        for count, shingle in known:
            hits.update(self._postings[shingle][:budget])
            budget -= count
            if budget <= 0:
                break
        candidates = (self._texts[number] for number, _ in hits.most_common(_MOST_CANDIDATES))
        neighbours = (Neighbour(resemblance(shingles, text), text) for text in candidates if text != shingles)
        best = max(neighbours, key=lambda neighbour: neighbour.resemblance, default=None)
        return best if best and best.resemblance >= NEAR_DUPLICATE else None
