"""Training or dev data, read whole and checked."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from nnertk.data import Record
from nnertk.data.partial import coverage_of, with_coverage
from nnertk.data.raw import MisalignedMentions, as_raw, as_sentences
from nnertk.data.tokens import tokenize, with_plain_words
from nnertk.errors import InputError, plural, valid_utf8
from nnertk.io.datasets import Data, load_annotated, path_of
from nnertk.io.json import encode_json
from nnertk.io.reading import checksum, input_name
from nnertk.storage.lineage import DataFile

_MISALIGNED_SHARE = 0.01
"""From this share of the mentions on, those that only a cut inside a word made possible are worth a warning."""


class Corpus(NamedTuple):
    sentences: list[Record]
    summary: DataFile
    duplicates: int
    place: str
    records: Sequence[Record] = ()
    """As they were read. Only dev keeps them, to be scored as `evaluate` would."""

    @property
    def digest(self) -> str:
        """A digest of all that training reads, wherever the records came from."""
        read = [(record.doc_id, record.tokens, record.pos, record.mentions) for record in self.sentences]
        partial = [(number, record.extra) for number, record in enumerate(self.sentences) if record.extra]
        scores = [entity.score for record in self.sentences for entity in record.entities or () if entity.score]
        return hashlib.sha256(encode_json([*read, *partial, *scores])).hexdigest()


def read_dev(data: Data, report: Callable[[str], None]) -> Corpus:
    """Records that a model can be judged on."""
    corpus = read_corpus(data, "dev", report)
    for record in corpus.records:
        if any(entity.score is not None for entity in record.entities or ()):
            cause = "this dev record has a mention with a score, which is a guess and cannot judge a model"
            raise InputError(record.place, cause, "Review it, and then convert it with --no-suggestions.")
        if not coverage_of(record).complete:
            cause = "this dev record is complete for no type, so nothing in it counts as wrong"
            raise InputError(record.place, cause, "Give records that are labelled in full, at least for a type.")
    return corpus


def read_corpus(data: Data, part: str = "records", report: Callable[[str], None] = lambda _: None) -> Corpus:
    """The sentences of a file or of records. `part` names records in messages."""
    misaligned = MisalignedMentions()

    def counted(records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record.tokens and record.entities:  # `as_sentences` reports on raw records.
                misaligned.add(as_raw(record))
            yield record

    records = load_annotated(data, part)
    sentences = [*map(for_training, as_sentences(counted(records), report))]
    distinct = sum(len(set(record.mentions)) for record in sentences)
    place = input_name(path) if (path := path_of(data)) else part
    duplicates = sum(len(record.mentions) for record in sentences) - distinct
    if (share := misaligned.total / max(1, distinct + duplicates)) >= _MISALIGNED_SHARE:
        report(
            f"{misaligned} That is {share:.0%} of the mentions in {place}. Its words were cut to fit them, but in raw "
            "text a model cannot find such mentions. Correct their boundaries, or predict on tokens cut the same way."
        )
    name, sha256 = (valid_utf8(path.name), checksum(path)) if path else (part, None)
    summary = DataFile(name, sha256, len(sentences), distinct)
    return Corpus(sentences, summary, duplicates, place, records if part == "dev" else ())


def report_scored(records: Sequence[Record], report: Callable[[str], None]) -> None:
    if scored := [record for record in records if any(entity.score is not None for entity in record.entities or ())]:
        report(
            f"Mentions have a model's scores in {plural(len(scored), 'record')}, first at {scored[0].place}. They are "
            "taken as gold, so review them first."
        )


def for_training(sentence: Record) -> Record:
    """The sentence with only what training reads."""
    plain = msgspec.structs.replace(with_plain_words(sentence), text=None, offsets=None, extra={})
    return with_coverage(plain, coverage_of(sentence))


def read_corpora(train: Sequence[Data], dev: Data | None, report: Callable[[str], None]) -> dict[str, Corpus]:
    """By the names "train", "train 2" and so on, and "dev". Training must have a mention, and so must dev."""
    parts = {f"train {number}" if number > 1 else "train": data for number, data in enumerate(train, 1)}
    corpora = {part: read_corpus(data, part, report) for part, data in parts.items()}
    groups = [[*corpora.values()]]
    if dev is not None:
        corpora["dev"] = read_dev(dev, report)
        groups.append([corpora["dev"]])
    for group in groups:
        if not any(corpus.summary.mentions for corpus in group):
            place = ", ".join(corpus.place for corpus in group)
            raise InputError(place, "no record has a mention", "Give records with annotated entities.")
    return corpora


def has_own_tokens(sentences: Sequence[Record]) -> bool:
    """Whether nnertk's tokeniser would leave the tokens as they are."""
    return all(tokenize(word) == [word] for word in {word for record in sentences for word in record.words})


def describe(part: str, corpus: Corpus, types: set[str]) -> str:
    note = f"{part}: {plural(corpus.summary.sentences, 'sentence')}, {plural(corpus.summary.mentions, 'mention')}."
    if corpus.duplicates:
        note += f" Merged {plural(corpus.duplicates, 'duplicate')}."
    if guesses := sum(entity.score is not None for record in corpus.sentences for entity in record.entities or ()):
        note += f" {guesses:,} have a score, and are learned as guesses with that probability."
    if unseen := {mention.type for record in corpus.sentences for mention in record.mentions} - types:
        note += f" Training has no {', '.join(sorted(unseen))}, so those mentions will count as missed."
    return note
