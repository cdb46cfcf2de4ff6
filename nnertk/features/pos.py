"""NLTK's perceptron POS tagger, trained on the user's own tags and stored as plain data."""

import random
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from nnertk.data import Record
from nnertk.data.raw import as_sentences
from nnertk.data.tokens import with_plain_words
from nnertk.errors import InputError, plural
from nnertk.io.jsonl import encode_record, read_records
from nnertk.io.reading import input_name
from nnertk.io.writing import open_output

INSTALL_NLTK_TAGGER = "python -m nltk.downloader averaged_perceptron_tagger_eng"


class PosTaggerData(Struct):
    weights: dict[str, dict[str, float]]
    fixed: dict[str, str]
    """Frequent words that always have one tag."""
    tags: list[str]


@dataclass
class PosTagger:
    data: PosTaggerData

    @cached_property
    def _perceptron(self) -> Any:
        from nltk.tag.perceptron import PerceptronTagger

        perceptron = PerceptronTagger(load=False)
        perceptron.model.weights = self.data.weights
        perceptron.tagdict = self.data.fixed
        perceptron.classes = perceptron.model.classes = set(self.data.tags)
        return perceptron

    def __call__(self, words: list[str]) -> list[str]:
        return [tag for _, tag in self._perceptron.tag(words)]


def train_pos_tagger(sentences: Iterable[Record], seed: int) -> PosTagger:
    from nltk.tag.perceptron import PerceptronTagger

    perceptron = PerceptronTagger(load=False)
    state = random.getstate()
    random.seed(seed)  # NLTK shuffles with the global generator.
    try:
        perceptron.train([list(zip(s.words, s.pos or (), strict=True)) for s in sentences if s.words], nr_iter=5)
    finally:
        random.setstate(state)
    weights = {feature: row for feature, row in perceptron.model.weights.items() if row}
    return PosTagger(PosTaggerData(weights, perceptron.tagdict, sorted(perceptron.classes)))


def nltk_pos_tagger() -> PosTagger | None:
    """NLTK's English model, if the user has installed it. It is never downloaded."""
    from nltk.tag.perceptron import PerceptronTagger

    try:
        perceptron = PerceptronTagger()
    except LookupError:
        return None
    return PosTagger(PosTaggerData(perceptron.model.weights, perceptron.tagdict, sorted(perceptron.classes)))


def choose_pos_tagger(train: Path | None, seed: int, report: Callable[[str], None]) -> PosTagger:
    """A tagger trained on the file `train`, or else NLTK's."""
    if train is None:
        if tagger := nltk_pos_tagger():
            return tagger
        remedy = f"Add --train TAGGED.jsonl, or install it: {INSTALL_NLTK_TAGGER}"
        raise InputError("features pos", "NLTK's English tagger is not installed", remedy)
    sentences = [with_plain_words(record) for record in as_sentences(read_records(train), report) if record.words]
    untagged = first_without_pos(sentences)
    if untagged or not sentences:
        place = untagged.place if untagged else input_name(train)
        raise InputError(place, 'there is no "pos" to learn from', "Give --train a tagged file.")
    return train_pos_tagger(sentences, seed)


def first_without_pos(sentences: Iterable[Record]) -> Record | None:
    return next((record for record in sentences if record.words and record.pos is None), None)


def add_pos(tagger: PosTagger, files: Sequence[Path], targets: Sequence[Path], report: Callable[[str], None]) -> None:
    """Write each file to its target with new tags. No target appears before the end, so it may replace its file."""
    sentences = 0
    with ExitStack() as stack:
        streams = {target: stack.enter_context(open_output(target)) for target in set(targets)}
        for path, target in zip(files, targets, strict=True):
            for record in as_sentences(read_records(path), report):
                record.pos = tagger(with_plain_words(record).words)
                streams[target].write(encode_record(record))
                sentences += 1
    report(f"Tagged {plural(sentences, 'sentence')}.")
