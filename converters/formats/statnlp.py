"""statnlp: a line of tokens, a line of POS tags or none, a line of mentions that may be empty, and a blank line."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.json.items import looks_like_json
from nnertk.converters.options import Options
from nnertk.converters.standoff.documents import LOST_TAGS, substitute, with_tokens
from nnertk.converters.standoff.mentions import Standoff, locate_all, token_entities, validated
from nnertk.data import Account, Entity, Record, Span
from nnertk.data.raw import to_sentence
from nnertk.data.tokens import token_spans
from nnertk.errors import InputError
from nnertk.io.source import Source

ENDING = ".data"
_PAIR = "[0-9]{1,12},[0-9]{1,12}"
_MENTION = re.compile(rf"({_PAIR}(?:\+{_PAIR})*)(?:,({_PAIR}))?[ \t]+([^,|]+)(?:,([^|]*))?")
_OFFSETS = re.compile(rf"[^\s|,]+((?:[\s|]+{_PAIR})+)")
_FIELD = re.compile(r"[^ \t]+")  # A no-break space may be part of a token.
_SAMPLE_BLOCKS = 200

Block = dict[int, str]
"""A sentence's lines that are not blank, by how far each is from its first."""


class Layout(NamedTuple):
    mentions: int
    """Which line of a block has them."""
    characters: bool
    """Whether their numbers count characters of an untokenised line."""


def _blocks(lines: Iterable[tuple[int, str]], mentions: int) -> Iterator[tuple[int, Block]]:
    """Each block, with its first line's number. A later line may be empty, and extra blank lines may follow."""
    first, block = 0, Block()
    for number, line in lines:
        if not line.strip(" \t"):
            continue
        at = number - first
        if block and at <= 4 and _belongs(line, at, block, mentions):
            block[at] = line
            continue
        if block:
            yield first, block
        first, block = number, {0: line}
    if block:
        yield first, block


def _belongs(line: str, at: int, block: Block, mentions: int) -> bool:
    if at - 1 in block:
        return at == 1 or not _offsets(block[at - 1], block[0])
    return _is_mentions(line) if at == mentions else at == mentions + 1 and bool(_offsets(line, block[0]))


def _is_mentions(line: str) -> bool:
    return all(_MENTION.fullmatch(part.strip()) for part in line.split("|"))


def _offsets(line: str, tokens: str) -> list[Span]:
    """The tokens' offsets, if this is the optional last line: a document's id, then each start and length."""
    pairs = _pairs(match[1]) if (match := _OFFSETS.fullmatch(line.strip())) else []
    return [(start, start + size) for start, size in pairs] if len(pairs) == len(_FIELD.findall(tokens)) else []


def _sample(source: Source) -> list[Block]:
    return [block for _, block in islice(_blocks(enumerate(source.head.split("\n")), 2), _SAMPLE_BLOCKS)]


def fits(source: Source) -> bool:
    blocks = _sample(source)
    if not blocks or 2 * sum(len(block) > 4 for block in blocks) > len(blocks) or looks_like_json(source):
        return False
    has_mentions = any(_is_mentions(block.get(at, "")) for block in blocks for at in (1, 2))
    return (has_mentions or source.ends_with(".data")) and not layout_of(source).format


def _layout(source: Source) -> Layout:
    blocks = _sample(source)
    third = sum(not re.match(_PAIR, b[1]) if 1 in b else _is_mentions(b.get(2, "")) for b in blocks)
    at = 2 if 2 * third > len(blocks) else 1
    by_tokens = by_characters = 0
    for block in [block for block in blocks if at in block]:
        spans, words = _pairs(block[at]), token_spans(block[0])
        starts, ends = {start for start, _ in words}, {end for _, end in words}
        by_tokens += all(end <= len(_FIELD.findall(block[0])) for _, end in spans)
        by_characters += all(start in starts and end in ends for start, end in spans)
    return Layout(at, by_characters > by_tokens)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    for source in sources:
        layout = _layout(source)
        account.note("files whose mentions count characters", layout.characters)
        for first, block in account.until_fault(_blocks(source.lines(), layout.mentions)):
            yield from account.attempt(_sentence, block, first, layout, source.name, options, account)


def _sentence(
    block: Block, first: int, layout: Layout, name: str, options: Options, account: Account
) -> Iterator[Record]:
    record, at = Record(tokens=_FIELD.findall(block[0]), place=f"{name}:{first}"), layout.mentions
    if at == 2:
        if len(tags := _FIELD.findall(block.get(1, ""))) == len(record.words) and not _is_mentions(block[1]):
            record.pos = tags
        elif 2 not in block and _is_mentions(block.get(1, "")):
            at = 1
        account.note("sentences whose POS tags are missing or of another length, kept without them", not record.pos)
    mentions = list(_mentions(block[at], f"{name}:{first + at}", account)) if at in block else []
    for later in [later for later in block if later > at]:
        if not (offsets := _offsets(block[later], block[0])):
            cause = "this line follows the mentions of a sentence"
            raise InputError(f"{name}:{first + later}", cause, "Put a blank line between sentences.")
        record.doc_id, record.offsets = re.split(r"[\s|]", block[later].strip())[0], offsets
    if layout.characters:
        raw = Record(text=block[0], entities=locate_all(block[0], mentions, options, account), place=record.place)
        yield to_sentence(raw, account)
    else:
        record.entities = [e for m in mentions for e in token_entities(m.spans, m.entity, record, options, account)]
        yield validated(record, account)


def _mentions(line: str, place: str, account: Account) -> Iterator[Standoff]:
    for part in line.split("|"):
        if not (match := _MENTION.fullmatch(part.strip())):
            remedy = "Write START,END TYPE, with | between mentions and a blank line after them."
            raise InputError(place, f"{part[:80]!r} is not a mention", remedy)
        spans, _, type_, kind = match.groups()
        account.note("mentions whose type lost its G# prefix", type_.startswith("G#"))
        entity = Entity(type=type_.strip().removeprefix("G#"), extra={"mention_type": kind} if kind else {})
        yield Standoff(_pairs(spans), entity, place)


def _pairs(text: str) -> list[Span]:
    return [(int(first), int(second)) for first, second in (pair.split(",") for pair in re.findall(_PAIR, text))]


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    """Four lines a sentence if the first has POS tags, and otherwise three."""
    has_pos = None
    for record in with_tokens(sentences, account):
        sentence = substitute(record, account, types=r"[\s|,]", tokens=r"[ \t\r\n]|^\ufeff")
        has_pos = bool(sentence.pos) if has_pos is None else has_pos
        account.note(LOST_TAGS, bool(sentence.pos) and not has_pos)
        lines = [" ".join(sentence.words)]
        if has_pos:
            lines.append(" ".join(sentence.pos or ["_"] * len(sentence.words)))
        lines.append("|".join(f"{start},{end} {type_}" for start, end, type_ in sentence.mentions))
        yield "\n".join([*lines, "", ""]).encode()
