"""CoNLL-U, with mentions in the MISC column: `Entity=` brackets as in CorefUD and GUM, or IOB tags as in NorNE."""

import re
from collections import Counter
from collections.abc import Iterator

from nnertk.converters.columns.colours import plain_lines, without_colours
from nnertk.converters.columns.tags import PREFIXED, decode_tags, is_iob, parse_tags
from nnertk.converters.corpus.document_files import file_document_id
from nnertk.converters.formats.base import Format
from nnertk.converters.formats.conllu_brackets import BracketMatcher, ConlluRow, ConlluSentence
from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.data import Account, Entity, Record
from nnertk.data.validation import MAX_SENTENCE_TOKENS, check_length
from nnertk.errors import InputError, first_few
from nnertk.io.source import Source

_ROLES = ("tags", "entities")

_USUAL_KEYS = ("entity", "ner", "ne")
"""Keys of MISC that hold mentions whatever their values are. `name` does too, if its values are tags."""
_ROW = re.compile(r"[0-9]+(?:[-.][0-9]+)?(?:\t[^\t]*){5}\t(?:[0-9]+|_)(?:\t[^\t]*){2}\t(_|[^\t]*=[^\t]*)\s*")
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_TAG = re.compile(r"O$|[BIESLU]-.", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+?)_([0-9]+)(?:-|$)")

NumberedLine = tuple[int, str]
MiscKeys = dict[str, bool]
"""Keys of the MISC column, each with whether its values are brackets and not tags."""


def fits(source: Source) -> bool:
    """Whether most of the first rows are CoNLL-U's. A file with bare tags in its last column is not."""
    rows = [
        line
        for line in without_colours(source.head).split("\n", 500)[:500]
        if line.strip() and not line.startswith("#")
    ]
    if any(is_iob(row.rpartition("\t")[2]) for row in rows):
        return False
    valid = [row for row in rows if _ROW.fullmatch(row)]
    return len(valid) > len(rows) / 2


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    given = names_by_role(options.field, _ROLES, "conllu")
    named = {name.lower(): role == "entities" for role, names in given.items() for name in names}
    found = {source: _annotation_keys(source) for source in sources}
    present = {key for keys in found.values() for key in keys}
    for key in named:
        if key not in present:
            remedy = f"Give --field one of: {first_few(sorted(present), 8)}." if present else "Leave --field out."
            raise InputError(sources[0].name, f"no word has tags or brackets under '{key}' in MISC", remedy)
    chosen = {source: named or _choose(keys, source) for source, keys in found.items()}
    # Words outside mentions need no tag, so a file without any takes the other files' key, and counts as annotated.
    usual = next((keys for keys in chosen.values() if keys), {})
    for source, keys in chosen.items():
        yield from _file(source, keys or usual, file_document_id(source), options, account)


def _annotation_keys(source: Source) -> MiscKeys:
    """The keys that could hold mentions: the usual ones, and those with mostly tags or brackets in the whole file."""
    values: Counter[str] = Counter()
    tags: Counter[str] = Counter()
    brackets: Counter[str] = Counter()
    for _, line in Account(skip_faults=True).until_fault(plain_lines(source)):  # The second reading reports a fault.
        if "=" in line and not line.startswith("#"):
            misc = line.rstrip().rpartition("\t")[2]
            for key, value in _attributes(misc).items():
                values[key] += 1
                if _TAG.match(value):
                    tags[key] += 1
                if value.startswith("(") or value.endswith(")"):
                    brackets[key] += 1
    keys = {}
    for key, total in values.items():
        if key in _USUAL_KEYS or max(tags[key], brackets[key]) > total / 2:
            keys[key] = brackets[key] > tags[key]
    return keys


def _attributes(misc: str) -> dict[str, str]:
    """MISC's values by their keys, in lower case."""
    if misc == "_":
        return {}
    pairs = (attribute.partition("=") for attribute in misc.split("|"))
    return {key.strip().lower(): value.strip() for key, _, value in pairs if value}


def _choose(keys: MiscKeys, source: Source) -> MiscKeys:
    """The one usual key, or none. Tags under another key may be anything, such as chunks, so the user is asked."""
    tagged = {key: False for key, has_brackets in keys.items() if not has_brackets}
    usual = {key: keys[key] for key in keys if key in _USUAL_KEYS or (key == "name" and key in tagged)}
    if len(usual) == 1:
        return usual
    candidates = usual or tagged
    if candidates:
        flags = [f"--field {'entities' if has_brackets else 'tags'}={key}" for key, has_brackets in candidates.items()]
        cause = f"MISC may hold the mentions under {first_few(list(candidates), 8)}"
        raise InputError(source.name, cause, f"Choose with {' or '.join(flags[:8])}.")
    return {}


