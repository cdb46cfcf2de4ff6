"""Passages: neighbouring sentences of a document, which a model reads as one sentence."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, chain

from nnertk.data.examples import Example
from nnertk.data.records import Entity, Mention, Record, at_tokens


def to_passages(
    sentences: Iterable[Example], most: int, length_of: Callable[[list[str]], int] = len
) -> Iterator[Example]:
    """Passages whose length is up to `most`, where each sentence counts one more. A longer one stays whole. Lazy."""
    held: list[Example] = []
    size = 0
    for sentence in sentences:
        document = sentence.record.document
        length = length_of(sentence.words) + 1
        if held and (size + length > most or document is None or document != held[0].record.document):
            yield _joined(held)
            held = []
            size = 0
        held.append(sentence)
        size += length
    if held:
        yield _joined(held)


def _joined(sentences: list[Example]) -> Example:
    starts = list(accumulate((len(sentence.words) for sentence in sentences[:-1]), initial=0))
    entities = [
        at_tokens(Entity(type=mention.type), mention.shifted(first))
        for first, sentence in zip(starts, sentences, strict=True)
        for mention in sentence.record.mentions
    ]
    words = list(chain.from_iterable(sentence.words for sentence in sentences))
    record = Record(tokens=words, entities=entities, place=sentences[0].record.place)
    pos = list(chain.from_iterable(sentence.pos or () for sentence in sentences))
    parts = [sentence.record for sentence in sentences]
    return Example(record, pos, sentences[0].before, sentences[-1].after, starts=starts, parts=parts)


def is_in_one_sentence(passage: Example, start: int, end: int) -> bool:
    return bisect_right(passage.starts, start) == bisect_right(passage.starts, end - 1)


def by_sentence(passage: Example, found: Mapping[Mention, float]) -> list[Mapping[Mention, float]]:
    """A passage's mentions, each counted from the start of its own sentence."""
    if len(passage.starts) == 1:
        return [found]
    parts: list[dict[Mention, float]] = [{} for _ in passage.starts]
    for mention, score in found.items():
        number = bisect_right(passage.starts, mention.start) - 1
        parts[number][mention.shifted(-passage.starts[number])] = score
    return list(parts)
