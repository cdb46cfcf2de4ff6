"""LDC's source documents: what a reader sees of them, with the way back to the annotation's offsets.

They look like XML but are not well-formed, and a parser would decode references and shift every offset.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import regex

from nnertk.converters.standoff.mentions import Standoff, mismatch, out_of_range, spells
from nnertk.data import Account, Entity, Record, Span
from nnertk.data.raw import to_sentences
from nnertk.data.records import trim
from nnertk.errors import InputError

_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_REFERENCE = re.compile(r"&(amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-f]{1,6});", re.IGNORECASE | re.ASCII)
# Chinese lines wrap inside words, so a single line end between two ideographs is no space.
_CHANGED = regex.compile(rf"(?i:{_REFERENCE.pattern})|\n(?<=\p{{Ideographic}}\n)(?=\p{{Ideographic}})")


def decode_references(text: str) -> str:
    """The text with XML's five references and the numeric ones decoded, in any letter case."""
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(match: re.Match[str]) -> str:
    name = match[1].lower()
    if name in _NAMED:
        return _NAMED[name]
    code = int(name[2:], 16) if name.startswith("#x") else int(name[1:])
    return chr(code) if 0 < code < 0xD800 or 0xDFFF < code <= 0x10FFFF else match[0]


def widen(source: str, start: int, end: int) -> Span:
    """The span, widened to take in the whole of any reference that a boundary falls in."""
    for match in _REFERENCE.finditer(source, max(0, start - 10), end + 10):
        if match.start() < end and start < match.end():
            start = min(start, match.start())
            end = max(end, match.end())
    return start, end


def offset_error(source: str, mention: Standoff) -> InputError | None:
    """The error for a mention whose offsets do not give its text, or None.

    The annotation may spell the text with its references decoded, or escaped a second time.
    """
    start, end = mention.spans[0]
    spelling = mention.entity.text
    if not 0 <= start < end <= len(source):
        return out_of_range(mention.place, start, end, source)
    found = source[start:end]
    if spelling is None or spelling == found or spells(_decoded_twice(found), _decoded_twice(spelling)):
        return None
    start, end = widen(source, start, end)
    if spells(_decoded_twice(source[start:end]), _decoded_twice(spelling)):
        return None
    return mismatch(mention.place, found, spelling)


def _decoded_twice(text: str) -> str:
    return decode_references(decode_references(text))


class VisibleText:
    """The text of some blocks of a source, with references decoded. A block is one or more pieces."""

    def __init__(self, source: str, blocks: Iterable[Sequence[Span]]) -> None:
        # Each character of the visible text comes from a span of the source.
        self._starts = array("q")
        self._ends = array("q")
        self._parts: list[str] = []
        self._blocks: list[Span] = []
        previous_end = 0
        for pieces in blocks:
            block_start, _ = pieces[0]
            if previous_end < block_start:
                self._add(" ", previous_end, block_start)
            first = len(self._starts)
            for start, end in pieces:
                self._add_piece(source, start, end)
                previous_end = end
            self._blocks.append((first, len(self._starts)))

    def _add_piece(self, source: str, start: int, end: int) -> None:
        position = start
        for match in _CHANGED.finditer(source, start, end):
            self._copy(source, position, match.start())
            position = match.end()
            if match[0] == "\n":  # It lies inside a Chinese word.
                continue
            character = decode_references(match[0])
            if character == match[0]:  # The reference names no character.
                self._copy(source, *match.span())
            else:
                self._add(character, *match.span())
        self._copy(source, position, end)

    def _copy(self, source: str, start: int, end: int) -> None:
        self._parts.append(source[start:end])
        self._starts.frombytes(np.arange(start, end, dtype="q").tobytes())
        self._ends.frombytes(np.arange(start + 1, end + 1, dtype="q").tobytes())

    def _add(self, character: str, start: int, end: int) -> None:
        self._parts.append(character)
        self._starts.append(start)
        self._ends.append(end)

    def sentences(self, doc_id: str, mentions: Iterable[Standoff], place: str, account: Account) -> Iterator[Record]:
        """The sentences, whose offsets count in the source, as the mentions' do."""
        text = "".join(self._parts)
        starts = self._starts
        ends = self._ends
        entities: list[Entity] = []
        for spans, entity, where in mentions:
            source_start, source_end = spans[0]
            start, end = trim(text, bisect_right(ends, source_start), bisect_left(starts, source_end))
            entity.char_start = start
            entity.char_end = end
            if start < end:
                entities.append(entity)
            else:
                account.drop(entity, "no visible text", where)
        raw = Record(doc_id=doc_id, text=text, entities=entities, place=place)
        for sentence in to_sentences(raw, account, self._blocks):
            sentence.offsets = [(starts[start], ends[end - 1]) for start, end in sentence.offsets or ()]
            for entity in sentence.entities or ():
                start, end = entity.char_span
                entity.char_start = starts[start]
                entity.char_end = ends[end - 1]
            yield sentence
