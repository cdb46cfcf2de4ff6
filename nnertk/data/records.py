"""The record: a tokenised sentence or a raw text, with its entities. docs/records.md is the contract."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from nnertk.data.values import python_value

PARTS = ("train", "dev", "test")

Span = tuple[int, int]
"""A start and an exclusive end."""

Fragments = tuple[Span, ...]
"""All that a mention covers, whatever its type: spans in order, which never touch. With no gap there is one."""

FRAGMENT_KEYS = ("fragments", "char_fragments")


class Mention(NamedTuple):
    """What identifies an entity within its sentence: the unit of statistics, training and scoring."""

    start: int
    end: int
    type: str
    gaps: tuple[Span, ...] = ()
    """The runs between `start` and `end` that it leaves out, in order."""

    @classmethod
    def of_fragments(cls, fragments: Iterable[Span], type: str) -> "Mention":
        """The mention of one or more spans, in any order. Those that touch are merged, and empty ones add nothing."""
        ordered = sorted(fragments)
        filled = [(start, end) for start, end in ordered if start < end] or ordered[:1]
        first, last = filled[0]
        gaps = []
        for start, end in filled[1:]:
            if start > last:
                gaps.append((last, start))
            last = max(last, end)
        return cls(first, last, type, tuple(gaps))

    @property
    def fragments(self) -> Fragments:
        if not self.gaps:
            return ((self.start, self.end),)
        starts = [self.start, *(end for _, end in self.gaps)]
        ends = [*(start for start, _ in self.gaps), self.end]
        return tuple(zip(starts, ends, strict=True))

    @property
    def length(self) -> int:
        """How much it covers, without its gaps."""
        if not self.gaps:
            return self.end - self.start
        return sum(end - start for start, end in self.fragments)

    def words_in(self, words: Sequence[str]) -> list[str]:
        """Those of a sentence's words that it covers."""
        return [word for start, end in self.fragments for word in words[start:end]]

    def text_in(self, text: str) -> str:
        """For a mention that counts characters: its fragments' text, joined by a space."""
        if not self.gaps:
            return squeeze(text[self.start : self.end])
        return squeeze(" ".join(text[start:end] for start, end in self.fragments))

    def shifted(self, distance: int) -> "Mention":
        gaps = self.gaps and tuple((start + distance, end + distance) for start, end in self.gaps)
        return Mention(self.start + distance, self.end + distance, self.type, gaps)

    def moved(self, move: Callable[[int, int], Span]) -> "Mention":
        """With each fragment where `move` puts its start and end."""
        if not self.gaps:
            return Mention(*move(self.start, self.end), self.type)
        return Mention.of_fragments([move(start, end) for start, end in self.fragments], self.type)

    def in_characters(self, offsets: Sequence[Span]) -> "Mention":
        """A mention that counts tokens, as one that counts characters. `offsets` has each token's."""
        if not self.gaps:
            return Mention(offsets[self.start][0], offsets[self.end - 1][1], self.type)
        return self.moved(lambda start, end: (offsets[start][0], offsets[end - 1][1]))

    def shared_length(self, other: "Mention") -> int:
        """How much both cover."""
        return sum(
            max(0, min(end, other_end) - max(start, other_start))
            for start, end in self.fragments
            for other_start, other_end in other.fragments
        )

    def overlaps(self, other: "Mention") -> bool:
        """Whether they share a token. One that lies in the other's gap does not."""
        if self.end <= other.start or other.end <= self.start:
            return False
        return not (self.gaps or other.gaps) or self.shared_length(other) > 0