def _file(source: Source, keys: MiscKeys, doc_id: str | None, options: Options, account: Account) -> Iterator[Record]:
    bracket_keys = [key for key, has_brackets in keys.items() if has_brackets]
    tag_keys = [key for key, has_brackets in keys.items() if not has_brackets]
    brackets = BracketMatcher(bracket_keys, source.name, options, account)
    documents = 0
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


def _blocks(source: Source) -> Iterator[tuple[dict[str, str], list[NumberedLine]]]:
    """Each sentence's comments, by their keys in lower case, and its rows."""
    comments: dict[str, str] = {}
    lines: list[NumberedLine] = []
    for number, line in plain_lines(source):
        if lines and (not line.strip() or line.startswith("#")):
            yield comments, lines
            comments = {}
            lines = []
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            comments[key.strip().lower()] = value.strip()
        elif line.strip():
            lines.append((number, line))
            if len(lines) > MAX_SENTENCE_TOKENS:
                check_length(len(lines), f"{source.name}:{lines[0][0]}")
    if lines:
        yield comments, lines


def _sentence(lines: list[NumberedLine], text: str | None, tag_keys: list[str], name: str) -> Iterator[ConlluSentence]:
    words: list[str] = []
    pos = []
    rows = []
    spaced = []
    for number, line in lines:
        fields = line.rstrip().split("\t")
        id_ = _ID.fullmatch(fields[0].strip())
        if len(fields) != 10 or not fields[1] or not id_:
            cause = f"the line has {len(fields)} of 10 columns" if len(fields) != 10 else "its ID or FORM is not valid"
            raise InputError(f"{name}:{number}", cause, "Write CoNLL-U's ten columns, with tabs between them.")
        word_number, separator, last_number = id_.groups()
        start = len(words)
        misc = _attributes(fields[9])
        if separator == "-":  # A multiword token.
            rows.append(ConlluRow(number, start, int(last_number), is_range=True, misc=misc))
            continue
        if separator == ".":  # An empty node.
            rows.append(ConlluRow(number, start, start, is_range=False, misc=misc))
            continue
        if int(word_number) != start + 1:
            cause = f"the word has the ID {word_number}, where {start + 1} should come"
            raise InputError(f"{name}:{number}", cause, "Number the words from 1, with a blank line after a sentence.")
        rows.append(ConlluRow(number, start, start + 1, is_range=False, misc=misc))
        words.append(fields[1])
        pos.append(fields[3] or "_")
        spaced.append(fields[1] if misc.get("spaceafter") == "No" else f"{fields[1]} ")
    record = Record(tokens=words, text=text or "".join(spaced).rstrip(), place=f"{name}:{lines[0][0]}")
    if any(tag != "_" for tag in pos):
        record.pos = pos
    record.entities = [entity for key in tag_keys for entity in _tagged(rows, key, name)]
    yield ConlluSentence(record, rows)


def _tagged(rows: list[ConlluRow], key: str, name: str) -> list[Entity]:
    """The entities that the tags under one key of MISC spell."""
    words = [row for row in rows if not row.is_range and row.start < row.end]
    cells = [row.misc.get(key, "_") for row in words]
    marked = [cell for cell in cells if cell not in ("_", "O")]
    if marked and not any(_TAG.match(cell) or _NUMBERED.sub("", cell) for cell in marked):
        return _numbered(cells)
    for row in rows:
        if row.is_range:
            _spread_tag(row, row.misc.get(key, ""), cells)
    tags = []
    for row, cell in zip(words, cells, strict=True):
        if cell == "_":
            continue
        for tag in parse_tags(row.start, cell, PREFIXED):
            if tag is None:
                remedy = "A tag is O, or a letter and a type, as in B-ORG."
                raise InputError(f"{name}:{row.line}", f"{cell[:80]!r} is not a tag", remedy)
            tags.append(tag)
    return decode_tags(tags)


def _spread_tag(multiword: ConlluRow, tag: str, cells: list[str]) -> None:
    """Copy a multiword token's tag, as Stanza writes it, into the cells of its words if those have none."""
    if len(tag) <= 2 or set(cells[multiword.start : multiword.end]) != {"_"}:
        return
    for index in range(multiword.start, min(multiword.end, len(cells))):
        begins = index == multiword.start and tag[0] in "BSU"
        cells[index] = ("B" if begins else "I") + tag[1:]


def _numbered(cells: list[str]) -> list[Entity]:
    """NameTag's entities. A word has the type and number of each one over it, as in `ORG_1-LOC_2`."""
    entities: dict[tuple[str, str], Entity] = {}
    for index, cell in enumerate(cells):
        for type_, number in _NUMBERED.findall(cell):
            entity = entities.setdefault((type_, number), Entity(start=index, type=type_))
            entity.end = index + 1
    return list(entities.values())


FORMAT = Format(name="conllu", fits=fits, read=read, options=("field",), roles=_ROLES)
