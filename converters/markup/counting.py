"""How the offsets of a standoff XML file count: where they start, how they end, and in what text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from nnertk.converters.options import Ends, Options
from nnertk.converters.standoff.byte_offsets import from_bytes_if_better
from nnertk.converters.standoff.edges import has_odd_edge
from nnertk.converters.standoff.mentions import Standoff, count_errors, spells
from nnertk.converters.standoff.units import Misfits, countings, fewest_errors, in_code_points
from nnertk.data import Account
from nnertk.errors import InputError

_ELLIPSIS = re.compile(r"\s*(?:\.\.\.|\u2026)\s*")


class MarkedText(NamedTuple):
    """A text and its mentions, with their offsets as the file has them."""

    text: str
    mentions: list[Standoff]
    origin: int = 0
    """Where the text starts in its document, if the file says."""


def has_inclusive_ends(texts: list[MarkedText], options: Options, place: str, account: Account) -> bool:
    """The user decides, else the mentions' text. With neither, a file whose ends look inclusive is refused."""
    if options.ends:
        return options.ends is Ends.INCLUSIVE
    if any(mention.entity.text for marked in texts for mention in marked.mentions):
        return _total_errors(texts, inclusive=True) < _total_errors(texts, inclusive=False)
    spans = [(marked.text, span) for marked in texts for mention in marked.mentions for span in mention.spans]
    odd_if_exclusive = sum(has_odd_edge(text, start, end) for text, (start, end) in spans)
    odd_if_inclusive = sum(has_odd_edge(text, start, end + 1) for text, (start, end) in spans)
    if odd_if_inclusive < odd_if_exclusive:
        cause = "the spans fit better if their ends are inclusive, and no mention has its text to decide it"
        raise InputError(place, cause, "Say which they are: --ends inclusive or --ends exclusive.")
    unchecked = sum(len(marked.mentions) for marked in texts)
    account.note("spans with no text to check them, read with exclusive ends; --ends chooses", unchecked)
    return False


def _total_errors(texts: list[MarkedText], inclusive: bool) -> int:
    best = (_best_reading(marked, inclusive) for marked in texts)
    return sum(fewest_errors(reading.text, reading.mentions) for reading in best)


def in_characters(marked: MarkedText, inclusive: bool, options: Options, account: Account) -> MarkedText:
    """The text as it was annotated, and its mentions with exclusive ends that count its code points."""
    text, mentions, _ = _best_reading(marked, inclusive)
    mentions = in_code_points(text, mentions, countings(options.offsets, options.crlf), Misfits, account)
    if not options.offsets:
        mentions = from_bytes_if_better(text, mentions, account)
    return MarkedText(text, mentions)


def _best_reading(marked: MarkedText, inclusive: bool) -> MarkedText:
    readings = _readings(marked, inclusive)
    plainest = next(readings)
    if not count_errors(plainest.text, plainest.mentions):
        return plainest
    return min([plainest, *readings], key=lambda reading: fewest_errors(reading.text, reading.mentions))


def _readings(marked: MarkedText, inclusive: bool) -> Iterator[MarkedText]:
    """The plainest first. The others are tried only where the mentions' text can confirm them.

    A parser turns each CRLF into LF, a formatter may indent the text, and offsets may count from the document's start.
    """
    texts = [marked.text]
    origins = [0]
    if all(mention.entity.text for mention in marked.mentions):
        texts += [marked.text.replace("\n", "\r\n"), marked.text.lstrip()]
        origins.append(marked.origin)
    for text in dict.fromkeys(texts):
        for origin in dict.fromkeys(origins):
            yield MarkedText(text, [_moved(mention, text, origin, inclusive) for mention in marked.mentions])


def _moved(mention: Standoff, text: str, origin: int, inclusive: bool) -> Standoff:
    spans = [(start - origin, end - origin + inclusive) for start, end in mention.spans]
    entity = mention.entity
    if len(spans) > 1 and entity.text:  # Its text may have what lies in the gaps, or dots in their place.
        fragments = " ".join(text[start:end] for start, end in spans)
        stretch = text[spans[0][0] : spans[-1][1]]
        if spells(stretch, entity.text) or spells(fragments, _ELLIPSIS.sub(" ", entity.text)):
            entity = replace(entity, text=fragments)
    return Standoff(spans, entity, mention.place)
