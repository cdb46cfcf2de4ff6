"""CoNLL-U, with mentions in the MISC column: `Entity=` brackets as in CorefUD and GUM, or IOB tags as in NorNE."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nnertk.converters.columns.tags import PREFIXED, decode_tags, is_iob, parse_tags
from nnertk.converters.corpus.splits import part_in
from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.converters.standoff.mentions import token_entities, validated
from nnertk.data import Account, Entity, Record, Span
from nnertk.data.raw import split_tokens
from nnertk.data.validation import MAX_SENTENCE_TOKENS, check_length
from nnertk.errors import InputError, first_few
from nnertk.io.source import Source

OPTIONS, ROLES = ("field",), ("tags", "entities")

_KEYS = ("entity", "ner", "ne")
"""They hold mentions whatever their values. `name` does if its values are tags."""
_ROW = re.compile(r"[0-9]+(?:[-.][0-9]+)?(?:\t[^\t]*){5}\t(?:[0-9]+|_)(?:\t[^\t]*){2}\t(_|[^\t]*=[^\t]*)\s*")
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_TAG = re.compile(r"O$|[BIESLU]-.", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+?)_([0-9]+)(?:-|$)")
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_PART = re.compile(r"(.*)\[([0-9]+)/([0-9]+)\]")

Line = tuple[int, str]


class Row(NamedTuple):
    """A word, an empty node (`5.1`) or a multiword token (`3-4`), with the words that it covers."""

    line: int
    start: int
    end: int
    is_range: bool
    misc: dict[str, str]


class Sentence(NamedTuple):
    record: Record
    rows: list[Row]


def fits(source: Source) -> bool:
    """Most of the first rows decide. Bare tags in the last column are the column readers'."""
    rows = [line for line in source.head.split("\n", 500)[:500] if line.strip() and not line.startswith("#")]
    if any(is_iob(row.rpartition("\t")[2]) for row in rows):
        return False
    return 2 * sum(_ROW.fullmatch(row) is not None for row in rows) > len(rows)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    given = names_by_role(options.field, ROLES, "conllu")
    named = {name.lower(): role == "entities" for role, names in given.items() for name in names}
    found = {source: _annotation_keys(source) for source in sources}
    if missing := [key for key in named if not any(key in keys for keys in found.values())]:
        present = first_few(sorted({key for keys in found.values() for key in keys}), 8)
        remedy = f"Give --field one of: {present}." if present else "Leave --field out."
        raise InputError(sources[0].name, f"no word has tags or brackets under '{missing[0]}' in MISC", remedy)
    chosen = {source: named or _choose(keys, source) for source, keys in found.items()}
    # A word outside may have no tag, so a file without any takes the other files' key, and counts as annotated.
    usual = next(filter(None, chosen.values()), {})
    for source, keys in chosen.items():
        is_document = len(sources) > 1 and not part_in(source.relative.name)
        doc_id = str(source.relative.with_suffix("")) if is_document else None
        yield from _file(source, keys or usual, doc_id, options, account)


def _annotation_keys(source: Source) -> dict[str, bool]:
    """The keys of MISC that could hold mentions, each with whether it has brackets. The whole file is read."""
    values: Counter[str] = Counter()
    tags, brackets = values.copy(), values.copy()
    for _, line in Account(skip_faults=True).until_fault(source.lines()):  # The second reading reports a fault.
        if "=" in line and not line.startswith("#"):
            for key, value in _attributes(line.rstrip().rpartition("\t")[2]).items():
                values[key] += 1
                tags[key] += bool(_TAG.match(value))
                brackets[key] += value.startswith("(") or value.endswith(")")
    return {
        key: brackets[key] > tags[key]
        for key, total in values.items()
        if key in _KEYS or 2 * max(tags[key], brackets[key]) > total
    }


def _attributes(misc: str) -> dict[str, str]:
    """MISC's values by their keys, in lower case."""
    if misc == "_":
        return {}
    pairs = (attribute.partition("=") for attribute in misc.split("|"))
    return {key.strip().lower(): value.strip() for key, _, value in pairs if value}


def _choose(keys: dict[str, bool], source: Source) -> dict[str, bool]:
    """The one usual key, or none. Tags under another key may be anything, such as chunks, so the user is asked."""
    tagged = {key: False for key, has_brackets in keys.items() if not has_brackets}
    usual = {key: has_brackets for key, has_brackets in keys.items() if key in _KEYS or key in tagged.keys() & {"name"}}
    if len(usual) == 1:
        return usual
    if candidates := usual or tagged:
        flags = [f"--field {'entities' if has_brackets else 'tags'}={key}" for key, has_brackets in candidates.items()]
        cause = f"MISC may hold the mentions under {first_few([*candidates], 8)}"
        raise InputError(source.name, cause, f"Choose with {' or '.join(flags[:8])}.")
    return {}


