"""Training or dev data, read whole and checked."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import msgspec

from nnertk.data import Record
from nnertk.data.partial import coverage_of, with_coverage
from nnertk.data.raw import as_sentences
from nnertk.data.reading import Reading, spelled
from nnertk.data.supervision import Labelled
from nnertk.data.tokenizer import Tokenizer
from nnertk.data.tokens import tokenize
from nnertk.errors import InputError, plural, suggest, valid_utf8
from nnertk.io.datasets import Data, load_annotated, path_of
from nnertk.io.json import encode_json
from nnertk.io.reading import checksum, input_name
from nnertk.storage.lineage import DataFile


@dataclass
class Corpus:
    sentences: list[Record]
    summary: DataFile
    duplicates: int
    place: str
    records: Sequence[Record] = ()
    """As they were read. Only dev keeps them, to be scored as `evaluate` would."""

    def read_by(self, tokenizer: Tokenizer) -> list[Labelled]:
        return [Reading.of(sentence, tokenizer).labelled() for sentence in self.sentences]

    @property
    def digest(self) -> str:
        """A digest of all that training reads, wherever the records came from."""
        read = [
            (record.doc_id, record.text, record.tokens, record.pos, record.mentions, record.extra)
            for record in self.sentences
        ]
        scores = [entity.score for record in self.sentences for entity in record.entities or ()]
        return hashlib.sha256(encode_json([read, scores])).hexdigest()


def read_corpus(data: Data, part: str = "records", report: Callable[[str], None] = lambda _: None) -> Corpus:
    """The sentences of a file or of records. `part` names records in messages."""
    records = load_annotated(data, part)
    sentences = [for_training(sentence) for sentence in as_sentences(records, report)]
    mentions = sum(len(sentence.mentions) for sentence in sentences)
    distinct = sum(len(set(sentence.mentions)) for sentence in sentences)
    if path := path_of(data):
        place = input_name(path)
        summary = DataFile(valid_utf8(path.name), checksum(path), len(sentences), distinct)
    else:
        place = part
        summary = DataFile(part, None, len(sentences), distinct)
    return Corpus(sentences, summary, mentions - distinct, place, records if part == "dev" else ())


def read_training_files(files: Sequence[Data], report: Callable[[str], None]) -> dict[str, Corpus]:
    """By the names "train", "train 2" and so on. If there are any, one must have a mention."""
    corpora = {}
    for number, data in enumerate(files, 1):
        part = "train" if number == 1 else f"train {number}"
        corpora[part] = read_corpus(data, part, report)
    if corpora:
        _require_mentions(corpora.values())
    return corpora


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
    _require_mentions([corpus])
    return corpus


def _require_mentions(corpora: Collection[Corpus]) -> None:
    if not any(corpus.summary.mentions for corpus in corpora):
        place = ", ".join(corpus.place for corpus in corpora)
        raise InputError(place, "no record has a mention", "Give records with annotated entities.")


def check_labels(train: Sequence[Labelled], dev: Sequence[Labelled], model_types: Collection[str]) -> None:
    """Refuse partial records that training would misread."""
    for sentence, supervision in train:
        if both := supervision.true & supervision.false:
            mention = min(both)
            words = " ".join(mention.words_in(sentence.words))
            cause = f"'{words}' is both a mention of {mention.type} and rejected as one"
            raise InputError(sentence.place, cause, "Remove one of the two.")
    types = {*model_types, *(mention.type for _, supervision in dev for mention in supervision.true)}
    for sentence, supervision in (*train, *dev):
        if not isinstance(supervision.complete, bool) and (strange := sorted(supervision.complete - types)):
            cause = f"the record is complete for '{strange[0]}', a type of which training has no mention"
            raise InputError(sentence.place, cause, suggest(strange[0], types))


def report_scored(records: Sequence[Record], report: Callable[[str], None]) -> None:
    if scored := [record for record in records if any(entity.score is not None for entity in record.entities or ())]:
        report(
            f"Mentions have a model's scores in {plural(len(scored), 'record')}, first at {scored[0].place}. They are "
            "guesses, and are checked like labels."
        )


def for_training(sentence: Record) -> Record:
    """The sentence with only what training reads. Its text stands in for its offsets, which take more memory."""
    text = spelled(sentence)[0] if sentence.offsets and sentence.text is None else sentence.text
    plain = msgspec.structs.replace(sentence, text=text, offsets=None, extra={})
    return with_coverage(plain, coverage_of(sentence))


def has_own_tokens(sentences: Sequence[Record]) -> bool:
    """Whether nnertk's tokeniser would leave the tokens as they are."""
    words = {word for sentence in sentences for word in sentence.words}
    return all(tokenize(word) == [word] for word in words)


def describe(part: str, corpus: Corpus, labelled: Sequence[Labelled], types: Collection[str]) -> str:
    note = f"{part}: {plural(corpus.summary.sentences, 'sentence')}, {plural(corpus.summary.mentions, 'mention')}."
    if corpus.duplicates:
        note += f" Merged {plural(corpus.duplicates, 'duplicate')}."
    if guesses := sum(len(supervision.probabilities) for _, supervision in labelled):
        note += f" {guesses:,} have a score, and are learned as guesses with that probability."
    if unreachable := sum(len(supervision.unreachable) for _, supervision in labelled):
        outcome = "count as missed" if part == "dev" else "are left out"
        note += f" {unreachable:,} start or end inside a word that the model does not cut, and {outcome}."
    if unseen := {mention.type for sentence in corpus.sentences for mention in sentence.mentions}.difference(types):
        note += f" Training has no {', '.join(sorted(unseen))}, so those mentions will count as missed."
    return note
