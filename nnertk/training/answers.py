"""The file of the teachers' answers. Its first line describes them, and each other holds a block of sentences."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from sys import intern
from typing import Any

import orjson

from nnertk.data import Mention, Record, documents
from nnertk.io.staging import write_errors
from nnertk.io.writing import open_output
from nnertk.taggers.base import Answer, Tagger
from nnertk.taggers.voting import Voter
from nnertk.training.log import Listener

_BLOCK_WORDS = 50_000


def ask(teachers: Sequence[Tagger], sentences: Sequence[Record], path: Path, listener: Listener) -> None:
    """Add the teachers' answers to the file, after the whole lines that it has."""
    with write_errors(path), path.open("a+b") as stream:
        stream.seek(0)
        whole_lines = [len(line) for line in stream if line.endswith(b"\n")]
        stream.truncate(sum(whole_lines))
        if not whole_lines:
            stream.write(_voters_line(Voter(teacher.types, teacher.can_nest) for teacher in teachers))
        blocks = _blocks(sentences)
        done = sum(map(len, islice(blocks, len(whole_lines[1:]))))
        for block in blocks:
            listener.preparing("labelling", done, len(sentences))
            stream.write(_answers_line(zip(*(teacher.tag(block) for teacher in teachers), strict=True)))
            stream.flush()
            done += len(block)


def write_answers(voters: Iterable[Voter], answers: Iterable[Sequence[Answer]], path: Path) -> None:
    with open_output(path) as stream:
        stream.write(_voters_line(voters))
        stream.writelines(_answers_line([of_sentence]) for of_sentence in answers)


def read_voters(path: Path) -> list[Voter]:
    with path.open("rb") as stream:
        return [Voter(*fields) for fields in orjson.loads(stream.readline())]


def read_answers(path: Path) -> Iterator[list[Answer]]:
    """For each sentence, each teacher's."""
    with path.open("rb") as stream:
        for of_sentence in chain.from_iterable(map(orjson.loads, islice(stream, 1, None))):
            yield list(map(_decoded, of_sentence))


def _voters_line(voters: Iterable[Voter]) -> bytes:
    return orjson.dumps(list(map(tuple, voters))) + b"\n"


def _answers_line(answers: Iterable[Sequence[Answer]]) -> bytes:
    return orjson.dumps([list(map(_encoded, of_sentence)) for of_sentence in answers]) + b"\n"


def _encoded(answer: Answer) -> list[tuple[object, ...]] | None:
    """Each mention's start, end, type and probability, and then each of its gaps."""
    if answer is None:
        return None
    return [(start, end, type_, round(p, 3), *gaps) for (start, end, type_, gaps), p in sorted(answer.items())]


def _decoded(rows: list[list[Any]] | None) -> Answer:
    if rows is None:
        return None
    # All mentions share one copy of a type's name.
    return {Mention(start, end, intern(type_), tuple(map(tuple, gaps))): p for start, end, type_, p, *gaps in rows}


def _blocks(sentences: Sequence[Record]) -> Iterator[list[Record]]:
    """Runs of whole documents."""
    block: list[Record] = []
    words = 0
    for document in documents(sentences):
        block += document
        words += sum(len(sentence.words) for sentence in document)
        if words >= _BLOCK_WORDS:
            yield block
            block = []
            words = 0
    if block:
        yield block
