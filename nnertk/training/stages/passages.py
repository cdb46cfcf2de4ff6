"""Unlabelled text, cut into tokens once and kept on disk, so that memory does not grow with it."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, repeat
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import orjson

from nnertk.data import Record
from nnertk.data.reading import spacing_of
from nnertk.data.tokenizer import Tokenizer
from nnertk.errors import InputError, plural
from nnertk.inference.windows import windows
from nnertk.io.json import encode_json
from nnertk.io.writing import open_output
from nnertk.training.log import Listener

Passage = list[list[str]]
"""The words of some sentences that follow each other in one document."""
_Texts = list[str | None]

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
    """On each line a passage, and its sentences' texts, from which a teacher takes their spacing."""
    words = 0
    with open_output(path) as stream:
        for passage, texts in _passages(records, tokenizer):
            if words >= most_words:
                listener.warn(f"Only the first {plural(words, 'word')} of {place} are read, as max_raw_words says.")
                break
            stream.write(encode_json([passage, texts]) + b"\n")
            words += sum(map(len, passage))
            listener.preparing(f"reading raw text: {words:,} words", 0, None)
        if not words:
            raise InputError(place, "the raw text has no words", "Give --raw files that hold some text.")


def read_passages(path: Path, offsets: Iterable[int] | None = None) -> Iterator[Passage]:
    """All of them, or those that start at these bytes."""
    return (passage for passage, _ in _read_with_texts(path, offsets))


def _read_with_texts(path: Path, offsets: Iterable[int] | None = None) -> Iterator[tuple[Passage, _Texts]]:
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
            ratios = list(map(log_ratios.get, _lowered(orjson.loads(line)[0]), repeat(log_ratios[_RARE])))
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
    sentences = _records(_read_with_texts(passages, offsets))
    return [sentence for sentence in sentences if tuple(sentence.words) not in labelled]


def sampled_sentences(path: Path, words: int) -> list[Record]:
    """Passages of about this many words in all, spread evenly over the text."""
    share = words / sum(len(sentence) for passage in read_passages(path) for sentence in passage)

    def sample() -> Iterator[tuple[Passage, _Texts]]:
        owed = 0.0
        for passage, texts in _read_with_texts(path):
            length = sum(map(len, passage))
            owed += share * length
            if owed > 0:
                owed -= length
                yield passage, texts

    return list(_records(sample()))


def _records(passages: Iterable[tuple[Passage, _Texts]]) -> Iterator[Record]:
    """Each passage is a document."""
    forms: dict[str, str] = {}  # One copy of each form saves most of the memory.
    for number, (passage, texts) in enumerate(passages):
        for words, text in zip(passage, texts, strict=True):
            yield Record(doc_id=number, text=text, tokens=[forms.setdefault(word, word) for word in words])


def _lowered(passage: Passage) -> Iterator[str]:
    return map(str.lower, chain.from_iterable(passage))


def _passages(records: Iterable[Record], tokenizer: Tokenizer) -> Iterator[tuple[Passage, _Texts]]:
    for _, document in groupby(_sentences(records, tokenizer), key=itemgetter(0)):
        passage = Passage()
        texts = _Texts()
        length = 0
        for _, words, text in document:
            passage.append(words)
            texts.append(text)
            length += len(words)
            if length >= _PASSAGE_WORDS:
                yield passage, texts
                passage = []
                texts = []
                length = 0
        if passage:
            yield passage, texts


def _sentences(records: Iterable[Record], tokenizer: Tokenizer) -> Iterator[tuple[object, list[str], str | None]]:
    """A key for each one's document, its words and its text. A very long sentence comes in pieces."""
    for number, record in enumerate(records):
        document = record.doc_id if record.tokens is not None and record.doc_id is not None else number
        for window in windows(record, 0, tokenizer):
            for first in window.starts[::_PASSAGE_WORDS]:
                part = slice(first, min(first + _PASSAGE_WORDS, window.starts.stop))
                yield document, window.sentence.words[part], spacing_of(window.sentence, part)
