"""Marking texts with a term list. The result is partial records, since no list holds every mention."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, starmap
from pathlib import Path

from ahocorasick_rs import AhoCorasick, Implementation

from nnertk.data import Entity, Mention, Record, tokenize
from nnertk.data.labels import Labels, with_labels
from nnertk.data.partial import ANY_TYPE
from nnertk.data.reading import Reading
from nnertk.data.records import raw_entity
from nnertk.data.text.normal_form import fold_case, normal_form
from nnertk.data.tokenizer import Tokenizer
from nnertk.errors import InputError, first_few, plural
from nnertk.inference.selection import Keep, Selection
from nnertk.io.reading import input_name
from nnertk.io.terms import read_terms
from nnertk.io.type_names import TypeNames

_TYPES_LISTED = 30


class Matcher:
    """Finds every term that covers whole tokens, nested and crossing ones included."""

    def __init__(
        self, path: Path, report: Callable[[str], None], ignore_case: bool = False, keep: Keep = Keep.ALL
    ) -> None:
        self._ignore_case = ignore_case
        self._selection = Selection(keep=keep)
        self._counts = Counter[str]()
        self._found_types: set[str] = set()
        names = TypeNames()
        types_by_key = self._read(path, names, report)
        self._tokenizer = Tokenizer(known_words=_TermWords(types_by_key))
        self._types = list(types_by_key.values())
        typed = sum(1 for types in self._types if types)
        if not typed:
            cause = "no term has a type" if self._types else "the list has no terms"
            raise InputError(input_name(path), cause, "Write a term on each line, then a tab and its type.")
        by_type = Counter(chain.from_iterable(self._types))
        listed = first_few([f"{type_} {terms:,}" for type_, terms in by_type.most_common()], _TYPES_LISTED)
        report(f"{input_name(path)}: {plural(typed, 'term')} with a type, and {len(self._types) - typed:,} without.")
        report(f"Types: {listed}.")
        for other, spelling in names.respelled.items():
            report(f"Read the type '{other}' as '{spelling}'.")
        self._automaton = AhoCorasick(types_by_key, store_patterns=False, implementation=Implementation.ContiguousNFA)

    def _read(self, path: Path, names: TypeNames, report: Callable[[str], None]) -> dict[str, tuple[str, ...]]:
        """Each term's types, by its key with a space in front. An untyped term has none."""
        types_by_key: dict[str, tuple[str, ...]] = {}
        shared: dict[tuple[str, ...], tuple[str, ...]] = {}  # So that a million terms need only a few tuples.
        for text, type_, place in read_terms(path, report):
            key = f" {self._key(tokenize(normal_form(text)))}"
            if key.isspace():
                raise InputError(place, "the term has no visible text", "Remove the line.")
            types = types_by_key.get(key, ())
            if type_ is not None:
                name = names.add(type_)
                if name not in types:
                    types = (*types, name)
            types_by_key[key] = shared.setdefault(types, types)
        spelled = {types: tuple(map(names.spelling, types)) for types in shared}
        for key, types in types_by_key.items():
            types_by_key[key] = spelled[types]
        return types_by_key

    def _key(self, words: Iterable[str]) -> str:
        """Each word with a space after it."""
        key = "".join(f"{word} " for word in words)
        return fold_case(key) if self._ignore_case else key

    def mark(self, records: Iterable[Record]) -> Iterator[Record]:
        """Each record with the typed terms as entities, and the others as unknown spans, beside its own labels."""
        return starmap(self._marked, with_labels(records))

    @property
    def summary(self) -> str:
        """What `mark` has done so far."""
        counts = self._counts
        sentences = [f"Found {plural(counts['found'], 'mention')} in {plural(counts['records'], 'record')}."]
        if unseen := sorted(set(chain.from_iterable(self._types)) - self._found_types):
            sentences.append(f"No term of {first_few(unseen, _TYPES_LISTED)} was found.")
        if counts["labels"]:
            sentences.append(f"Kept {plural(counts['labels'], 'label')} of the records' own.")
        if counts["complete"]:
            sentences.append(f"Left {plural(counts['complete'], 'fully labelled record')} unchanged.")
        if counts["overruled"]:
            sentences.append(f"Left out {plural(counts['overruled'], 'term')} where the records say otherwise.")
        if counts["guesses"]:
            sentences.append(f"Left out {plural(counts['guesses'], 'mention')} with a model's score.")
        return " ".join(sentences)

    def _marked(self, record: Record, labels: Labels) -> Record:
        self._counts.update(records=1, labels=len(labels.entities), complete=int(labels.is_complete))
        if labels.is_complete:
            return record
        found = self._entities(record)
        typed = [entity for entity in found if entity.type != ANY_TYPE]
        self._found_types.update(entity.type for entity in typed)
        allowed = labels.allowed(typed)
        kept = self._selection.beside(labels.entities, allowed)
        guesses = len(record.entities or ()) - len(labels.entities)
        self._counts.update(found=len(kept), overruled=len(typed) - len(allowed), guesses=guesses)
        return labels.with_unknown(entity for entity in found if entity.type == ANY_TYPE).onto(record, kept)

    def _entities(self, record: Record) -> list[Entity]:
        if record.tokens is not None:
            return self._in_sentence(record)
        text = record.text or ""
        plain = self._tokenizer(text)
        mentions = set()
        for paragraph in plain.paragraph_spans():
            spans = list(plain.word_spans(*paragraph))
            for first, last, type_, _ in self._find(plain.words(spans)):
                (span,) = plain.source_spans([(spans[first][0], spans[last - 1][1])])
                mentions.add(Mention(*span, type_))
        return [raw_entity(text, mention) for mention in sorted(mentions)]

    def _in_sentence(self, record: Record) -> list[Entity]:
        reading = Reading.of(record, self._tokenizer)
        mentions = sorted(set(filter(None, map(reading.on_tokens, self._find(reading.sentence.words)))))
        positions = record.token_positions if mentions else []
        return [record.entity(mention, None, positions) for mention in mentions]

    def _find(self, words: Sequence[str]) -> Iterator[Mention]:
        keys = [self._key([word]) for word in words]
        numbers = {edge: number for number, edge in enumerate(accumulate(map(len, keys), initial=0))}
        for term, start, end in self._automaton.find_matches_as_indexes(f" {''.join(keys)}", overlapping=True):
            for type_ in self._types[term] or [ANY_TYPE]:
                yield Mention(numbers[start], numbers[end - 1], type_)


class _TermWords:
    """The words of the terms, in folded case. They are gathered only if a text has a word that may be broken."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = "".join(keys)

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(fold_case(self._keys).split())

    def __contains__(self, word: object) -> bool:
        return word in self._words
