"""Mention replacement (Dai and Adel 2020): a training sentence with other mentions in the places of its own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from random import Random
from typing import NamedTuple

from nnertk.data import Example, Mention, Record
from nnertk.data.supervision import Supervision


class _Phrase(NamedTuple):
    """A run of words, with the mentions inside it counted from its start."""

    words: list[str]
    pos: list[str]
    mentions: Sequence[Mention] = ()

    @property
    def type(self) -> str | None:
        """That of a mention that covers it all, if there is one."""
        whole = (mention for mention in self.mentions if mention.length == len(self.words))
        return min((mention.type for mention in whole), default=None)


class Swapper:
    """Replaces an outermost mention, and all that it holds, by one of the same type from anywhere in the examples."""

    def __init__(self, examples: Sequence[Example], chance: float) -> None:
        self._chance = chance
        self._by_type: defaultdict[str, list[_Phrase]] = defaultdict(list)
        for example in filter(self.can_swap, examples):
            for phrase in chain.from_iterable(_phrases_by_sentence(example)):
                if phrase.type:
                    self._by_type[phrase.type].append(phrase)

    @staticmethod
    def can_swap(example: Example) -> bool:
        """Only plain gold labels can. Partial labels and a teacher's speak of the words as they stood."""
        known = (labels for _, _, labels in example.labelled_sentences())
        return not any(labels.is_partial or labels.guessed_types or labels.false for labels in known)

    def swapped(self, example: Example, random: Random) -> Example:
        sentences = [
            _joined([self._drawn(phrase, random) for phrase in phrases]) for phrases in _phrases_by_sentence(example)
        ]
        whole = _joined(sentences)
        return replace(
            example,
            record=Record(tokens=whole.words, place=example.record.place),
            pos=whole.pos or None,
            starts=list(accumulate((len(sentence.words) for sentence in sentences[:-1]), initial=0)),
            parts=[Record(tokens=sentence.words) for sentence in sentences],
            supervision=[Supervision(true=frozenset(sentence.mentions)) for sentence in sentences],
        )

    def _drawn(self, phrase: _Phrase, random: Random) -> _Phrase:
        if phrase.type and random.random() < self._chance:
            return random.choice(self._by_type[phrase.type])
        return phrase


def _phrases_by_sentence(example: Example) -> Iterator[list[_Phrase]]:
    """Each sentence in pieces, cut before and after each group of mentions that overlap."""
    pos = example.pos or []
    for first, length, labels in example.labelled_sentences():
        phrases = []
        for start, end, mentions in _pieces(labels.true, length):
            part = slice(first + start, first + end)
            phrases.append(_Phrase(example.words[part], pos[part], [mention.shifted(-start) for mention in mentions]))
        yield phrases


def _pieces(mentions: frozenset[Mention], length: int) -> Iterator[tuple[int, int, list[Mention]]]:
    """The start and end of each, and its mentions. Some are empty."""
    start = 0
    end = 0
    group: list[Mention] = []
    for mention in sorted(mentions):
        if mention.start >= end:
            yield start, end, group
            yield end, mention.start, []
            start = mention.start
            group = []
        group.append(mention)
        end = max(end, mention.end)
    yield start, end, group
    yield end, length, []


def _joined(phrases: Sequence[_Phrase]) -> _Phrase:
    words: list[str] = []
    pos: list[str] = []
    mentions: list[Mention] = []
    for phrase in phrases:
        mentions += [mention.shifted(len(words)) for mention in phrase.mentions]
        words += phrase.words
        pos += phrase.pos
    return _Phrase(words, pos, mentions)
