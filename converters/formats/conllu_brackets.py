"""CoNLL-U's `Entity=` brackets, as CorefUD and GUM write them: `(e1-person` opens a mention and `e1)` closes it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nnertk.converters.options import Options
from nnertk.converters.standoff.mentions import token_entities, validated
from nnertk.data import Account, Entity, Record, Span
from nnertk.data.raw import split_tokens
from nnertk.data.validation import MAX_SENTENCE_TOKENS
from nnertk.errors import InputError

_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_PART = re.compile(r"(.*)\[([0-9]+)/([0-9]+)\]")


class ConlluRow(NamedTuple):
    """A word, an empty node (`5.1`) or a multiword token (`3-4`), with the words that it covers."""

    line: int
    start: int
    end: int
    is_range: bool
    misc: dict[str, str]


class ConlluSentence(NamedTuple):
    record: Record
    rows: list[ConlluRow]


class OpeningBracket(NamedTuple):
    start: int
    type: str
    place: str


@dataclass
class BracketMatcher:
    """Matches a file's brackets. Sentences wait here while a mention is open, since it may end in a later one.

    Args:
        keys: The keys of the MISC column that hold brackets.
        name: The file's name, for messages.
        options: The conversion's options.
        account: Where mentions and faults are counted.
        fields: The names of a bracket's fields, from the comment `# global.Entity`.
    """

    keys: list[str]
    name: str
    options: Options
    account: Account
    fields: list[str] = field(default_factory=list)
    _waiting: list[Record] = field(default_factory=list)
    _length: int = 0
    """The number of words in the waiting sentences."""
    _open: dict[tuple[str, str], list[OpeningBracket]] = field(default_factory=dict)
    """A stack for each key and id. An id is a coreference chain's, so a mention may lie inside another that has it."""
    _parts: dict[tuple[str, str, str], list[tuple[OpeningBracket, Span]]] = field(default_factory=dict)
    """The parts so far of each discontinuous mention, by its key, its id and its number of parts."""
    _closed: list[tuple[OpeningBracket, list[Span]]] = field(default_factory=list)

    def add(self, sentence: ConlluSentence) -> Iterator[Record]:
        """Take a sentence, and give those that are now complete."""
        for row in sentence.rows:
            for key in self.keys:
                if key in row.misc and not row.is_range:
                    self._read_brackets(key, row)
        self._waiting.append(sentence.record)
        self._length += len(sentence.record.words)
        if not (self._open or self._parts) or self._length > MAX_SENTENCE_TOKENS:
            yield from self.finish()

    def finish(self) -> Iterator[Record]:
        """The waiting sentences, joined where a mention crosses an end. A mention that is still open is a fault."""
        for stack in self._open.values():
            for opened in stack:
                self._reject(opened, "the mention that starts here is never closed")
        for parts in self._parts.values():
            opened, _ = parts[0]
            self._reject(opened, "the mention that starts here lacks one of its parts")
        sentences = self._waiting
        closed = self._closed
        self._waiting = []
        self._length = 0
        self._open = {}
        self._parts = {}
        self._closed = []
        if not sentences:
            return
        whole, starts = _joined(sentences)
        entities = whole.entities or []
        for opened, spans in closed:
            entity = Entity(type=opened.type)
            runs = [(start, end) for start, end in spans if start < end]
            if runs and opened.type:
                entities += token_entities(runs, entity, whole, self.options, self.account)
            else:
                entity.text = " ".join(word for start, end in runs for word in whole.words[start:end])
                self.account.read_and_drop([entity], "no type" if runs else "empty nodes only", opened.place)
        whole.entities = entities
        whole = validated(whole, self.account)
        if starts:
            yield from split_tokens(whole, starts, self.account)
        else:
            yield whole

    def _read_brackets(self, key: str, row: ConlluRow) -> None:
        place = f"{self.name}:{row.line}"
        if _BRACKET.sub("", row.misc[key]) not in ("", "_"):
            self._reject(OpeningBracket(0, "", place), f"{row.misc[key][:80]!r} is not a run of brackets")
            return
        for opening, closes_at_once, closing in _BRACKET.findall(row.misc[key]):
            id_, type_ = self._id_and_type(opening or closing)
            if opening:
                self._open.setdefault((key, id_), []).append(OpeningBracket(self._length + row.start, type_, place))
            elif "-" not in closing:
                id_ = closing
            if closes_at_once or closing:
                self._close(key, id_, self._length + row.end, place)

    def _id_and_type(self, bracket: str) -> tuple[str, str]:
        """With no header, the first field is the id if it has a digit. With no id, the type stands for it."""
        values = bracket.split("-")
        if self.fields:
            fields = self.fields
        elif re.search("[0-9]", values[0]):
            fields = ["eid", "etype"]
        else:
            fields = ["etype", "eid"]
        named = dict(zip(fields, values, strict=False))
        type_ = named.get("etype", named.get("entity", ""))
        return named.get("eid", named.get("grp", type_)), type_

    def _close(self, key: str, id_: str, end: int, place: str) -> None:
        stack = self._open.get((key, id_))
        if not stack:
            self._reject(OpeningBracket(0, "", place), f"the bracket {id_[:80]!r} closes, but is not open")
            return
        opened = stack.pop()
        if not stack:
            del self._open[key, id_]
        part = _PART.fullmatch(id_)  # As in e1[2/3], the second part of three.
        if part is None:
            self._closed.append((opened, [(opened.start, end)]))
            return
        mention_id, _, total = part.groups()
        parts = self._parts.setdefault((key, mention_id, total), [])
        parts.append((opened, (opened.start, end)))
        if str(len(parts)) == total:
            del self._parts[key, mention_id, total]
            first_opened, _ = parts[0]
            self._closed.append((first_opened, [span for _, span in parts]))

    def _reject(self, opened: OpeningBracket, cause: str) -> None:
        self.account.read += 1
        error = InputError(opened.place, cause, "Write (e1-person on a mention's first word, and e1) on its last.")
        self.account.reject(Entity(type=opened.type), "unmatched bracket", error)


def _joined(sentences: Iterable[Record]) -> tuple[Record, list[int]]:
    """The sentences as one, and the token at which each but the first starts."""
    whole, *others = sentences
    starts = []
    texts = [whole.text or ""]
    for sentence in others:
        start = len(whole.words)
        starts.append(start)
        whole.words.extend(sentence.words)
        if whole.pos:
            whole.pos += sentence.pos or ["_"] * len(sentence.words)
        texts.append(sentence.text or "")
        for entity in sentence.entities or ():
            entity.start = start + entity.mention.start
            entity.end = start + entity.mention.end
    whole.text = " ".join(texts)
    whole.entities = [entity for sentence in (whole, *others) for entity in sentence.entities or ()]
    return whole, starts
