"""What writers share: a document's text rebuilt from its sentences, and names that a format cannot hold."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from msgspec.structs import replace

from nnertk.converters.suggestions import as_suggestion, is_suggestion
from nnertk.data import Account, Record, documents, gaps_of
from nnertk.data.records import at_characters

LOST_TAGS = "sentences whose POS tags are left out, since the first sentence has none"

_LONGEST_GAP = 16


def to_texts(records: Iterable[Record]) -> Iterator[Record]:
    """Each document as one raw record. A raw record stays as it is."""
    for document in documents(records):
        yield document[0] if document[0].tokens is None else _joined(document)


def _joined(sentences: list[Record]) -> Record:
    """The sentences as one raw record."""
    words = [word for sentence in sentences for word in sentence.words]
    spaced_words = [gap + word for gap, word in zip(_gaps_before(words, sentences), words, strict=True)]
    ends = list(accumulate(map(len, spaced_words)))
    offsets = [(end - len(word), end) for word, end in zip(words, ends, strict=True)]
    entities = []
    words_before = 0
    for sentence in sentences:
        for entity in sentence.entities or ():
            mention = entity.mention.shifted(words_before).in_characters(offsets)
            entities.append(at_characters(replace(entity, start=None, end=None, fragments=None), mention))
        words_before += len(sentence.words)
    raw = Record(doc_id=sentences[0].doc_id, text="".join(spaced_words), place=sentences[0].place)
    if any(sentence.entities is not None for sentence in sentences):
        raw.entities = entities
    return as_suggestion(raw) if any(map(is_suggestion, sentences)) else raw


def _gaps_before(words: list[str], sentences: list[Record]) -> list[str]:
    """The whitespace before each word. Words keep their offsets if they can; else a blank line follows a sentence."""
    gaps: list[str] = []
    for sentence in sentences:
        if sentence.words:
            gaps.append("\n\n" if gaps else "")
            gaps += gaps_of(sentence)

    offsets = [span for sentence in sentences for span in sentence.offsets or ()]
    if [end - start for start, end in offsets] != [len(word) for word in words]:
        return gaps
    sizes = [start - previous_end for (_, previous_end), (start, _) in pairwise([(0, 0), *offsets])]
    if not all(0 <= size <= _LONGEST_GAP for size in sizes):
        return gaps
    return [_resized(gap, size) for gap, size in zip(gaps, sizes, strict=True)]


def _resized(gap: str, size: int) -> str:
    if len(gap) == size:
        return gap
    return ("\n" if "\n" in gap else " ") * size


def substitute(record: Record, account: Account, *, types: str, tokens: str | None = None) -> Record:
    """A copy of the record, with `_` in place of the characters that a format cannot hold.

    Args:
        record: The record to write.
        account: Where the changes are counted.
        types: A regular expression for what an entity type may not have.
        tokens: The same for tokens and POS tags. Without it they stay as they are.
    """

    def substituted(texts: list[str], pattern: str, what: str) -> list[str]:
        forbidden = re.compile(pattern)
        result = [forbidden.sub("_", text) for text in texts]
        changed = sum(before != after for before, after in zip(texts, result, strict=True))
        account.note(f"{what} with a character that the format cannot hold, written as _", changed)
        return result

    entities = record.entities or []
    names = substituted([entity.type for entity in entities], types, "mentions' types")
    renamed = [replace(entity, type=name) for entity, name in zip(entities, names, strict=True)]
    record = replace(record, entities=renamed)
    if tokens:
        record.tokens = substituted(record.words, tokens, "tokens")
        if record.pos:
            record.pos = substituted([tag or "_" for tag in record.pos], tokens, "POS tags")
    return record


def with_tokens(sentences: Iterable[Record], account: Account) -> Iterator[Record]:
    """The sentences that are not empty, for the formats in which an empty one would be a blank line."""
    for sentence in sentences:
        if sentence.words:
            yield sentence
        else:
            account.note("empty sentences, which the format cannot hold")
