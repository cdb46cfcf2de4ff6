"""Entities that are given as strings with no offsets, as LLMs write them, and their places in the text."""

from collections import defaultdict
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from nnertk.data.records import Entity, Record, Span, squeeze
from nnertk.data.tokens import token_spans, without_ignorables

NOT_SPELLED = "string that the text does not spell"


class Alignment(NamedTuple):
    """What became of a record's entities."""

    entities: list[Entity]
    """Those that had offsets, and one for each place of each string."""
    missing: list[Entity]
    """The strings that the text does not spell."""
    repeats: int
    """How many strings were listed before with the same type. They add nothing."""


def is_string(entity: Entity) -> bool:
    """Whether it has a text and no offsets. Whole numbers under other keys may be another tool's offsets."""
    offsets = (entity.start, entity.end, entity.char_start, entity.char_end)
    if entity.text is None or entity.has_gaps or any(offset is not None for offset in offsets):
        return False
    return not any(_holds_integer(value) for key, value in entity.extra.items() if key not in ("id", "count"))


def _holds_integer(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_integer, value.values()))
    if isinstance(value, list):
        return any(map(_holds_integer, value))
    return type(value) is int


def align_strings(record: Record) -> Alignment:
    """Put each of the record's strings at every place where its text spells it on token boundaries.

    Letter case counts. Spacing, invisible characters and the way in which accents are composed do not.
    """
    listed = record.entities or []
    if not any(map(is_string, listed)):
        return Alignment(listed, [], 0)
    finder = _StringFinder(record)
    entities = []
    missing = []
    seen = set()
    repeats = 0
    for entity in listed:
        if not is_string(entity):
            entities.append(entity)
            continue
        tokens = _comparable_tokens(entity.text or "")
        key = (*tokens, entity.type.strip())
        if key in seen:
            repeats += 1
            continue
        seen.add(key)
        places = finder.places(tokens)
        entities += [_placed(entity, span, record) for span in places]
        if not places:
            missing.append(entity)
    return Alignment(entities, missing, repeats)


class _StringFinder:
    """Finds runs of nnertk's tokens. In a sentence, a run must also start and end where its own tokens do."""

    def __init__(self, record: Record) -> None:
        self._tokens: list[str] = []
        # Where a mention may start and end, by the index of its first token and of its last.
        self._starts: dict[int, int] = {}
        self._ends: dict[int, int] = {}
        if record.tokens is None:
            text = record.text or ""
            for start, end in token_spans(text):
                self._add([_comparable(text[start:end])], start, end)
        else:
            for index, word in enumerate(record.tokens):
                self._add(_comparable_tokens(word), index, index + 1)
        self._by_first_token: defaultdict[str, list[int]] = defaultdict(list)
        for index in self._starts:
            self._by_first_token[self._tokens[index]].append(index)

    def _add(self, tokens: list[str], start: int, end: int) -> None:
        if tokens:
            self._starts[len(self._tokens)] = start
            self._tokens += tokens
            self._ends[len(self._tokens) - 1] = end

    def places(self, tokens: list[str]) -> list[Span]:
        """Spans of characters in a raw text, and of its own tokens in a sentence."""
        if not tokens:
            return []
        places = []
        for first in self._by_first_token.get(tokens[0], ()):
            last = first + len(tokens) - 1
            if last in self._ends and self._tokens[first : last + 1] == tokens:
                places.append((self._starts[first], self._ends[last]))
        return places


def _comparable(token: str) -> str:
    return normalize("NFC", without_ignorables(token))


def _comparable_tokens(text: str) -> list[str]:
    return [_comparable(text[start:end]) for start, end in token_spans(text)]


def _placed(string: Entity, span: Span, record: Record) -> Entity:
    """The entity at one place, spelled as the record spells it."""
    start, end = span
    if record.tokens is None:
        text = record.text or ""
        return replace(string, char_start=start, char_end=end, text=squeeze(text[start:end]))
    entity = replace(string, start=start, end=end)
    entity.text = record.entity(entity.mention).text
    return entity
