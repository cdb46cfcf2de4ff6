"""statnlp: a line of tokens, a line of POS tags or none, a line of mentions that may be empty, and a blank line."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.formats.base import Format
from nnertk.converters.json.items import looks_like_json
from nnertk.converters.options import Options
from nnertk.converters.standoff.documents import LOST_TAGS, substitute, with_tokens
from nnertk.converters.standoff.mentions import Standoff, locate_all, token_entities, validated
from nnertk.data import Account, Entity, Mention, Record, Span
from nnertk.data.raw import to_sentence
from nnertk.data.tokens import token_spans
from nnertk.errors import InputError
from nnertk.io.source import Source

_PAIR = "[0-9]{1,12},[0-9]{1,12}"
_MENTION = re.compile(rf"({_PAIR}(?:\+{_PAIR})*)(?:,({_PAIR}))?[ \t]+([^,|]+)(?:,([^|]*))?")
_OFFSETS = re.compile(rf"[^\s|,]+((?:[\s|]+{_PAIR})+)")
_FIELD = re.compile(r"[^ \t]+")  # A no-break space may be part of a token.
_SAMPLE_BLOCKS = 200

SentenceLines = dict[int, str]
"""A sentence's lines that are not blank, by how far each is from its first."""


class StatnlpLayout(NamedTuple):
    mention_line: int
    """Which line of a block has the mentions, from 0: 2 after a line of POS tags, and otherwise 1."""
    characters: bool
    """Whether the mentions' numbers count characters of an untokenised line."""


def _blocks(lines: Iterable[tuple[int, str]], mention_line: int) -> Iterator[tuple[int, SentenceLines]]:
    """Each block, with its first line's number. A later line may be empty, and extra blank lines may follow."""
    first = 0
    block = SentenceLines()
    for number, line in lines:
        if not line.strip(" \t"):
            continue
        index = number - first
        if block and index <= 4 and _belongs(line, index, block, mention_line):
            block[index] = line
            continue
        if block:
            yield first, block
        first = number
        block = {0: line}
    if block:
        yield first, block


def _belongs(line: str, index: int, block: SentenceLines, mention_line: int) -> bool:
    """Whether the line goes on with the block, as its line `index`, and does not start the next."""
    if index - 1 in block:  # No blank line comes between. Only a line of offsets ends a block then.
        return index == 1 or not _offsets(block[index - 1], block[0])
    if index == mention_line:
        return _is_mentions(line)
    return index == mention_line + 1 and bool(_offsets(line, block[0]))


def _is_mentions(line: str) -> bool:
    return all(_MENTION.fullmatch(part.strip()) for part in line.split("|"))


def _offsets(line: str, tokens: str) -> list[Span]:
    """The tokens' offsets, if this is the optional last line: a document's id, then each start and length."""
    match = _OFFSETS.fullmatch(line.strip())
    if match is None:
        return []
    pairs = _pairs(match[1])
    if len(pairs) != len(_FIELD.findall(tokens)):
        return []
    return [(start, start + length) for start, length in pairs]


def _sample(source: Source) -> list[SentenceLines]:
    blocks = _blocks(enumerate(source.head.split("\n")), mention_line=2)
    return [block for _, block in islice(blocks, _SAMPLE_BLOCKS)]


def fits(source: Source) -> bool:
    blocks = _sample(source)
    too_long = [block for block in blocks if len(block) > 4]
    if not blocks or len(too_long) > len(blocks) / 2 or looks_like_json(source):
        return False
    has_mentions = any(_is_mentions(block.get(index, "")) for block in blocks for index in (1, 2))
    return (has_mentions or source.ends_with(".data")) and not layout_of(source).format


def _layout(source: Source) -> StatnlpLayout:
    """The layout that most of the first sentences show."""
    blocks = _sample(source)
    with_pos_line = [block for block in blocks if _has_pos_line(block)]
    mention_line = 2 if len(with_pos_line) > len(blocks) / 2 else 1
    fit_tokens = 0
    fit_characters = 0
    for block in blocks:
        if mention_line not in block:
            continue
        spans = _pairs(block[mention_line])
        words = token_spans(block[0])
        starts = {start for start, _ in words}
        ends = {end for _, end in words}
        if all(end <= len(_FIELD.findall(block[0])) for _, end in spans):
            fit_tokens += 1
        if all(start in starts and end in ends for start, end in spans):
            fit_characters += 1
    return StatnlpLayout(mention_line, characters=fit_characters > fit_tokens)


