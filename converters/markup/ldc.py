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
from nnertk.data.validation import trim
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
            start, end = min(start, match.start()), max(end, match.end())
    return start, end


def offset_error(source: str, mention: Standoff) -> InputError | None:
    """Why the offsets do not give the mention, whose text may have its references decoded or escaped again."""
    ((start, end),), spelling = mention.spans, mention.entity.text
    if not 0 <= start < end <= len(source):
        return out_of_range(mention.place, start, end, source)
    found = source[start:end]
    if spelling is None or spelling == found or spells(_plain(found), _plain(spelling)):
        return None
    if spells(_plain(source[slice(*widen(source, start, end))]), _plain(spelling)):
        return None
    return mismatch(mention.place, found, spelling)


def _plain(text: str) -> str:
    return decode_references(decode_references(text))


class View:
    """The text of some blocks of a source, with references decoded. A block is one or more pieces."""

    def __init__(self, source: str, blocks: Iterable[Sequence[Span]]) -> None:
        self._starts, self._ends = array("q"), array("q")
        self._parts: list[str] = []
        self._blocks: list[Span] = []
        previous = 0
        for pieces in blocks:
            if previous < pieces[0][0]:
                self._add(" ", previous, pieces[0][0])
            first = len(self._starts)
            for start, previous in pieces:
                for match in _CHANGED.finditer(source, start, previous):
                    self._copy(source, start, match.start())
                    if (character := decode_references(match[0])) == match[0] != "\n":
                        self._copy(source, *match.span())
                    elif match[0] != "\n":
                        self._add(character, *match.span())
                    start = match.end()
                self._copy(source, start, previous)
            self._blocks.append((first, len(self._starts)))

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
        text, starts, ends = "".join(self._parts), self._starts, self._ends
        entities: list[Entity] = []
        for ((start, end),), entity, where in mentions:
            entity.char_start, entity.char_end = span = trim(text, bisect_right(ends, start), bisect_left(starts, end))
            if span[0] < span[1]:
                entities.append(entity)
            else:
                account.drop(entity, "no visible text", where)
        raw = Record(doc_id=doc_id, text=text, entities=entities, place=place)
        for sentence in to_sentences(raw, account, self._blocks):
            sentence.offsets = [(starts[start], ends[end - 1]) for start, end in sentence.offsets or ()]
            for entity in sentence.entities or ():
                entity.char_start, entity.char_end = starts[entity.char_span[0]], ends[entity.char_span[1] - 1]
            yield sentence