class Entity(Struct, kw_only=True, omit_defaults=True):
    """A typed span of a sentence or a raw text. Indices start at 0, and ends are exclusive.

    If it has gaps, its starts and ends are its outer bounds, and its fragments say what it covers.

    Attributes:
        start: Its first token. None in a raw text.
        end: The token after its last. None in a raw text.
        type: Its label, such as "ORG".
        text: Its words as the source spells them, with each run of whitespace, and each gap, as one space.
        char_start: Its first character in the document, in code points. None in a sentence without `offsets`.
        char_end: The character after its last.
        fragments: If it has gaps, the start and end of each run of its tokens, in order. Otherwise None.
        char_fragments: The same in characters.
        score: A model's probability for it. None for a label.
        extra: Any other keys that it has in JSONL.

    Example:
        >>> Entity(start=2, end=3, type="GPE").as_dict()
        {'start': 2, 'end': 3, 'type': 'GPE'}
    """

    start: int | None = None
    end: int | None = None
    type: str
    text: str | None = None
    char_start: int | None = None
    char_end: int | None = None
    fragments: list[Span] | None = None
    char_fragments: list[Span] | None = None
    score: float | None = None
    extra: dict[str, Any] = {}

    @property
    def mention(self) -> Mention:
        """The token span, type and gaps. Every entity of a valid sentence has them."""
        if self.fragments:
            return Mention.of_fragments(self.fragments, self.type)
        assert self.start is not None and self.end is not None
        return Mention(self.start, self.end, self.type)

    @property
    def char_mention(self) -> Mention:
        """The same in characters."""
        if self.char_fragments:
            return Mention.of_fragments(self.char_fragments, self.type)
        return Mention(*self.char_span, self.type)

    @property
    def has_gaps(self) -> bool:
        """Whether it is discontinuous."""
        return bool(self.fragments or self.char_fragments)

    @property
    def char_span(self) -> Span:
        """Its outer bounds in characters. The entities of a raw record, or of a sentence with offsets, have them."""
        assert self.char_start is not None and self.char_end is not None
        return self.char_start, self.char_end

    def as_dict(self) -> dict[str, Any]:
        """A copy of the entity as JSONL holds it: no attribute that is None, and `extra`'s keys among the rest."""
        return _entity_fields(to_builtins(self, enc_hook=_builtin))


def at_tokens(entity: Entity, mention: Mention) -> Entity:
    """A copy of the entity, with the mention's bounds and fragments as its tokens."""
    return replace(entity, start=mention.start, end=mention.end, fragments=_listed_fragments(mention))


def at_characters(entity: Entity, mention: Mention) -> Entity:
    """A copy of the entity, with the mention's bounds and fragments as its characters."""
    return replace(entity, char_start=mention.start, char_end=mention.end, char_fragments=_listed_fragments(mention))


def raw_entity(text: str, mention: Mention, score: float | None = None) -> Entity:
    """The entity for a mention that counts the characters of a raw text."""
    return Entity(
        type=mention.type,
        text=mention.text_in(text),
        char_start=mention.start,
        char_end=mention.end,
        char_fragments=_listed_fragments(mention),
        score=score,
    )


def _listed_fragments(mention: Mention) -> list[Span] | None:
    return list(mention.fragments) if mention.gaps else None


