"""A record as the sentences that a model reads, none of them long, and their mentions back in the record's terms."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from nnertk.data import Mention, Record
from nnertk.data.reading import Reading, spelled
from nnertk.data.records import raw_entity
from nnertk.data.tokenizer import Tokenizer

Token = TypeVar("Token")

LEAD = 32
STRIDE = 256
REACH = 96
"""A window of a long sentence answers for STRIDE starts, and reads LEAD tokens before them and REACH after."""
LONGEST_WHOLE = 1_000
"""The most tokens of a tokenised record that are read at once. Its bounds are the user's, and may be a paragraph's."""


class Window(Struct):
    """A part of the record `source` that the model reads as one `sentence`."""

    source: Record
    sentence: Record
    starts: range
    """It answers for the mentions that start at these tokens."""
    is_last: bool
    reading: Reading | None = None
    """That of a tokenised source."""
    shift: int = 0
    """How many of the reading's words come before it."""

    def mentions(self, found: Mapping[Mention, float]) -> dict[Mention, float]:
        """Those that this window answers for, in the reading's words, or in the characters of a raw text."""
        if self.reading and self.is_last and not self.shift:  # It is the whole sentence.
            return {mention: _rounded(score) for mention, score in found.items()}
        offsets = self.sentence.offsets or []
        mentions: dict[Mention, float] = {}
        for in_window, score in found.items():
            if in_window.start not in self.starts:
                continue
            mention = in_window.shifted(self.shift) if self.reading else in_window.in_characters(offsets)
            # One character may be several words, as an ellipsis is.
            mentions[mention] = max(_rounded(score), mentions.get(mention, 0.0))
        return mentions

    def tagged(self, mentions: Mapping[Mention, float], may_cut_tokens: bool) -> Record:
        """The source, with the `mentions` of all its windows as its entities."""
        if self.reading:
            return self.reading.tagged(mentions, may_cut_tokens)
        text = self.source.text or ""
        entities = [raw_entity(text, mention, score) for mention, score in sorted(mentions.items())]
        return replace(self.source, entities=entities)


def _rounded(score: float) -> float:
    """To four places. `round(score, 4)` goes through a string, and takes four times as long."""
    return round(score * 10_000) / 10_000


def windows(record: Record, longest_mention: int, tokenizer: Tokenizer) -> Iterator[Window]:
    """The record's windows, in order. Those that overlap have no `doc_id`, so that none is another's context."""
    reach = max(REACH, longest_mention)
    if record.tokens is None:
        yield from _of_text(record, reach, tokenizer)
        return
    reading = Reading.of(record, tokenizer)
    length = len(reading.sentence.words)
    if length > LONGEST_WHOLE:
        yield from _of_long_sentence(reading, reach)
    else:
        yield Window(record, reading.sentence, range(length), is_last=True, reading=reading)


def _of_text(record: Record, reach: int, tokenizer: Tokenizer) -> Iterator[Window]:
    """Its sentences, and then an empty window, which parts it from the next document."""
    text = tokenizer(record.text or "")
    name = f"the text at {record.place}"
    for sentence_span in text.sentence_spans():
        for spans, starts in _runs(text.word_spans(*sentence_span), reach):
            doc_id = name if len(starts) == len(spans) else None
            offsets = text.source_spans(spans)
            sentence = Record(doc_id=doc_id, tokens=text.words(spans), offsets=offsets, place=record.place)
            yield Window(record, sentence, starts, is_last=False)
    yield Window(record, Record(tokens=[]), range(0), is_last=True)


def _of_long_sentence(reading: Reading, reach: int) -> Iterator[Window]:
    whole = reading.sentence
    _, offsets = spelled(whole)
    for indices, starts in _runs(iter(range(len(whole.words))), reach):
        part = slice(indices[0], indices[-1] + 1)
        pos = whole.pos and whole.pos[part]
        sentence = Record(tokens=whole.words[part], pos=pos, offsets=offsets[part], place=whole.place)
        is_last = part.stop == len(whole.words)
        yield Window(reading.source, sentence, starts, is_last, reading, shift=part.start)


def _runs(tokens: Iterator[Token], reach: int) -> Iterator[tuple[list[Token], range]]:
    """Each window's tokens, and the starts among them that it answers for."""
    held = list(islice(tokens, LEAD + STRIDE + reach))
    first = 0
    while more := list(islice(tokens, STRIDE)):
        yield held, range(first, LEAD + STRIDE)
        held = held[STRIDE:] + more
        first = LEAD
    yield held, range(first, len(held))
