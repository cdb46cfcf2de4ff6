"""A tagger whose types have other names."""

from collections.abc import Iterable, Iterator, Sequence

from nnertk.data import Mention, Record
from nnertk.data.renaming import Renaming
from nnertk.data.supervision import Probabilities
from nnertk.taggers.base import Answer, Tagger


class RenamedTagger:
    """A mention whose type is left out stays, with an empty type, since a flat tagger saw nothing inside it."""

    def __init__(self, tagger: Tagger, renaming: Renaming) -> None:
        self._tagger = tagger
        self._renaming = renaming
        self.types = renaming.types(tagger.types)
        self.can_nest = tagger.can_nest

    def announce(self, sentences: Iterable[Record]) -> None:
        self._tagger.announce(sentences)

    def tag(self, sentences: Sequence[Record]) -> Iterator[Answer]:
        for found in self._tagger.tag(sentences):
            yield None if found is None else self._renamed(found)

    def _renamed(self, found: Probabilities) -> dict[Mention, float]:
        by_probability = sorted(found, key=found.__getitem__)  # If two become one, the likelier stays.
        return {mention._replace(type=self._renaming(mention.type)): found[mention] for mention in by_probability}
