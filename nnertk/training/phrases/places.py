"""Finding known phrases in sentences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from nnertk.data import Mention

Phrase = tuple[str, ...]


def phrase_of(mention: Mention, words: Sequence[str]) -> Phrase:
    return tuple(words[mention.start : mention.end])


class PhraseFinder:
    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = set(phrases)
        self._widths: dict[str, set[int]] = defaultdict(set)  # By first word.
        for phrase in self._phrases:
            self._widths[phrase[0]].add(len(phrase))

    def places(self, words: Sequence[str]) -> Iterator[tuple[int, int, Phrase]]:
        """The start and exclusive end of every one that the words spell."""
        for start, word in enumerate(words):
            for width in self._widths.get(word, ()):
                phrase = tuple(words[start : start + width])
                if len(phrase) == width and phrase in self._phrases:
                    yield start, start + width, phrase
