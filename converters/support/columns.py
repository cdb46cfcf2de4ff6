"""Files with a token a line and columns of tags: what CoNLL, layered IOB, GermEval and NameTag share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, takewhile, zip_longest
from statistics import median_high
from typing import NamedTuple

from nnertk.converters.support.documents import substitute, with_tokens
from nnertk.converters.support.json_items import sample
from nnertk.converters.support.mentions import validated
from nnertk.converters.support.options import Options
from nnertk.converters.support.sources import Source
from nnertk.converters.support.splits import part_in
from nnertk.data import Account, Entity, Record
from nnertk.data.validation import MAX_SENTENCE_TOKENS, check_length
from nnertk.errors import InputError

DOCUMENT_START = "-DOCSTART-"

_TAG = re.compile(r"O|[BIESLUM][-_]\S.*", re.IGNORECASE)
_STACKED = re.compile(r"\|(?=[BIESLUM]-)", re.IGNORECASE)
_CHUNKS = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}
_SAMPLE_LINES = 3000

Row = tuple[int, list[str]]
"""A line's number and fields."""


class Layout(NamedTuple):
    """What a file's first lines show of its columns."""

    width: int = 0
    first_tag: int = 0
    """Every column from here on holds tags. 0 when the file is not of this kind."""
    numbered: bool = False
    """The first column counts the tokens."""
    chunks: bool = False
    """The first of several tag columns holds phrase chunks, as in CoNLL-2003."""
    stacked: bool = False
    """Some tags are joined by `|`."""

    @property
    def layers(self) -> int:
        return self.width - self.first_tag if self.first_tag else 0


@lru_cache(maxsize=1)
def layout_of(source: Source) -> Layout:
    if "\0" in source.head or sample(source):
        return Layout()
    rows: list[list[str]] = []
    with suppress(InputError):  # A reader reports it.
        for _, block in _blocks(islice(source.lines(), _SAMPLE_LINES), source.name, Layout()):
            rows += (fields for _, fields in block)
    if not rows:
        return Layout()
    firsts = [len(fields) - len([*takewhile(_TAG.fullmatch, fields[:0:-1])]) for fields in rows]
    first = median_high(firsts)
    tagged = [fields for fields, own in zip(rows, firsts, strict=True) if own <= first < len(fields)]
    if 2 * len(tagged) < len(rows):
        return Layout()
    columns = list(zip_longest(*tagged, fillvalue="O"))
    width = len(columns)
    # Most rows decide, so that one damaged number does not make tokens of them all. A spreadsheet may add the `.0`.
    counts = [field.removesuffix(".0") for field in columns[0]]
    numbered = first > 1 and 2 * sum(map(str.isdecimal, counts)) > len(counts) and not {"1", "2"}.isdisjoint(counts)
    types = {tag[2:].upper() for tag in columns[first] if len(tag) > 2}
    chunks = width - first == 2 and bool(types) and (types <= _CHUNKS or {"NP", "VP"} <= types)
    return Layout(width, first, numbered, chunks, any(map(_STACKED.search, columns[-1])))


def _fields(line: str) -> list[str]:
    """The line's fields, split at tabs or else at spaces. Other whitespace may be part of a token."""
    line = line.rstrip(" \t")
    if "\t" not in line:
        return [field for field in line.split(" ") if field]
    return [field.strip(" ") for field in line.split("\t")] if " " in line else line.split("\t")


def _is_comment(fields: list[str], layout: Layout) -> bool:
    """Whether a `#` line before a sentence is a comment. A word may be `#`, or a hashtag."""
    if layout.numbered or (fields[0] == "#" and "=" in fields):
        return True
    return not _TAG.fullmatch(fields[-1]) and (fields[0] == "#" or len(fields) != layout.width)


def _blocks(lines: Iterable[tuple[int, str]], name: str, layout: Layout) -> Iterator[tuple[list[str], list[Row]]]:
    """Each sentence's comment and rows. A document mark comes as a comment with no rows."""
    comment: list[str] = []
    block: list[Row] = []
    for number, line in lines:
        fields = _fields(line)
        if not fields or line.isspace():
            if block:
                yield comment, block
                comment, block = [], []
        elif fields[0].upper() == DOCUMENT_START:
            if block:
                yield comment, block
            yield [DOCUMENT_START], []
            comment, block = [], []
        elif not block and line.startswith("#") and _is_comment(fields, layout):
            comment = fields
        else:
            block.append((number, fields))
            if len(block) > MAX_SENTENCE_TOKENS:
                check_length(len(block), f"{name}:{block[0][0]}")
    if block:
        yield comment, block


