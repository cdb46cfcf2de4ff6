"""Texts that a source gives in blocks, such as a title, paragraphs or sentences."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nnertk.data import Account, Record
from nnertk.data.raw import split_text
from nnertk.data.sentences import sentence_spans

_LONGEST_GAP = 1000


class Block(NamedTuple):
    start: int
    end: int
    is_sentence: bool = False


class Document(Record, kw_only=True):
    """A raw record in which no sentence runs on from one block to the next, unless a mention does."""

    blocks: Sequence[Block] = ()

    def sentences(self, account: Account) -> Iterator[Record]:
        text = self.text or ""
        starts = [
            start
            for first, last, is_sentence in self.blocks
            if text[first:last].strip()
            for start, _ in ([(first, last)] if is_sentence else sentence_spans(text, first, last))
        ]
        raw = Record(doc_id=self.doc_id, text=text, entities=self.entities, extra=self.extra, place=self.place)
        return split_text(raw, starts[1:], account)


def lay_out(pieces: Iterable[tuple[int, str]], filler: str, account: Account) -> tuple[str, list[int]]:
    """One text with each piece at its offset, and where each starts in it.

    A piece that would overlap the one before, or lie far from it, follows it directly, and the rest move with it.
    """
    parts, starts, length, previous_end = [], [], 0, 0
    for offset, text in pieces:
        if not 0 <= (gap := offset - previous_end) <= _LONGEST_GAP:
            account.note("pieces of text whose offsets overlap or lie far apart, moved with their mentions")
            gap = 1
        parts += [filler * gap, text]
        starts.append(length + gap)
        length, previous_end = length + gap + len(text), offset + len(text)
    return "".join(parts), starts
