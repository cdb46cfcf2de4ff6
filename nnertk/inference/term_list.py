"""Finding a list's terms and regular expressions in records."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from nnertk.data import Entity, Mention, Record, tokenize
from nnertk.data.partial import ANY_TYPE
from nnertk.data.reading import Reading, spelled
from nnertk.data.records import raw_entity
from nnertk.data.text.normal_form import fold_case, normal_form
from nnertk.data.tokenizer import TokenizedText, Tokenizer
from nnertk.data.tokens import tokens_touched
from nnertk.errors import InputError, first_few, plural, valid_utf8
from nnertk.inference.patterns import DEFAULT_TIMEOUT, LONGEST_TIMEOUT, Pattern, SearchedText
from nnertk.io.reading import input_name
from nnertk.io.terms import RULE_KEY, Columns, Term, read_terms
from nnertk.io.type_names import TypeNames

TYPES_LISTED = 30


class _Match(NamedTuple):
    mention: Mention
    columns: Columns


class _TypedPattern(NamedTuple):
    pattern: Pattern
    type_key: str
    columns: Columns


class TermList:
    """Finds every term that covers whole tokens, nested and crossing ones included, and every pattern's matches.

    It pickles with all that it has read, so a worker never opens the files, which may have been pipes.

    Attributes:
        types: The types of its lines.
        columns: The keys that a match may have in its `extra`.
        untyped: How many of its terms and patterns have no type.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        report: Callable[[str], None],
        ignore_case: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        cites_lines: bool = False,
    ) -> None:
        """With `cites_lines`, a match has its file and line under `RULE_KEY`."""
        if not 0 < timeout <= LONGEST_TIMEOUT:
            remedy = f"Give a number of seconds above 0, and at most {LONGEST_TIMEOUT:,}."
            raise InputError(f"--regex-timeout {timeout:g}", "the time limit is out of range", remedy)
        self._ignore_case = ignore_case
        self._timeout = timeout
        self._cites_lines = cites_lines
        self._names = TypeNames()
        self._type_keys: dict[str, tuple[str, ...]] = {}  # By a term's key, with a space in front.
        self._term_columns: dict[tuple[str, str], list[tuple[str, str]]] = {}  # By a term's key and a type's.
        self._patterns: list[_TypedPattern] = []
        self._spellings = {ANY_TYPE: ANY_TYPE}
        self.columns = [RULE_KEY] if cites_lines else []
        for path in paths:
            self._read(path, report)
        self._keys = list(self._type_keys)
        self._automaton = self._new_automaton()
        self._tokenizer = Tokenizer(known_words=_TermWords(self._keys))
        by_type = Counter(chain.from_iterable(self._type_keys.values()))
        by_type.update(typed.type_key for typed in self._patterns if typed.type_key != ANY_TYPE)
        self._spellings.update((key, self._names.spelling(key)) for key in by_type)
        self.types = [self._spellings[key] for key in by_type]
        self.untyped = sum(not types for types in self._type_keys.values())
        self.untyped += sum(typed.type_key == ANY_TYPE for typed in self._patterns)
        self._describe(", ".join(map(input_name, paths)), by_type, report)

    def _read(self, path: Path, report: Callable[[str], None]) -> None:
        shared: dict[tuple[str, ...], tuple[str, ...]] = {}  # So that a million terms need only a few tuples.
        has_terms = False
        has_types = False
        for term in read_terms(path, report):
            has_terms = True
            type_key = ANY_TYPE
            columns: Columns = ()
            if term.type is not None:
                has_types = True
                type_key = self._names.add(term.type)
                columns = self._columns_of(term)
            if term.is_pattern:
                pattern = Pattern(term.text, term.place, self._ignore_case, self._timeout)
                self._patterns.append(_TypedPattern(pattern, type_key, columns))
                continue
            key = f" {self._key(tokenize(normal_form(term.text)))}"
            if key.isspace():
                raise InputError(term.place, "the term has no visible text", "Remove the line.")
            types = self._type_keys.get(key, ())
            if term.type is not None and type_key not in types:
                types = (*types, type_key)
            self._type_keys[key] = shared.setdefault(types, types)
            if columns:
                self._term_columns.setdefault((key, type_key), []).extend(columns)
        if not has_types:
            cause = "no term has a type" if has_terms else "the list has no terms"
            raise InputError(input_name(path), cause, "Write a term on each line, then a tab and its type.")

    def _columns_of(self, term: Term) -> Columns:
        """The line's cells that are not empty. It also notes the columns' names."""
        for name, _ in term.columns:
            if name not in self.columns:
                self.columns.append(name)
        filled = [(name, value) for name, value in term.columns if value]
        return [(RULE_KEY, valid_utf8(term.place)), *filled] if self._cites_lines else filled

    def _describe(self, name: str, by_type: Counter[str], report: Callable[[str], None]) -> None:
        typed = len(self._keys) + len(self._patterns) - self.untyped
        patterns = f" That includes {plural(len(self._patterns), 'regular expression')}." if self._patterns else ""
        report(f"{name}: {plural(typed, 'term')} with a type, and {self.untyped:,} without.{patterns}")
        listed = [f"{self._spellings[key]} {terms:,}" for key, terms in by_type.most_common()]
        report(f"Types: {first_few(listed, TYPES_LISTED)}.")
        for other, spelling in self._names.respelled.items():
            report(f"Read the type '{other}' as '{spelling}'.")

    def _key(self, words: Iterable[str]) -> str:
        """Each word with a space after it."""
        key = "".join(f"{word} " for word in words)
        return fold_case(key) if self._ignore_case else key

    def _new_automaton(self) -> AhoCorasick:
        return AhoCorasick(self._keys, store_patterns=False, implementation=Implementation.ContiguousNFA)

    def __getstate__(self) -> dict[str, Any]:
        """The automaton cannot be pickled, so a copy builds its own."""
        return {name: value for name, value in vars(self).items() if name != "_automaton"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._automaton = self._new_automaton()

    def fingerprint(self) -> str:
        """A checksum of all that decides the matches. The time limit does not."""
        digest = hashlib.sha256()
        patterns = [(typed.pattern.source, typed.type_key, typed.columns) for typed in self._patterns]
        terms = chain(self._type_keys.items(), self._term_columns.items())
        for part in chain([self._ignore_case, self._spellings, self.columns], patterns, terms):
            digest.update(ascii(part).encode())
        return digest.hexdigest()

    def entities(self, record: Record) -> list[Entity]:
        """The record's matches in order, with no scores. An untyped one has `ANY_TYPE`."""
        matches = self._in_raw_text(record) if record.tokens is None else self._in_sentence(record)
        columns: defaultdict[Mention, list[tuple[str, str]]] = defaultdict(list)
        for match in matches:
            columns[match.mention].extend(match.columns)
        positions = record.token_positions if columns and record.tokens is not None else []
        entities = []
        for mention in sorted(columns):
            if record.tokens is None:
                entity = raw_entity(record.text or "", mention)
            else:
                entity = record.entity(mention, None, positions)
            entity.extra = _joined(columns[mention])
            entities.append(entity)
        return entities

    def _in_raw_text(self, record: Record) -> Iterator[_Match]:
        plain = self._tokenizer(record.text or "")
        if self._keys:
            for paragraph in plain.paragraph_spans():
                spans = list(plain.word_spans(*paragraph))
                for mention, columns in self._find_terms(plain.words(spans)):
                    (span,) = plain.source_spans([(spans[mention.start][0], spans[mention.end - 1][1])])
                    yield _Match(Mention(*span, mention.type), columns)
        if self._patterns:
            yield from self._find_patterns(plain, record.place)

    def _in_sentence(self, record: Record) -> Iterator[_Match]:
        """A pattern's match that starts or ends inside a token is widened to it, as a model's mention is."""
        if self._keys:
            reading = Reading.of(record, self._tokenizer)
            for mention, columns in self._find_terms(reading.sentence.words):
                if on_tokens := reading.on_tokens(mention):
                    yield _Match(on_tokens, columns)
        if self._patterns:
            text, token_spans = spelled(record)
            plain = self._tokenizer(text, may_be_markdown=record.text is not None or bool(record.offsets))
            for mention, columns in self._find_patterns(plain, record.place):
                start, end = tokens_touched(token_spans, mention.start, mention.end)
                if start < end:  # Only invisible characters lie between tokens.
                    yield _Match(Mention(start, end, mention.type), columns)

    def _find_terms(self, words: Sequence[str]) -> Iterator[_Match]:
        """Their mentions count the words."""
        keys = [self._key([word]) for word in words]
        numbers = {edge: number for number, edge in enumerate(accumulate(map(len, keys), initial=0))}
        for term, start, end in self._automaton.find_matches_as_indexes(f" {''.join(keys)}", overlapping=True):
            key = self._keys[term]
            for type_key in self._type_keys[key] or [ANY_TYPE]:
                mention = Mention(numbers[start], numbers[end - 1], self._spellings[type_key])
                yield _Match(mention, self._term_columns.get((key, type_key), ()))

    def _find_patterns(self, plain: TokenizedText, place: str) -> Iterator[_Match]:
        """Their mentions count the characters of the text as it was written."""
        text = SearchedText(plain, place)
        for pattern, type_key, columns in self._patterns:
            for start, end in pattern.spans(text):
                yield _Match(Mention(start, end, self._spellings[type_key]), columns)


def _joined(columns: Columns) -> dict[str, str]:
    """If several lines give one mention, a column has each of their values once, with `|` between."""
    values: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in dict.fromkeys(columns):
        values[name].append(value)
    return {name: "|".join(listed) for name, listed in values.items()}


class _TermWords:
    """The words of the terms, in folded case. They are gathered only if a text has a word that may be broken."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = keys

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(fold_case("".join(self._keys)).split())

    def __contains__(self, word: object) -> bool:
        return word in self._words
