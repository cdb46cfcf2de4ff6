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
        starts = []
        for block in self.blocks:
            if not text[block.start : block.end].strip():
                continue
            if block.is_sentence:
                starts.append(block.start)
            else:
                starts += [start for start, _ in sentence_spans(text, block.start, block.end)]
        raw = Record(doc_id=self.doc_id, text=text, entities=self.entities, extra=self.extra, place=self.place)
        return split_text(raw, starts[1:], account)


def lay_out(pieces: Iterable[tuple[int, str]], filler: str, account: Account) -> tuple[str, list[int]]:
    """One text with each piece at its offset, and where each starts in it.

    A piece that would overlap the one before, or lie far from it, follows it directly, and the rest move with it.
    """
    parts = []
    starts = []
    length = 0
    previous_end = 0
    for offset, text in pieces:
        gap = offset - previous_end
        if not 0 <= gap <= _LONGEST_GAP:
            account.note("pieces of text whose offsets overlap or lie far apart, moved with their mentions")
            gap = 1
        parts += [filler * gap, text]
        starts.append(length + gap)
        length += gap + len(text)
        previous_end = offset + len(text)
    return "".join(parts), starts
