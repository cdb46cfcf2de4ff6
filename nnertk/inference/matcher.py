"""Marking texts with a term list. The result is partial records, since no list holds every mention."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from unicodedata import normalize

from ahocorasick_rs import AhoCorasick, Implementation
from msgspec.structs import replace

from nnertk.data import Entity, Mention, Record, squeeze, token_spans, tokenize, without_ignorables
from nnertk.data.partial import ANY_TYPE, Coverage, with_coverage
from nnertk.errors import InputError, plural
from nnertk.inference.selection import Keep, Selection
from nnertk.io.reading import input_name
from nnertk.io.terms import read_terms


class Matcher:
    """Finds every term that covers whole tokens, nested and crossing ones included."""

    def __init__(
        self, path: Path, report: Callable[[str], None], ignore_case: bool = False, keep: Keep = Keep.ALL
    ) -> None:
        self._ignore_case, self._selection = ignore_case, Selection(keep=keep)
        types: dict[str, tuple[str, ...]] = {}
        shared: dict[tuple[str, ...], tuple[str, ...]] = {}  # So that a million terms need only a few tuples.
        for text, type_, place in read_terms(path, report):
            if not (key := self._key(text)):
                raise InputError(place, "the term has no visible text", "Remove the line.")
            own = types.get(key := f" {key}", ())
            own = own if type_ is None or type_ in own else (*own, type_)
            types[key] = shared.setdefault(own, own)
        self._types = [*types.values()]
        if not (typed := sum(map(bool, self._types))):
            cause = "no term has a type" if types else "the list has no terms"
            raise InputError(input_name(path), cause, "Write a term on each line, then a tab and its type.")
        report(f"{input_name(path)}: {plural(typed, 'term')} with a type, and {len(types) - typed:,} without.")
        self._automaton = AhoCorasick(types, store_patterns=False, implementation=Implementation.ContiguousNFA)

    def _key(self, text: str) -> str:
        """The text's tokens, each followed by a space."""
        plain = text if text.isascii() else normalize("NFC", without_ignorables(text)).replace("\u2019", "'")
        return "".join(f"{token} " for token in tokenize(plain.casefold() if self._ignore_case else plain))

    def __call__(self, record: Record) -> Record:
        """The record with the typed terms as its entities, and the others as unknown spans."""
        text = record.text or ""
        spans = token_spans(text) if record.tokens is None else []
        words = [text[start:end] for start, end in spans] if record.tokens is None else record.tokens
        mentions = sorted(self._find(words))
        if record.tokens is None:
            edges = ((spans[start][0], spans[end - 1][1], type_) for start, end, type_ in mentions)
            found = [Entity(type=t, text=squeeze(text[s:e]), char_start=s, char_end=e) for s, e, t in edges]
        else:
            positions = record.token_positions if mentions else []
            found = [record.entity(mention, None, positions) for mention in mentions]
        entities = self._selection([entity for entity in found if entity.type != ANY_TYPE])
        unknown = tuple(entity for entity in found if entity.type == ANY_TYPE)
        return with_coverage(replace(record, entities=entities), Coverage(False, (), unknown))

    def _find(self, words: Sequence[str]) -> Iterator[Mention]:
        keys = [*map(self._key, words)]
        edges = [*accumulate(map(len, keys), initial=0)]
        # A word with no visible text has no key, and is at neither end of a match.
        starts = {edge: number for number, edge in enumerate(edges)}
        ends = {edge: number for number, edge in reversed([*enumerate(edges)])}
        for term, start, end in self._automaton.find_matches_as_indexes(f" {''.join(keys)}", overlapping=True):
            if start in starts and end - 1 in ends:
                yield from (Mention(starts[start], ends[end - 1], type_) for type_ in self._types[term] or [ANY_TYPE])