class Record(Struct, kw_only=True, omit_defaults=True):
    """One line of JSONL: a tokenised sentence if it has `tokens`, and otherwise a raw text.

    Attributes:
        doc_id: Its document. Consecutive sentences of one file that share it are one document.
        text: The sentence as a reader sees it, or the whole of a raw text.
        tokens: The sentence's tokens. None for a raw text.
        pos: A POS tag for each token.
        offsets: Each token's start and end in the source document, in code points.
        entities: Its entities, which may nest and cross. `[]` means none, and None that it is not annotated.
        extra: The keys that nnertk does not know. They pass through tagging unchanged.
        place: Where it came from, for messages. It is not written, and nor are `file` and `line`.
        file: The file that it was read from.
        line: Its line in that file, from 1.

    Example:
        >>> record = Record(tokens=["Velmora", "fell"], entities=[Entity(start=0, end=1, type="GPE")])
        >>> record.as_dict()
        {'tokens': ['Velmora', 'fell'], 'entities': [{'start': 0, 'end': 1, 'type': 'GPE'}]}
    """

    doc_id: str | int | None = None
    text: str | None = None
    tokens: list[str] | None = None
    pos: list[str] | None = None
    offsets: list[Span] | None = None
    entities: list[Entity] | None = None
    extra: dict[str, Any] = {}
    place: str = ""
    file: str = ""
    line: int = 0

    @property
    def words(self) -> list[str]:
        """The tokens of a record that is known to be a sentence."""
        assert self.tokens is not None
        return self.tokens

    @property
    def document_name(self) -> str:
        """`doc_id`, else `id`, else the line number."""
        name = self.extra.get("id") if self.doc_id is None else self.doc_id
        return str(self.line if name is None else name)

    @property
    def document(self) -> tuple[str, str | int] | None:
        """What consecutive sentences of one document share: their file and `doc_id`. None if it stands alone."""
        return None if self.doc_id is None or self.tokens is None else (self.file, self.doc_id)

    @property
    def mentions(self) -> list[Mention]:
        """A sentence's entities as they stand, duplicates included."""
        return [entity.mention for entity in self.entities or ()]

    @property
    def token_positions(self) -> list[Span]:
        """Where the first tokens stand in the sentence's own text, as far as it spells them.

        It is empty if the text says no more than the tokens and offsets do, as is usual after `convert`.
        """
        text = self.text
        if text is None:
            return []
        offsets = self.offsets
        if offsets and offsets[-1][1] - offsets[0][0] == len(text) and text.replace(" ", "") == "".join(self.words):
            return []
        return list(_places(self.words, text))

    def as_dict(self) -> dict[str, Any]:
        """A copy of the record as JSONL holds it: no attribute that is None, and `extra`'s keys among the rest."""
        fields: dict[str, Any] = to_builtins(self, enc_hook=_builtin)
        for key in ("place", "file", "line"):
            fields.pop(key, None)
        if "offsets" in fields:
            fields["offsets"] = [list(span) for span in fields["offsets"]]
        for entity in fields.get("entities", ()):
            _entity_fields(entity)
        return _with_extra(fields)

    def entity(self, mention: Mention, score: float | None = None, positions: list[Span] | None = None) -> Entity:
        """The entity for a mention of this sentence, with its text and any character offsets.

        Args:
            mention: Its span in tokens, its type and any gaps.
            score: A model's probability for it.
            positions: `self.token_positions`, which a caller with many mentions finds once.
        """
        start, end, type_, gaps = mention
        if positions is None:
            positions = self.token_positions
        if gaps:
            text = " ".join(self._text_of(first, last, positions) for first, last in mention.fragments)
            entity = at_tokens(Entity(type=type_, text=text, score=score), mention)
            return at_characters(entity, mention.in_characters(self.offsets)) if self.offsets else entity
        text = self._text_of(start, end, positions)
        entity = Entity(start=start, end=end, type=type_, text=text, score=score)
        if self.offsets:
            entity.char_start = self.offsets[start][0]
            entity.char_end = self.offsets[end - 1][1]
        return entity

    def _text_of(self, start: int, end: int, positions: list[Span]) -> str:
        words = self.words
        if end - start == 1:
            return squeeze(words[start])
        if self.text and end <= len(positions):
            return squeeze(self.text[positions[start][0] : positions[end - 1][1]])
        offsets = self.offsets
        if offsets:
            text = words[start]
            for index in range(start + 1, end):
                if offsets[index][0] > offsets[index - 1][1]:
                    text += " "
                text += words[index]
            return squeeze(text)
        return squeeze(" ".join(words[start:end]))


def _entity_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """An entity's fields as JSONL holds them. A key of the user's that its fragments need gets `source_` in front."""
    if "fragments" in fields or "char_fragments" in fields:
        extra = fields.get("extra", {})
        for key in filter(fields.__contains__, FRAGMENT_KEYS):
            fields[key] = [list(span) for span in fields[key]]
            users_value = extra.pop(key, None)
            if users_value is not None:
                extra[f"source_{key}"] = users_value
    if "extra" in fields:
        fields.update(fields.pop("extra"))
    return fields


def _with_extra(fields: dict[str, Any]) -> dict[str, Any]:
    fields.update(fields.pop("extra", ()))
    return fields


def _builtin(value: Any) -> Any:
    """For a value that msgspec does not know."""
    plain = python_value(value)
    if plain is value:
        raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")
    return plain


def squeeze(text: str) -> str:
    """Runs of whitespace as one space."""
    return " ".join(text.split())


def trim(text: str, start: int, end: int) -> Span:
    """The span without the whitespace at its edges."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def locate(tokens: Sequence[str], text: str) -> list[Span] | None:
    """Where each token stands in the text, or None when the text does not spell them in order."""
    spans = list(_places(tokens, text))
    return spans if len(spans) == len(tokens) else None


def _places(tokens: Iterable[str], text: str) -> Iterator[Span]:
    end = 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or (start > end and any(map(str.isalnum, text[end:start]))):
            return
        end = start + len(token)
        yield start, end


def gaps_of(sentence: Record) -> list[str]:
    """What stands before each token but the first: as in the sentence's text, else by its offsets, else a space."""
    if sentence.text is not None:
        spans = locate(sentence.words, sentence.text)
        if spans:
            return [sentence.text[end:start] for (_, end), (start, _) in pairwise(spans)]
    if sentence.offsets:
        return [" " if end < start else "" for (_, end), (start, _) in pairwise(sentence.offsets)]
    return [" "] * (len(sentence.words) - 1)


def documents(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Runs of sentences that share a `doc_id`. Any other record is a document of its own."""

    def key(record: Record) -> object:
        return object() if record.doc_id is None or record.tokens is None else record.doc_id

    return (list(group) for _, group in groupby(records, key))
