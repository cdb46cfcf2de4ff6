"""A term list's matches: telling them from people's partial labels, and making a `Tagger` of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from nnertk.data import Mention, Record
from nnertk.data.partial import ANY_TYPE
from nnertk.data.supervision import Labelled, Supervision
from nnertk.taggers.base import Answer
from nnertk.training.phrases.completion import FEWEST_PHRASES
from nnertk.training.phrases.nesting import Nesting
from nnertk.training.phrases.places import Phrase, PhraseFinder, phrase_of

_FEWEST_REPEATS = 100
_LEAST_CONSISTENCY = 0.97


def split_matches(sentences: Sequence[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """A file's sentences that people labelled, and those that a term list marked."""
    matches = [sentence for sentence in sentences if _only_lists(sentence.supervision)]
    if not _are_consistent(matches):
        return list(sentences), []
    return [sentence for sentence in sentences if not _only_lists(sentence.supervision)], matches


def _only_lists(labels: Supervision) -> bool:
    has_gaps = any(mention.gaps for mention in labels.true)
    return labels.complete is False and not (labels.false or labels.probabilities or has_gaps)


def _are_consistent(sentences: Sequence[Labelled]) -> bool:
    """Whether many phrases are labelled, each wherever it stands. People miss some, or reject them in some contexts."""
    phrases = {phrase_of(mention, sentence.words) for sentence, labels in sentences for mention in labels.true}
    finder = PhraseFinder(phrases)
    labelled = 0
    unlabelled = 0
    for sentence, labels in sentences:
        spans = {mention[:2] for mention in labels.true}
        labelled += len(spans)
        for start, end, _ in finder.places(sentence.words):
            unlabelled += not any(start < other_end and other_start < end for other_start, other_end in spans)
    repeats = labelled - len(phrases)
    if len(phrases) < FEWEST_PHRASES or repeats < _FEWEST_REPEATS:
        return False
    return repeats >= _LEAST_CONSISTENCY * (repeats + unlabelled)


class MatchesTagger:
    """It gives its own sentences their matches, and finds the same phrases in any other.

    A match inside another is left out, if the scheme would not mark it.

    Attributes:
        left_out: How many of its own matches that is.
    """

    def __init__(self, sentences: Sequence[Labelled], nesting_of_gold: Nesting | None) -> None:
        self._nesting = (nesting_of_gold or Nesting.of(labels.true for _, labels in sentences)).for_matches
        self._own = {tuple(sentence.words): labels for sentence, labels in sentences}
        self._types: dict[Phrase, set[str]] = defaultdict(set)
        for sentence, labels in sentences:
            for mention in labels.true:
                self._types[phrase_of(mention, sentence.words)].add(mention.type)
        self._finder = PhraseFinder(self._types)
        self.types = sorted(set[str]().union(*self._types.values()))
        self.can_nest = self._nesting.other_type
        self.left_out = sum(len(labels.true) - len(self._kept(labels.true)) for _, labels in sentences)

    def announce(self, sentences: Iterable[Record]) -> None:
        """Looking up costs nothing."""

    def tag(self, sentences: Sequence[Record]) -> Iterator[Answer]:
        for sentence in sentences:
            labels = self._own.get(tuple(sentence.words)) or self._matched(sentence.words)
            untyped = {Mention(start, end, ANY_TYPE): 0.0 for start, end in labels.unknown_spans}
            yield untyped | dict.fromkeys(self._kept(labels.true), 1.0)

    def _matched(self, words: Sequence[str]) -> Supervision:
        places = self._finder.places(words)
        matches = (Mention(start, end, type_) for start, end, phrase in places for type_ in self._types[phrase])
        return Supervision(frozenset(matches))

    def _kept(self, matches: Collection[Mention]) -> list[Mention]:
        return [inner for inner in matches if not any(self._nesting.forbids(inner, outer) for outer in matches)]
