"""Offsets that count UTF-8 bytes, as tools in C++, Go and Rust write them. Only mentions' texts can show it."""

from bisect import bisect_left
from itertools import accumulate

from nnertk.converters.standoff.mentions import Standoff, count_errors
from nnertk.data import Account, Span

COUNTS_BYTES = "texts whose offsets count UTF-8 bytes"


class ByteOffsets:
    """Converts offsets into a text's UTF-8 bytes to offsets into its characters."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *accumulate(map(byte_length, text))]

    def in_characters(self, span: Span, origin: int = 0) -> Span:
        """A span whose bytes count from the character `origin`. One that cuts a character gives an empty span."""
        wanted = [self._starts[origin] + offset for offset in span]
        start, end = (bisect_left(self._starts, offset) for offset in wanted)
        found = [self._starts[index] for index in (start, end) if index < len(self._starts)]
        return (start, end) if found == wanted else (start, start)


def byte_length(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def recounted_from_bytes(text: str, mentions: list[Standoff]) -> list[Standoff]:
    offsets = ByteOffsets(text)
    return [mention._replace(spans=[offsets.in_characters(span) for span in mention.spans]) for mention in mentions]


def from_bytes_if_better(text: str, mentions: list[Standoff], account: Account) -> list[Standoff]:
    """The mentions in characters, if more of them spell their text when their offsets count bytes."""
    if text.isascii():
        return mentions
    with_text = [mention for mention in mentions if mention.entity.text]
    errors = count_errors(text, with_text)
    if errors == 0 or count_errors(text, recounted_from_bytes(text, with_text)) >= errors:
        return mentions
    account.note(COUNTS_BYTES)
    return recounted_from_bytes(text, mentions)
