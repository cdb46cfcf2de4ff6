"""The record: a tokenised sentence or a raw text, with its entities. docs/records.md is the contract."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from msgspec import Struct, to_builtins

from nnertk.data.values import python_value

PARTS = ("train", "dev", "test")

Span = tuple[int, int]
"""A start and an exclusive end."""


class Mention(NamedTuple):
    """What identifies an entity within its sentence: the unit of statistics, training and scoring."""

    start: int
    end: int
    type: str


class Entity(Struct, kw_only=True, omit_defaults=True):
    """A typed span of a sentence or a raw text. Indices start at 0, and ends are exclusive.

    Attributes:
        start: Its first token. None in a raw text.
        end: The token after its last. None in a raw text.
        type: Its label, such as "ORG".
        text: Its words as the source spells them, with each run of whitespace as one space.
        char_start: Its first character in the document, in code points. None in a sentence without `offsets`.
        char_end: The character after its last.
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
    score: float | None = None
    extra: dict[str, Any] = {}

    @property
    def mention(self) -> Mention:
        """The token span and type. Every entity of a valid sentence has them."""
        assert self.start is not None and self.end is not None
        return Mention(self.start, self.end, self.type)

    @property
    def char_span(self) -> Span:
        """Its character offsets, which the entities of a raw record, or of a sentence with offsets, always have."""
        assert self.char_start is not None and self.char_end is not None
        return self.char_start, self.char_end

    def as_dict(self) -> dict[str, Any]:
        """A copy of the entity as JSONL holds it: no attribute that is None, and `extra`'s keys among the rest."""
        return _with_extra(to_builtins(self, enc_hook=_builtin))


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
        """Where the first tokens stand in the sentence's own text, as far as it spells them."""
        return [] if self.text is None else list(_places(self.words, self.text))

    def as_dict(self) -> dict[str, Any]:
        """A copy of the record as JSONL holds it: no attribute that is None, and `extra`'s keys among the rest."""
        fields: dict[str, Any] = to_builtins(self, enc_hook=_builtin)
        for key in ("place", "file", "line"):
            fields.pop(key, None)
        if "offsets" in fields:
            fields["offsets"] = [list(span) for span in fields["offsets"]]
        for entity in fields.get("entities", ()):
            _with_extra(entity)
        return _with_extra(fields)

    def entity(self, mention: Mention, score: float | None = None, positions: list[Span] | None = None) -> Entity:
        """The entity for a mention of this sentence, with its text and any character offsets.

        Args:
            mention: Its span in tokens, and its type.
            score: A model's probability for it.
            positions: `self.token_positions`, which a caller with many mentions finds once.
        """
        start, end, type_ = mention
        if positions is None:
            positions = self.token_positions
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
