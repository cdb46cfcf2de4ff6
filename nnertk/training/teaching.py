"""Learning from other models: their mentions' probabilities, on the training sentences and on raw text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, starmap
from pathlib import Path

import orjson
from msgspec.structs import replace

from nnertk.config.settings import Settings
from nnertk.data import Mention, Record, documents
from nnertk.errors import InputError, first_few
from nnertk.inference.uncertain import Uncertain
from nnertk.io.staging import write_errors
from nnertk.storage.description import read_description
from nnertk.training.log import Listener
from nnertk.training.soft_labels import with_probabilities

_BLOCK_WORDS = 50_000
_TAUGHT_TO_GOLD, _STUDENT_EPOCHS = 12, 3

Labels = list[tuple[int, int, str, float]]
"""A sentence's possible mentions: start, end, type and probability."""


def check_teachers(folders: Sequence[Path], types: set[str], listener: Listener) -> None:
    """The student has the `types`. Each needs a teacher, or the raw text would teach that it never occurs."""
    taught = {type_ for folder in folders for type_ in read_description(folder).marked_types}
    if missing := sorted(types - taught):
        remedy = "Add a --teacher that does, or teach one the new types first with --init."
        raise InputError("--teacher", f"no teacher knows {first_few(missing)}, which the student must learn", remedy)
    if others := sorted(taught - types):
        listener.warn(f"Training has no mention of {first_few(others)}, so the student does not learn that.")


def write_labels(teachers: Sequence[Uncertain], sentences: Sequence[Record], path: Path, listener: Listener) -> None:
    """Add the teachers' mean probabilities to the file, a block on each line, after the whole lines that it has."""
    with write_errors(path), path.open("a+b") as stream:
        stream.seek(0)
        lines = [(len(line), len(orjson.loads(line))) for line in stream if line.endswith(b"\n")]
        stream.truncate(sum(size for size, _ in lines))
        done = sum(count for _, count in lines)
        for block in islice(_blocks(sentences), len(lines), None):
            listener.preparing("labelling", done, len(sentences))
            stream.write(orjson.dumps(_mean_labels(teachers, block)) + b"\n")
            stream.flush()
            done += len(block)


def _blocks(sentences: Sequence[Record]) -> Iterator[list[Record]]:
    block, words = list[Record](), 0
    for document in documents(sentences):
        block += document
        if (words := words + sum(len(sentence.words) for sentence in document)) >= _BLOCK_WORDS:
            yield block
            block, words = [], 0
    if block:
        yield block


def _mean_labels(teachers: Sequence[Uncertain], sentences: Sequence[Record]) -> list[Labels]:
    """A type's mean is over the teachers that know it."""
    knowing = Counter(type_ for teacher in teachers for type_ in teacher.predictor.types)
    return [
        [
            (m.start, m.end, m.type, round(sum(own.get(m, 0) for own in found) / knowing[m.type], 3))
            for m in sorted({*chain(*found)})
        ]
        for found in zip(*(teacher.probabilities(sentences) for teacher in teachers), strict=True)
    ]


def with_labels(sentences: Sequence[Record], path: Path, types: set[str], is_soft: bool) -> list[Record]:
    """The sentences with the file's labels of these types."""
    names, taught = {type_: type_ for type_ in types}, frozenset(types)  # All mentions share one copy of a name.

    def labelled(sentence: Record, labels: Labels) -> Record:
        wanted = {Mention(start, end, names[type_]): p for start, end, type_, p in labels if type_ in names}
        return with_probabilities(sentence, wanted, taught, is_soft)

    with path.open("rb") as stream:
        return [*starmap(labelled, zip(sentences, chain.from_iterable(map(orjson.loads, stream)), strict=True))]


def unlabelled(sentences: Sequence[Record]) -> list[Record]:
    return [replace(record, entities=None, extra={}) for record in _copy_of(sentences, "taught")]


def _copy_of(sentences: Sequence[Record], name: object) -> list[Record]:
    """The sentences in documents of their own, so that no passage joins them to the originals."""
    return [replace(record, file=f"{record.file}#{name}") for record in sentences]


def _gold_copies(gold: int, taught: int) -> int:
    return max(1, round(taught / _TAUGHT_TO_GOLD / gold))


def mixed(gold: Sequence[Record], taught: Sequence[Record]) -> list[Record]:
    """What a student learns from. The gold is repeated, so that it is not drowned."""
    copies = _gold_copies(len(gold), len(taught))
    return [*gold, *chain.from_iterable(_copy_of(gold, number) for number in range(1, copies)), *taught]


def student_settings(settings: Settings, gold: int, taught: int) -> Settings:
    """A student takes about as many steps as the gold alone would have had, or three epochs if that is more."""
    epochs = settings.loop.min_epochs
    gold_share = gold / (gold * _gold_copies(gold, taught) + taught)
    return settings.changed(min_epochs=max(min(_STUDENT_EPOCHS, epochs), round(epochs * gold_share)))