def _file(
    source: Source, keys: dict[str, bool], doc_id: str | None, options: Options, account: Account
) -> Iterator[Record]:
    brackets = Brackets([key for key, has_brackets in keys.items() if has_brackets], source.name, options, account)
    tag_keys, documents = [key for key, has_brackets in keys.items() if not has_brackets], 0
    for comments, lines in account.until_fault(_blocks(source)):
        if "newdoc" in comments or "newdoc id" in comments or "newdoc_id" in comments:
            yield from brackets.finish()
            documents += 1
            name = comments.get("newdoc id") or comments.get("newdoc_id")
            doc_id = name or f"{source.relative.with_suffix('')}:{documents}"
        if "global.entity" in comments:
            brackets.fields = comments["global.entity"].lower().split("-")
        for sentence in account.attempt(_sentence, lines, comments.get("text"), tag_keys, source.name):
            sentence.record.doc_id = doc_id
            if keys:
                yield from brackets.add(sentence)
            else:
                sentence.record.entities = None
                yield sentence.record
    yield from brackets.finish()


def _blocks(source: Source) -> Iterator[tuple[dict[str, str], list[Line]]]:
    """Each sentence's comments, by their keys in lower case, and its rows."""
    comments: dict[str, str] = {}
    lines: list[Line] = []
    for number, line in source.lines():
        if lines and (not line.strip() or line.startswith("#")):
            yield comments, lines
            comments, lines = {}, []
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            comments[key.strip().lower()] = value.strip()
        elif line.strip():
            lines.append((number, line))
            if len(lines) > MAX_SENTENCE_TOKENS:
                check_length(len(lines), f"{source.name}:{lines[0][0]}")
    if lines:
        yield comments, lines


def _sentence(lines: list[Line], text: str | None, tag_keys: list[str], name: str) -> Iterator[Sentence]:
    words: list[str] = []
    pos, rows, spaced = [], [], []
    for number, line in lines:
        fields = line.rstrip().split("\t")
        if len(fields) != 10 or not fields[1] or not (id_ := _ID.fullmatch(fields[0].strip())):
            cause = f"the line has {len(fields)} of 10 columns" if len(fields) != 10 else "its ID or FORM is not valid"
            raise InputError(f"{name}:{number}", cause, "Write CoNLL-U's ten columns, with tabs between them.")
        start, misc = len(words), _attributes(fields[9])
        if id_[2]:
            rows.append(Row(number, start, int(id_[3]) if id_[2] == "-" else start, id_[2] == "-", misc))
            continue
        if int(id_[1]) != start + 1:
            cause = f"the word has the ID {id_[1]}, where {start + 1} should come"
            raise InputError(f"{name}:{number}", cause, "Number the words from 1, with a blank line after a sentence.")
        rows.append(Row(number, start, start + 1, False, misc))
        words.append(fields[1])
        pos.append(fields[3] or "_")
        spaced.append(fields[1] if misc.get("spaceafter") == "No" else f"{fields[1]} ")
    record = Record(tokens=words, text=text or "".join(spaced).rstrip(), place=f"{name}:{lines[0][0]}")
    record.pos = pos if set(pos) - {"_"} else None
    record.entities = [entity for key in tag_keys for entity in _tagged(rows, key, name)]
    yield Sentence(record, rows)


def _tagged(rows: list[Row], key: str, name: str) -> list[Entity]:
    """The entities of one key's tags. Words that have no tags take their multiword token's, as Stanza writes them."""
    words = [row for row in rows if not row.is_range and row.start < row.end]
    cells = [row.misc.get(key, "_") for row in words]
    marked = [cell for cell in cells if cell not in ("_", "O")]
    if marked and not any(_TAG.match(cell) or _NUMBERED.sub("", cell) for cell in marked):
        return _numbered(cells)
    for row in rows:
        if row.is_range and len(cell := row.misc.get(key, "")) > 2 and set(cells[row.start : row.end]) == {"_"}:
            for index in range(row.start, min(row.end, len(words))):
                cells[index] = ("B" if index == row.start and cell[0] in "BSU" else "I") + cell[1:]
    tags = []
    for row, cell in zip(words, cells, strict=True):
        for tag in () if cell == "_" else parse_tags(row.start, cell, PREFIXED):
            if tag is None:
                remedy = "A tag is O, or a letter and a type, as in B-ORG."
                raise InputError(f"{name}:{row.line}", f"{cell[:80]!r} is not a tag", remedy)
            tags.append(tag)
    return decode_tags(tags)


def _numbered(cells: list[str]) -> list[Entity]:
    """NameTag's entities. A word has the type and number of each one over it, as in `ORG_1-LOC_2`."""
    entities: dict[tuple[str, str], Entity] = {}
    for index, cell in enumerate(cells):
        for type_, number in _NUMBERED.findall(cell):
            entities.setdefault((type_, number), Entity(start=index, type=type_)).end = index + 1
    return [*entities.values()]


class Opened(NamedTuple):
    start: int
    type: str
    place: str


