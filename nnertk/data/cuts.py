"""Cuts inside words, for a corpus whose mentions start or end there: Korean particles, Arabic clitics, `mRNA`.

They are rules over a word's spelling, learned from the training set, so a model makes the same cuts in new text.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct

from nnertk.errors import first_few

_LONGEST_AFFIX = 20
_LEAST_SHARE_OF_MENTIONS = 0.005
"""A corpus in which fewer mentions need a cut gets none."""
_LEAST_USE = 0.02
"""The share of a rule's cuts that must be the edge of a mention."""
_FEWEST_EDGES = 3
_MOSTLY = 0.95
_FEWEST_LETTERS = 100


class Cuts(Struct, frozen=True, omit_defaults=True):
    between: tuple[tuple[str, str], ...] = ()
    """Pairs of kinds of character, such as two Hangul syllables, or a Latin letter and a digit."""
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    """Both are in lower case."""
    alone: tuple[str, ...] = ()
    """Kinds of character of which each is a word of its own, as in a corpus with a character on each row."""

    def __bool__(self) -> bool:
        return bool(self.between or self.prefixes or self.suffixes or self.alone)

    def __str__(self) -> str:
        """As in "the model cuts words ..."."""
        single = [left for left, right in self.between if left == right]
        pairs = [f"{left}|{right}" for left, right in self.between if left not in single and right not in single]
        rules = {
            "around each": [*single, *self.alone],
            "between": pairs,
            "after": self.prefixes,
            "before": self.suffixes,
        }
        return "; ".join(f"{place} {first_few(values, 5)}" for place, values in rules.items() if values)


class _Rule(NamedTuple):
    field: str
    """Of `Cuts`."""
    value: str | tuple[str, str]


class Cutter:
    """Applies the rules."""

    def __init__(self, cuts: Cuts) -> None:
        self._rules = {_Rule("between", pair) for pair in cuts.between}
        self._rules |= {_Rule("prefixes", prefix) for prefix in cuts.prefixes}
        self._rules |= {_Rule("suffixes", suffix) for suffix in cuts.suffixes}
        self._alone = frozenset(cuts.alone)
        self.positions = lru_cache(maxsize=2**16)(self._positions)

    def _positions(self, word: str) -> tuple[int, ...]:
        """Where the word is cut."""
        return tuple(
            position
            for position in _inner_positions(word)
            if self.parts_words(word, position) or not self._rules.isdisjoint(_rules_at(word, position))
        )

    def parts_words(self, text: str, position: int) -> bool:
        """Whether a cut here counts as a space, since the corpus showed none."""
        return bool(self._alone) and not self._alone.isdisjoint(_kinds_around(text, position))


def learn_cuts(words: Mapping[str, int], edges: Mapping[tuple[str, int], int], mentions: int) -> Cuts:
    """The rules that reach the most mentions with the fewest other cuts.

    Args:
        words: How often training has each word.
        edges: How often a mention starts or ends at a position inside a word.
        mentions: How many mentions training has.
    """
    alone = _kinds_that_stand_alone(words)
    if sum(edges.values()) < _LEAST_SHARE_OF_MENTIONS * mentions:
        return Cuts(alone=alone)
    reached: dict[_Rule, set[tuple[str, int]]] = defaultdict(set)
    for word, position in edges:
        for rule in _rules_at(word, position):
            reached[rule].add((word, position))
    cuts_made: Counter[_Rule] = Counter()
    for word, frequency in words.items():
        for position in _inner_positions(word):
            for rule in filter(reached.__contains__, _rules_at(word, position)):
                cuts_made[rule] += frequency

    def times(some_edges: Iterable[tuple[str, int]]) -> int:
        return sum(edges[edge] for edge in some_edges)

    def order(rule: _Rule) -> tuple[bool, float, _Rule]:
        """Rules for kinds of character go first, since they carry over to words that training lacks."""
        return rule.field != "between", -times(reached[rule]) / cuts_made[rule], rule

    covered: set[tuple[str, int]] = set()
    chosen: dict[str, list[Any]] = defaultdict(list)
    for rule in sorted(cuts_made, key=order):
        if times(reached[rule] - covered) >= max(_FEWEST_EDGES, _LEAST_USE * cuts_made[rule]):
            chosen[rule.field].append(rule.value)
            covered |= reached[rule]
    between = _with_all_sides(chosen["between"], words)
    return Cuts(between, tuple(sorted(chosen["prefixes"])), tuple(sorted(chosen["suffixes"])), alone)


def _with_all_sides(pairs: Iterable[tuple[str, str]], words: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """A kind of character that is cut from its like is also cut from every other kind."""
    pairs = set(pairs)
    single = {left for left, right in pairs if left == right}
    for other in {_kind(char) for word in words for char in word if char.isalnum()}:
        for kind in single:
            pairs |= {(kind, other), (other, kind)}
    return tuple(sorted(pairs))


def _kinds_that_stand_alone(words: Mapping[str, int]) -> tuple[str, ...]:
    """If nearly every word is one character, the kinds of letter and digit that those are."""
    single: Counter[str] = Counter()
    longer = 0
    for word, times in words.items():
        if len(word) > 1:
            longer += times
        elif word.isalnum():
            single[_kind(word)] += times
    if single.total() < max(_FEWEST_LETTERS, _MOSTLY * (single.total() + longer)):
        return ()
    in_longer_words = {_kind(char) for word in words if len(word) > 1 for char in word}
    return tuple(sorted(single.keys() - in_longer_words))


def _inner_positions(word: str) -> Iterator[int]:
    """No cut parts a letter from its marks."""
    return (position for position in range(1, len(word)) if word[position].isalnum())


def _rules_at(word: str, position: int) -> Iterator[_Rule]:
    """Every rule that would cut the word here."""
    yield _Rule("between", _kinds_around(word, position))
    if position <= _LONGEST_AFFIX:
        yield _Rule("prefixes", word[:position].lower())
    if len(word) - position <= _LONGEST_AFFIX:
        yield _Rule("suffixes", word[position:].lower())


def _kinds_around(word: str, position: int) -> tuple[str, str]:
    return _kind(word[position - 1]), _kind(word[position])


@lru_cache(maxsize=2**16)
def _kind(char: str) -> str:
    """Such as "digit", "hangul", "latin" or "latin capital"."""
    if char.isdigit():
        return "digit"
    script = unicodedata.name(char, "other").split()[0].lower()
    return f"{script} capital" if char.isupper() else script
