"""The stage in which teachers label the training sentences and raw text, for a student to learn from."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path

import orjson
from msgspec.structs import replace

from nnertk.data import Mention, Record, documents
from nnertk.data.supervision import Labelled, Supervision
from nnertk.errors import InputError, plural
from nnertk.inference.model_tagger import ModelTagger
from nnertk.io.staging import write_errors
from nnertk.models import model_class
from nnertk.taggers.base import Tagger
from nnertk.taggers.voting import Verdict, verdicts
from nnertk.training.log import Listener
from nnertk.training.plan import Stage
from nnertk.training.stages.context import Context
from nnertk.training.stages.passages import sampled_sentences
from nnertk.training.stages.raw_text import closest_sentences

_BLOCK_WORDS = 50_000


def label(context: Context) -> None:
    device = str(context.device)
    teachers = [teacher.load(device) for teacher in context.teachers]
    teachers = teachers or [ModelTagger.load(context.work.artefact(Stage.FIRST_MODEL), device)]
    sentences = _sentences_to_label(context)
    context.listener.note(f"Labelling {_words(sentences)}.")
    for teacher in teachers:
        teacher.announce(sentences)
    unfinished = context.work.checkpoint(Stage.DISTIL).path
    write_labels(teachers, sentences, unfinished, context.listener)
    unfinished.rename(context.work.artefact(Stage.DISTIL))


def taught_sentences(context: Context) -> list[Labelled]:
    """The sentences that `label` labelled, with those labels."""
    plan = context.plan
    types = [type_ for type_ in plan.types if type_ not in plan.left_out]
    allows_unknown = model_class(plan.settings.model).learns_from_partial
    taught = read_labels(_sentences_to_label(context), context.work.artefact(Stage.DISTIL), types, allows_unknown)
    if not plan.leaves_inside_unknown:
        taught = [Labelled(sentence, labels._replace(open_inside=())) for sentence, labels in taught]
    if not context.gold and not any(labels.likely for _, labels in taught):
        cause = f"the teachers marked no mention, in the {plural(len(taught), 'sentence')} that they labelled"
        raise InputError("--teacher", cause, "Try them on some of the text with `nnertk predict`.")
    sources = "the gold, and from those labels" if context.gold else "the teachers' labels"
    context.listener.note(f"The student learns from {sources} on {_words([sentence for sentence, _ in taught])}.")
    return taught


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
            labels = [_encoded_verdict(verdict) for verdict in verdicts(teachers, block)]
            stream.write(orjson.dumps(labels) + b"\n")
            stream.flush()
            done += len(block)


def _encoded_verdict(verdict: Verdict) -> tuple[object, ...]:
    """A sentence as the file has it: its labels, the types that were asked for, and the spans that are open inside."""
    labels = [_encoded(mention, probability) for mention, probability in verdict.probabilities.items()]
    return labels, verdict.types, [span[:3] for span in verdict.open_inside]


def _encoded(mention: Mention, probability: float) -> tuple[object, ...]:
    """A label as the file has it: start, end, type and probability, and then each gap."""
    return mention.start, mention.end, mention.type, round(probability, 3), *mention.gaps


def read_labels(
    sentences: Sequence[Record], path: Path, types: Sequence[str], allows_unknown: bool = True
) -> list[Labelled]:
    """The sentences with the file's labels of these types, less those that no teacher answered for.

    A student that cannot leave a span unknown gets only the sentences that were labelled for every type.
    """
    names = {type_: type_ for type_ in types}  # All mentions share one copy of a name.

    @cache
    def blank(answered: tuple[str, ...]) -> Supervision:
        guessed_types = frozenset(types).intersection(answered)
        return Supervision(guessed_types=guessed_types, silent_types=frozenset(types) - guessed_types)

    labelled = []
    with path.open("rb") as stream:
        written = chain.from_iterable(map(orjson.loads, stream))
        for sentence, (labels, answered, open_spans) in zip(sentences, written, strict=True):
            supervision = blank(tuple(answered))
            if not supervision.guessed_types or (supervision.silent_types and not allows_unknown):
                continue
            probabilities = {
                Mention(start, end, names[type_], tuple(map(tuple, gaps))): probability
                for start, end, type_, probability, *gaps in labels
                if type_ in names
            }
            open_inside = tuple(
                Mention(start, end, names[type_])
                for start, end, type_ in open_spans
                if allows_unknown and type_ in names
            )
            supervision = supervision._replace(probabilities=probabilities, open_inside=open_inside)
            labelled.append(Labelled(sentence, supervision))
    return labelled


def _sentences_to_label(context: Context) -> list[Record]:
    sentences = [replace(sentence, entities=None, extra={}) for sentence in context.given_sentences]
    words = context.plan.raw_words_to_label
    if not words:
        return sentences
    passages = context.work.artefact(Stage.READ_RAW)
    if not sentences:
        return sampled_sentences(passages, words)
    return sentences + closest_sentences(passages, sentences, words)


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