def read_columns(
    sources: list[Source], options: Options, account: Account, last_only: bool = False
) -> Iterator[Record]:
    """The files' sentences. A file is a document, unless it marks its own, is the only one, or is a split's part."""
    for source in sources:
        layout = layout_of(source)
        if last_only and layout.layers > 1 + layout.chunks:
            account.note_name("files with more tag columns than the last, which alone is read", source.name)
        name = str(source.relative.with_suffix(""))
        doc_id, documents = name if len(sources) > 1 and not part_in(source.relative.name) else None, 0
        for comment, block in account.until_fault(_blocks(source.lines(), source.name, layout)):
            if not block:
                documents += 1
                doc_id = f"{name}:{documents}"
                continue
            account.note("sentences with a comment, which is not kept", bool(comment) and not layout.numbered)
            for record in account.attempt(_sentence, block, layout, last_only, source.name, account):
                record.doc_id = doc_id
                if layout.numbered and comment[1:]:
                    record.extra = {"source": " ".join(comment[1:])}
                yield record


def _sentence(block: list[Row], layout: Layout, last_only: bool, name: str, account: Account) -> Iterator[Record]:
    first, token = layout.first_tag or 1, int(layout.numbered)
    # Layered files may give each sentence only the columns that it needs.
    width = max(first + 1, layout.width if last_only else len(block[0][1]))
    for number, fields in block:
        if len(fields) != width or not fields[token]:
            cause = f"the line has {len(fields)} of {width} columns" if len(fields) != width else "the token is empty"
            remedy = "Write a token and its tags on each line, with tabs between them."
            raise InputError(f"{name}:{number}", cause, remedy)
    columns = list(zip(*(fields for _, fields in block), strict=True))
    record = Record(tokens=list(columns[token]), place=f"{name}:{block[0][0]}")
    if first - 1 > token:
        record.pos = list(columns[first - 1])
    entities = []
    for column in columns[-1:] if last_only else columns[first:]:
        if column.count("O") < len(column):
            stacked = "|" in "".join(column)
            for layer in zip_longest(*map(_STACKED.split, column), fillvalue="O") if stacked else [column]:
                entities += _decode(layer, block, name)
    record.entities = entities
    yield validated(record, account)


def _decode(tags: Sequence[str], block: list[Row], name: str) -> list[Entity]:
    """The entities of IOB1, IOB2, BIOES or BILOU tags. An I that has nothing to continue starts one."""
    entities: list[Entity] = []
    open_type = None
    for index, tag in enumerate(tags):
        if tag in ("O", "o"):
            open_type = None
            continue
        if not _TAG.fullmatch(tag):
            remedy = "A tag is O, or a letter and a type, as in B-ORG."
            raise InputError(f"{name}:{block[index][0]}", f"{tag[:80]!r} is not a tag", remedy)
        letter, type_ = tag[0].upper(), tag[2:]
        if letter in "BSU" or type_.casefold() != open_type:
            entities.append(Entity(start=index, type=type_))
        entities[-1].end = index + 1
        open_type = None if letter in "ELSU" else type_.casefold()
    return entities


def encode_tags(entities: Iterable[Entity], length: int) -> list[str]:
    """IOB2, for mentions that do not overlap."""
    tags = ["O"] * length
    for start, end, type_ in (entity.mention for entity in entities):
        tags[start:end] = [f"B-{type_}"] + [f"I-{type_}"] * (end - start - 1)
    return tags


def writable(sentences: Iterable[Record], account: Account) -> Iterator[Record]:
    """The sentences, without the characters that would part columns or lines."""
    for sentence in with_tokens(sentences, account):
        yield substitute(sentence, account, types=r"[\t\r\n|]", tokens=r"[\t\r\n]|^[ \ufeff]| $|(?i:^-(?=DOCSTART-$))")