@dataclass
class Brackets:
    """Matches a file's brackets. Sentences wait here while a mention is open, since it may end in a later one."""

    keys: list[str]
    name: str
    options: Options
    account: Account
    fields: list[str] = field(default_factory=list)
    """From `# global.Entity`."""
    _waiting: list[Record] = field(default_factory=list)
    _length: int = 0
    _open: dict[tuple[str, str], list[Opened]] = field(default_factory=dict)
    """A stack for each key and id. An id is a coreference chain's, so a mention may lie inside another that has it."""
    _parts: dict[tuple[str, str, str], list[tuple[Opened, Span]]] = field(default_factory=dict)
    """The parts so far of each mention with gaps."""
    _closed: list[tuple[Opened, list[Span]]] = field(default_factory=list)

    def add(self, sentence: Sentence) -> Iterator[Record]:
        """Take a sentence, and give those that are now complete."""
        for row in sentence.rows:
            for key in self.keys:
                if key in row.misc and not row.is_range:
                    self._row(key, row)
        self._waiting.append(sentence.record)
        self._length += len(sentence.record.words)
        if not (self._open or self._parts) or self._length > MAX_SENTENCE_TOKENS:
            yield from self.finish()

    def finish(self) -> Iterator[Record]:
        """The waiting sentences, joined where a mention crosses an end. A mention that is still open is a fault."""
        for stack in self._open.values():
            for opened in stack:
                self._reject(opened, "the mention that starts here is never closed")
        for (opened, _), *_ in self._parts.values():
            self._reject(opened, "the mention that starts here lacks one of its parts")
        sentences, closed = self._waiting, self._closed
        self._waiting, self._length, self._open, self._parts, self._closed = [], 0, {}, {}, []
        if not sentences:
            return
        whole, starts = _joined(sentences)
        entities = whole.entities or []
        for (_, type_, place), spans in closed:
            entity, runs = Entity(type=type_), [(start, end) for start, end in spans if start < end]
            if runs and type_:
                entities += token_entities(runs, entity, whole, self.options, self.account)
            else:
                entity.text = " ".join(word for start, end in runs for word in whole.words[start:end])
                self.account.read_and_drop([entity], "no type" if runs else "empty nodes only", place)
        whole.entities = entities
        whole = validated(whole, self.account)
        yield from split_tokens(whole, starts, self.account) if starts else [whole]

    def _row(self, key: str, row: Row) -> None:
        place = f"{self.name}:{row.line}"
        if _BRACKET.sub("", row.misc[key]) not in ("", "_"):
            self._reject(Opened(0, "", place), f"{row.misc[key][:80]!r} is not a run of brackets")
            return
        for opening, closes, closing in _BRACKET.findall(row.misc[key]):
            id_, type_ = self._id_and_type(opening or closing)
            if opening:
                self._open.setdefault((key, id_), []).append(Opened(self._length + row.start, type_, place))
            elif "-" not in closing:
                id_ = closing
            if closes or closing:
                self._close(key, id_, self._length + row.end, place)

    def _id_and_type(self, bracket: str) -> tuple[str, str]:
        """With no header, the first field is the id if it has a digit. With no id, the type stands for it."""
        values = bracket.split("-")
        fields = self.fields or (["eid", "etype"] if re.search("[0-9]", values[0]) else ["etype", "eid"])
        named = dict(zip(fields, values, strict=False))
        type_ = named.get("etype", named.get("entity", ""))
        return named.get("eid", named.get("grp", type_)), type_

    def _close(self, key: str, id_: str, end: int, place: str) -> None:
        if not (stack := self._open.get((key, id_))):
            self._reject(Opened(0, "", place), f"the bracket {id_[:80]!r} closes, but is not open")
            return
        opened = stack.pop()
        if not stack:
            del self._open[key, id_]
        if not (part := _PART.fullmatch(id_)):
            self._closed.append((opened, [(opened.start, end)]))
            return
        parts = self._parts.setdefault((key, part[1], part[3]), [])
        parts.append((opened, (opened.start, end)))
        if str(len(parts)) == part[3]:
            self._closed.append((parts[0][0], [span for _, span in self._parts.pop((key, part[1], part[3]))]))

    def _reject(self, opened: Opened, cause: str) -> None:
        self.account.read += 1
        error = InputError(opened.place, cause, "Write (e1-person on a mention's first word, and e1) on its last.")
        self.account.reject(Entity(type=opened.type), "unmatched bracket", error)


def _joined(sentences: Iterable[Record]) -> tuple[Record, list[int]]:
    """The sentences as one, and the token at which each but the first starts."""
    whole, *others = sentences
    starts, texts = [], [whole.text or ""]
    for sentence in others:
        starts.append(start := len(whole.words))
        whole.words.extend(sentence.words)
        if whole.pos:
            whole.pos += sentence.pos or ["_"] * len(sentence.words)
        texts.append(sentence.text or "")
        for entity in sentence.entities or ():
            entity.start, entity.end = start + entity.mention.start, start + entity.mention.end
    whole.text = " ".join(texts)
    whole.entities = [entity for sentence in (whole, *others) for entity in sentence.entities or ()]
    return whole, starts