def _has_pos_line(block: SentenceLines) -> bool:
    """Whether the second line is for POS tags, though it may be empty."""
    if 1 in block:
        return not re.match(_PAIR, block[1])
    return _is_mentions(block.get(2, ""))


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    for source in sources:
        layout = _layout(source)
        account.note("files whose mentions count characters", layout.characters)
        for first, block in account.until_fault(_blocks(source.lines(), layout.mention_line)):
            yield from account.attempt(_sentence, block, first, layout, source.name, options, account)


def _sentence(
    block: SentenceLines, first: int, layout: StatnlpLayout, name: str, options: Options, account: Account
) -> Iterator[Record]:
    record = Record(tokens=_FIELD.findall(block[0]), place=f"{name}:{first}")
    mention_line = layout.mention_line
    if mention_line == 2:
        tags = _FIELD.findall(block.get(1, ""))
        if len(tags) == len(record.words) and not _is_mentions(block[1]):
            record.pos = tags
        elif 2 not in block and _is_mentions(block.get(1, "")):
            mention_line = 1
        account.note("sentences whose POS tags are missing or of another length, kept without them", not record.pos)
    mentions = []
    if mention_line in block:
        mentions = list(_mentions(block[mention_line], f"{name}:{first + mention_line}", account))
    for index, line in block.items():
        if index <= mention_line:
            continue
        offsets = _offsets(line, block[0])
        if not offsets:
            cause = "this line follows the mentions of a sentence"
            raise InputError(f"{name}:{first + index}", cause, "Put a blank line between sentences.")
        record.doc_id = re.split(r"[\s|]", line.strip())[0]
        record.offsets = offsets

    if layout.characters:
        raw = Record(text=block[0], entities=locate_all(block[0], mentions, options, account), place=record.place)
        yield to_sentence(raw, account)
    else:
        record.entities = []
        for mention in mentions:
            record.entities += token_entities(mention.spans, mention.entity, record, options, account)
        yield validated(record, account)


def _mentions(line: str, place: str, account: Account) -> Iterator[Standoff]:
    for part in line.split("|"):
        match = _MENTION.fullmatch(part.strip())
        if match is None:
            remedy = "Write START,END TYPE, with | between mentions and a blank line after them."
            raise InputError(place, f"{part[:80]!r} is not a mention", remedy)
        spans, _, type_, kind = match.groups()
        account.note("mentions whose type lost its G# prefix", type_.startswith("G#"))
        entity = Entity(type=type_.strip().removeprefix("G#"), extra={"mention_type": kind} if kind else {})
        yield Standoff(_pairs(spans), entity, place)


def _pairs(text: str) -> list[Span]:
    """Each `START,END` in the text."""
    pairs = [pair.split(",") for pair in re.findall(_PAIR, text)]
    return [(int(first), int(second)) for first, second in pairs]


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    """Four lines a sentence if the first has POS tags, and otherwise three."""
    has_pos = None
    for record in with_tokens(sentences, account):
        sentence = substitute(record, account, types=r"[\s|,]", tokens=r"[ \t\r\n]|^\ufeff")
        if has_pos is None:
            has_pos = bool(sentence.pos)
        if sentence.pos and not has_pos:
            account.note(LOST_TAGS)
        lines = [" ".join(sentence.words)]
        if has_pos:
            lines.append(" ".join(sentence.pos or ["_"] * len(sentence.words)))
        lines.append("|".join(map(_spelled, sentence.mentions)))
        yield "\n".join(lines).encode() + b"\n\n"


def _spelled(mention: Mention) -> str:
    spans = "+".join(f"{start},{end}" for start, end in mention.fragments)
    return f"{spans} {mention.type}"


FORMAT = Format(name="statnlp", fits=fits, read=read, write=write, ending=".data", holds_gaps=True)
