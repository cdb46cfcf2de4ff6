"""The baseline that a model must beat: tag every string that is a mention in training, with its commonest type.

python benchmarks/lookup.py TRAIN.jsonl TEST.jsonl | nnertk evaluate TEST.jsonl -
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from nnertk.data import Mention, Record
from nnertk.io.jsonl import annotated, read_records, write_records

Strings = dict[tuple[str, ...], str]


def learn(sentences: Iterable[Record]) -> Strings:
    seen: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for start, end, type_, _ in (mention for mention in set(sentence.mentions) if not mention.gaps):
            seen[tuple(sentence.words[start:end])][type_] += 1
    return {string: max(sorted(types), key=types.__getitem__) for string, types in seen.items()}


def tag(sentences: Iterable[Record], strings: Strings) -> Iterator[Record]:
    lengths = sorted({*map(len, strings)})
    for sentence in sentences:
        words = tuple(sentence.words)
        spans = ((start, start + length) for length in lengths for start in range(len(words) - length + 1))
        found = (Mention(start, end, type_) for start, end in spans if (type_ := strings.get(words[start:end])))
        yield replace(sentence, entities=list(map(sentence.entity, sorted(found))))


if __name__ == "__main__":
    train, test = map(Path, sys.argv[1:])
    write_records(tag(read_records(test), learn(annotated(read_records(train)))), Path("-"))
