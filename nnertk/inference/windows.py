"""A record as the sentences that a model reads, none of them long, and their mentions back in the record's terms."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple, TypeVar

from nnertk.data import Entity, Mention, Record, Span, squeeze
from nnertk.data.sentences import each_sentence_span
from nnertk.data.tokens import each_token_span

Token = TypeVar("Token")

LEAD = 32
STRIDE = 256
REACH = 96
"""A window of a long sentence answers for STRIDE starts, and reads LEAD tokens before them and REACH after."""
LONGEST_WHOLE = 1_000
"""The most tokens of a tokenised record that are read at once. Its bounds are the user's, and may be a paragraph's."""


class Window(NamedTuple):
    """A part of the record `source` that the model reads as one `sentence`."""

    source: Record
    sentence: Record
    starts: range
    """It answers for the mentions that start at these tokens."""
    is_last: bool
    shift: int = 0
    """How many tokens of a tokenised source come before it."""
    positions: list[Span] | None = None
    """The source's `token_positions`, if several windows share them."""

    def entities(self, found: Mapping[Mention, float]) -> list[Entity]:
        """The mentions that this window answers for, as entities of its source."""
        scored = [(mention, round(found[mention], 4)) for mention in sorted(found) if mention.start in self.starts]
        if not scored:
            return []
        if self.source.tokens is None:
            return [self._in_text(mention, score) for mention, score in scored]
        positions = self.source.token_positions if self.positions is None else self.positions
        return [self.source.entity(self._shifted(mention), score, positions) for mention, score in scored]

    def _shifted(self, mention: Mention) -> Mention:
        if not self.shift:
            return mention
        return Mention(mention.start + self.shift, mention.end + self.shift, mention.type)

    def _in_text(self, mention: Mention, score: float) -> Entity:
        offsets = self.sentence.offsets or []
        text = self.source.text or ""
        start = offsets[mention.start][0]
        end = offsets[mention.end - 1][1]
        return Entity(type=mention.type, text=squeeze(text[start:end]), char_start=start, char_end=end, score=score)


def windows(record: Record, longest_mention: int, tokenizer_version: int) -> Iterator[Window]:
    """The record's windows, in order. Those that overlap have no `doc_id`, so that none is another's context."""
    reach = max(REACH, longest_mention)
    if record.tokens is None:
        yield from _of_text(record, reach, tokenizer_version)
    elif len(record.tokens) > LONGEST_WHOLE:
        yield from _of_long_sentence(record, reach)
    else:
        yield Window(record, record, range(len(record.tokens)), is_last=True)


def _of_text(record: Record, reach: int, tokenizer_version: int) -> Iterator[Window]:
    """Its sentences, and then an empty window, which parts it from the next document."""
    text = record.text or ""
    name = f"the text at {record.place}"
    for span in each_sentence_span(text, tokenizer_version):
        for offsets, starts in _runs(each_token_span(text, *span, tokenizer_version), reach):
            tokens = [text[start:end] for start, end in offsets]
            doc_id = name if len(starts) == len(tokens) else None
            sentence = Record(doc_id=doc_id, tokens=tokens, offsets=offsets, place=record.place)
            yield Window(record, sentence, starts, is_last=False)
    yield Window(record, Record(tokens=[]), range(0), is_last=True)


def _of_long_sentence(record: Record, reach: int) -> Iterator[Window]:
    words = record.words
    positions = record.token_positions
    for indices, starts in _runs(iter(range(len(words))), reach):
        part = slice(indices[0], indices[-1] + 1)
        sentence = Record(tokens=words[part], pos=record.pos and record.pos[part], place=record.place)
        yield Window(record, sentence, starts, is_last=part.stop == len(words), shift=part.start, positions=positions)


def _runs(tokens: Iterator[Token], reach: int) -> Iterator[tuple[list[Token], range]]:
    """Each window's tokens, and the starts among them that it answers for."""
    held = list(islice(tokens, LEAD + STRIDE + reach))
    first = 0
    while more := list(islice(tokens, STRIDE)):
        yield held, range(first, LEAD + STRIDE)
        held = held[STRIDE:] + more
        first = LEAD
    yield held, range(first, len(held))
