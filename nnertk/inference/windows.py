"""A raw text as the sentences that a model reads, and their mentions back as character offsets."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from nnertk.data import Entity, Mention, Record, Span, squeeze
from nnertk.data.sentences import sentence_spans
from nnertk.data.tokens import each_token_span

LEAD, STRIDE, REACH = 32, 256, 96
"""A window of a long sentence answers for STRIDE starts, and reads LEAD tokens before them and REACH after."""


class Window(NamedTuple):
    source: Record
    sentence: Record
    starts: range
    """It answers for the mentions that start at these tokens."""
    is_last: bool

    def entities(self, found: Mapping[Mention, float]) -> list[Entity]:
        scored = [(mention, round(found[mention], 4)) for mention in sorted(found) if mention.start in self.starts]
        if self.source is not self.sentence:
            return [self._in_text(*pair) for pair in scored]
        positions = self.source.token_positions if scored else []
        return [self.source.entity(*pair, positions) for pair in scored]

    def _in_text(self, mention: Mention, score: float) -> Entity:
        offsets, text = self.sentence.offsets or [], self.source.text or ""
        start, end = offsets[mention.start][0], offsets[mention.end - 1][1]
        return Entity(type=mention.type, text=squeeze(text[start:end]), char_start=start, char_end=end, score=score)


def windows(record: Record, longest_mention: int, tokenizer_version: int) -> Iterator[Window]:
    """A sentence itself, or a raw text's sentences and then an empty window, which parts it from the next document."""
    if record.tokens is not None:
        yield Window(record, record, range(len(record.tokens)), True)
        return
    text, name = record.text or "", f"the text at {record.place}"
    for span in sentence_spans(text, version=tokenizer_version):
        for offsets, starts in _runs(each_token_span(text, *span, tokenizer_version), max(REACH, longest_mention)):
            tokens = [text[start:end] for start, end in offsets]
            # Windows that overlap must not be each other's context.
            doc_id = name if len(starts) == len(tokens) else None
            sentence = Record(doc_id=doc_id, tokens=tokens, offsets=offsets, place=record.place)
            yield Window(record, sentence, starts, False)
    yield Window(record, Record(tokens=[]), range(0), True)


def _runs(tokens: Iterator[Span], reach: int) -> Iterator[tuple[list[Span], range]]:
    held, first = [*islice(tokens, LEAD + STRIDE + reach)], 0
    while more := [*islice(tokens, STRIDE)]:
        yield held, range(first, LEAD + STRIDE)
        held, first = held[STRIDE:] + more, LEAD
    yield held, range(first, len(held))
