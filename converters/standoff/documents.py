"""What writers share: a document's text rebuilt from its sentences, and names that a format cannot hold."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, pairwise
from operator import ne

from msgspec.structs import replace

from nnertk.converters.suggestions import as_suggestion, is_suggestion
from nnertk.data import Account, Record, documents, gaps_of

LOST_TAGS = "sentences whose POS tags are left out, since the first sentence has none"

_LONGEST_GAP = 16


def to_texts(records: Iterable[Record]) -> Iterator[Record]:
    """Each document as one raw record. A raw record stays as it is."""
    for document in documents(records):
        yield document[0] if document[0].tokens is None else _joined(document)


def _joined(sentences: list[Record]) -> Record:
    """The sentences as one text. Tokens keep their offsets if they can, and otherwise blank lines part sentences."""
    words = [word for sentence in sentences for word in sentence.words]
    offsets = [span for sentence in sentences for span in sentence.offsets or ()]
    gaps = [gap for sentence in sentences if sentence.words for gap in ("\n\n", *gaps_of(sentence))]
    gaps[:1] = [""][: len(gaps)]
    wanted = [start - end for (_, end), (start, _) in pairwise([(0, 0), *offsets])]
    if [end - start for start, end in offsets] == [*map(len, words)] and all(0 <= n <= _LONGEST_GAP for n in wanted):
        gaps = [
            gap if len(gap) == n else ("\n" if "\n" in gap else " ") * n for gap, n in zip(gaps, wanted, strict=True)
        ]
    ends = list(accumulate(len(gap) + len(word) for gap, word in zip(gaps, words, strict=True)))
    entities, first = [], 0
    for sentence in sentences:
        for entity in sentence.entities or ():
            start, last = first + entity.mention.start, first + entity.mention.end - 1
            chars = {"char_start": ends[start] - len(words[start]), "char_end": ends[last]}
            entities.append(replace(entity, start=None, end=None, **chars))
        first += len(sentence.words)
    text = "".join(map(str.__add__, gaps, words))
    head, annotated = sentences[0], any(sentence.entities is not None for sentence in sentences)
    raw = Record(doc_id=head.doc_id, text=text, entities=entities if annotated else None, place=head.place)
    return as_suggestion(raw) if any(map(is_suggestion, sentences)) else raw


def substitute(record: Record, account: Account, *, types: str, tokens: str | None = None) -> Record:
    """The record with `_` for what a format cannot hold: the patterns `types`, and `tokens`, which serves tags too."""

    def mended(texts: list[str], pattern: str, what: str) -> list[str]:
        result = [*map(partial(re.compile(pattern).sub, "_"), texts)]
        account.note(f"{what} with a character that the format cannot hold, written as _", sum(map(ne, texts, result)))
        return result

    entities = record.entities or []
    names = mended([entity.type for entity in entities], types, "mentions' types")
    record = replace(record, entities=[replace(e, type=name) for e, name in zip(entities, names, strict=True)])
    if tokens:
        record.tokens = mended(record.words, tokens, "tokens")
        record.pos = record.pos and mended([tag or "_" for tag in record.pos], tokens, "POS tags")
    return record


def with_tokens(sentences: Iterable[Record], account: Account) -> Iterator[Record]:
    """The sentences that are not empty, for the formats in which an empty one would be a blank line."""
    for sentence in sentences:
        if sentence.words:
            yield sentence
        else:
            account.note("empty sentences, which the format cannot hold")
