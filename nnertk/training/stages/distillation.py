"""The stage in which teachers label the training sentences and raw text, for a student to learn from."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import orjson
from msgspec.structs import replace

from nnertk.data import Mention, Record, documents
from nnertk.data.supervision import Labelled, Supervision
from nnertk.errors import plural
from nnertk.io.staging import write_errors
from nnertk.taggers.base import Tagger, mean_probabilities
from nnertk.taggers.model import ModelTagger
from nnertk.training.log import Listener
from nnertk.training.plan import Stage
from nnertk.training.stages.context import Context
from nnertk.training.stages.raw_text import closest_sentences

_BLOCK_WORDS = 50_000


def label(context: Context) -> None:
    folders = context.request.teachers or [context.work.artefact(Stage.FIRST_MODEL)]
    teachers = [ModelTagger.load(folder, str(context.device)) for folder in folders]
    sentences = _sentences_to_label(context)
    context.listener.note(f"Labelling {_words(sentences)}.")
    unfinished = context.work.checkpoint(Stage.DISTIL).path
    write_labels(teachers, sentences, unfinished, context.listener)
    unfinished.rename(context.work.artefact(Stage.DISTIL))


def taught_sentences(context: Context) -> list[Labelled]:
    """The sentences that `label` labelled, with those labels."""
    sentences = _sentences_to_label(context)
    context.listener.note(f"The student learns from the gold, and from those labels on {_words(sentences)}.")
    types = [type_ for type_ in context.plan.types if type_ not in context.plan.left_out]
    return read_labels(sentences, context.work.artefact(Stage.DISTIL), types)


def write_labels(teachers: Sequence[Tagger], sentences: Sequence[Record], path: Path, listener: Listener) -> None:
    """Add the teachers' mean probabilities to the file, a block on each line, after the whole lines that it has."""
    with write_errors(path), path.open("a+b") as stream:
        stream.seek(0)
        whole_lines = [len(line) for line in stream if line.endswith(b"\n")]
        stream.truncate(sum(whole_lines))
        blocks = _blocks(sentences)
        done = sum(map(len, islice(blocks, len(whole_lines))))
        for block in blocks:
            listener.preparing("labelling", done, len(sentences))
            labels = [
                [_encoded(mention, probability) for mention, probability in found.items()]
                for found in mean_probabilities(teachers, block)
            ]
            stream.write(orjson.dumps(labels) + b"\n")
            stream.flush()
            done += len(block)


def _encoded(mention: Mention, probability: float) -> tuple[object, ...]:
    """A label as the file has it: start, end, type and probability, and then each gap."""
    return mention.start, mention.end, mention.type, round(probability, 3), *mention.gaps


def read_labels(sentences: Sequence[Record], path: Path, types: Sequence[str]) -> list[Labelled]:
    """The sentences with the file's labels of these types."""
    names = {type_: type_ for type_ in types}  # All mentions share one copy of a name.
    guessed_types = frozenset(types)
    labelled = []
    with path.open("rb") as stream:
        for sentence, labels in zip(sentences, chain.from_iterable(map(orjson.loads, stream)), strict=True):
            probabilities = {
                Mention(start, end, names[type_], tuple(map(tuple, gaps))): probability
                for start, end, type_, probability, *gaps in labels
                if type_ in names
            }
            labelled.append(Labelled(sentence, Supervision(guessed_types=guessed_types, probabilities=probabilities)))
    return labelled


def _sentences_to_label(context: Context) -> list[Record]:
    sentences = [replace(sentence, entities=None, extra={}) for sentence in context.sentences]
    if words := context.plan.raw_words_to_label:
        sentences += closest_sentences(context.work.artefact(Stage.READ_RAW), context.sentences, words)
    return sentences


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


def _words(sentences: Sequence[Record]) -> str:
    return plural(sum(len(sentence.words) for sentence in sentences), "word")
