"""Unlabelled text, cut into tokens once and kept on disk, so that memory does not grow with it."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, repeat
from pathlib import Path
from typing import NamedTuple

import orjson

from nnertk.data import Record
from nnertk.data.tokenizer import Tokenizer
from nnertk.errors import InputError, plural
from nnertk.inference.windows import windows
from nnertk.io.json import encode_json
from nnertk.io.writing import open_output
from nnertk.training.log import Listener

Passage = list[list[str]]
"""The words of some sentences that follow each other in one document."""

_PASSAGE_WORDS = 300
_RARE = ""
"""It stands for every word that training has at most once."""
_ADDED_LENGTH = 50
"""It keeps very short passages from winning by chance."""


class Ranked(NamedTuple):
    likeness: float
    offset: int
    """Where the passage starts in its file."""
    words: int


def write_passages(
    records: Iterable[Record], tokenizer: Tokenizer, path: Path, place: str, most_words: int, listener: Listener
) -> None:
    """A passage on each line."""
    words = 0
    with open_output(path) as stream:
        for passage in _passages(records, tokenizer):
            if words >= most_words:
                listener.warn(f"Only the first {plural(words, 'word')} of {place} are read, as max_raw_words says.")
                break
            stream.write(encode_json(passage) + b"\n")
            words += sum(map(len, passage))
            listener.preparing(f"reading raw text: {words:,} words", 0, None)
        if not words:
            raise InputError(place, "the raw text has no words", "Give --raw files that hold some text.")


def read_passages(path: Path, offsets: Iterable[int] | None = None) -> Iterator[Passage]:
    """All of them, or those that start at these bytes."""
    with path.open("rb") as stream:
        if offsets is None:
            yield from map(orjson.loads, stream)
        for offset in offsets or ():
            stream.seek(offset)
            yield orjson.loads(stream.readline())


def closest_passages(path: Path, train: Sequence[Record], words: int) -> list[Ranked]:
    """Passages of about this many words in all, from the one that is most like the training text.

    They are ranked as by Moore and Lewis (2010), with unigram models that know only the training words.
    """
    in_training = Counter(word.lower() for record in train for word in record.words)
    common = {word: times for word, times in in_training.items() if times > 1}
    common[_RARE] = 1 + in_training.total() - sum(common.values())
    in_raw = Counter(word if word in common else _RARE for passage in read_passages(path) for word in _lowered(passage))
    scale = in_raw.total() / in_training.total()
    log_ratios = {word: math.log(times / (in_raw[word] + 1) * scale) for word, times in common.items()}
    best: list[Ranked] = []
    words_held = 0
    offset = 0
    with path.open("rb") as stream:
        for line in stream:
            ratios = list(map(log_ratios.get, _lowered(orjson.loads(line)), repeat(log_ratios[_RARE])))
            heapq.heappush(best, Ranked(sum(ratios) / (len(ratios) + _ADDED_LENGTH), offset, len(ratios)))
            words_held += len(ratios)
            offset += len(line)
            while words_held - best[0].words >= words:
                words_held -= heapq.heappop(best).words
    return sorted(best, reverse=True)


def closest_sentences(passages: Path, train: Sequence[Record], words: int) -> list[Record]:
    """About this many words that are most like the training text, less the sentences that training has."""
    offsets = [passage.offset for passage in closest_passages(passages, train, words)]
    labelled = {tuple(sentence.words) for sentence in train}
    forms: dict[str, str] = {}  # One copy of each form saves most of the memory.
    return [
        Record(doc_id=number, tokens=[forms.setdefault(word, word) for word in sentence])
        for number, passage in enumerate(read_passages(passages, offsets))
        for sentence in passage
        if tuple(sentence) not in labelled
    ]


def sampled_sentences(path: Path, words: int) -> list[Record]:
    """Passages of about this many words in all, spread evenly over the text."""
    share = words / sum(len(sentence) for passage in read_passages(path) for sentence in passage)
    forms: dict[str, str] = {}  # One copy of each form saves most of the memory.
    sentences = []
    owed = 0.0
    for number, passage in enumerate(read_passages(path)):
        length = sum(map(len, passage))
        owed += share * length
        if owed > 0:
            owed -= length
            for sentence in passage:
                sentences.append(Record(doc_id=number, tokens=[forms.setdefault(word, word) for word in sentence]))
    return sentences


def _lowered(passage: Passage) -> Iterator[str]:
    return map(str.lower, chain.from_iterable(passage))


def _passages(records: Iterable[Record], tokenizer: Tokenizer) -> Iterator[Passage]:
    for _, document in groupby(_sentences(records, tokenizer), key=lambda pair: pair[0]):
        passage = Passage()
        length = 0
        for _, words in document:
            passage.append(words)
            if (length := length + len(words)) >= _PASSAGE_WORDS:
                yield passage
                passage = []
                length = 0
        if passage:
            yield passage


def _sentences(records: Iterable[Record], tokenizer: Tokenizer) -> Iterator[tuple[object, list[str]]]:
    """Each one's words, after a key for its document. A very long sentence comes in pieces."""
    for number, record in enumerate(records):
        document = record.doc_id if record.tokens is not None and record.doc_id is not None else number
        for window in windows(record, 0, tokenizer):
            words = window.sentence.words[window.starts.start : window.starts.stop]
            for first in range(0, len(words), _PASSAGE_WORDS):
                yield document, words[first : first + _PASSAGE_WORDS]
