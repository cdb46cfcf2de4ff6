"""A document's text and labels, in a form that is the same for any spacing, tokens and sentences."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from unicodedata import normalize

from msgspec.structs import replace

from nnertk.data import Entity, Mention, Record, Span
from nnertk.data.tokens import visible


def text_key(document: list[Record]) -> bytes:
    """A hash that all copies of a text share."""
    text = normalize("NFC", visible("".join(map(bare_text, document))))
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()


def bare_text(record: Record) -> str:
    """The text without whitespace."""
    return _bare([record.text or ""] if record.tokens is None else record.tokens)


def bare_mentions(record: Record, origin: int = 0) -> list[Mention]:
    """Each entity as a mention of the bare text, which starts at `origin`."""
    entities = record.entities or []
    units: Sequence[str]  # What the spans count: characters or tokens.
    if record.tokens is None:
        units = record.text or ""
        mentions = [entity.char_mention for entity in entities]
    else:
        units = record.tokens
        mentions = [entity.mention for entity in entities]
    spans = [fragment for mention in mentions for fragment in mention.fragments]
    edges = sorted({0, *chain.from_iterable(spans)})
    lengths = (len(_bare(units[start:end])) for start, end in pairwise(edges))
    bare_offset = dict(zip(edges, accumulate(lengths, initial=origin), strict=True))

    def moved(start: int, end: int) -> Span:
        return bare_offset[start], bare_offset[end]

    return [mention.moved(moved)._replace(type=mention.type.strip()) for mention in mentions]


def bare_spans(document: list[Record], entities: Iterable[Iterable[Entity]]) -> frozenset[Mention]:
    """Some entities of each record, as spans of the whole document's bare text."""
    spans: list[Mention] = []
    origin = 0
    for record, chosen in zip(document, entities, strict=True):
        spans += bare_mentions(replace(record, entities=list(chosen)), origin)
        origin += len(bare_text(record))
    return frozenset(spans)


def entities_of(document: list[Record]) -> list[Entity]:
    return [entity for record in document for entity in record.entities or ()]


def _bare(pieces: Iterable[str]) -> str:
    return "".join("".join(pieces).split())
