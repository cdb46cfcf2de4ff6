"""Each sentence's probabilities from a model that has not seen it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from nnertk.config.configure import Choice
from nnertk.config.resolve import configure
from nnertk.config.settings import Settings
from nnertk.data import Record, documents
from nnertk.data.folds import deal
from nnertk.data.reading import Reading, learn_tokenizer
from nnertk.data.supervision import Probabilities
from nnertk.errors import InputError, plural
from nnertk.features.vectors import train_vectors, vector_lines
from nnertk.inference.model_tagger import ModelTagger
from nnertk.io.scratch import scratch_file
from nnertk.nn.devices import check_precision
from nnertk.training.corpus import check_labels
from nnertk.training.counts import LabelCounts
from nnertk.training.fit import Materials, fit
from nnertk.training.log import Listener
from nnertk.training.plan import Facts, make_plan
from nnertk.training.prepare import check_inputs


def held_out_probabilities(
    sentences: Sequence[Record],
    choices: Sequence[Choice],
    preset: str | None,
    folds: int,
    device: torch.device,
    listener: Listener,
) -> list[Probabilities]:
    """Each fold's model follows the plan that `train` would make for all the sentences."""
    tokenizer = learn_tokenizer(sentences, configure(choices, preset).retokenize)
    labelled = [Reading.of(sentence, tokenizer).labelled() for sentence in sentences]
    plan = make_plan(choices, preset, Facts(LabelCounts.of(labelled)))
    check_labels(labelled, [], plan.types)
    check_inputs(sentences, plan.settings)
    check_precision(device, plan.settings.precision)
    fold_of = _folds(sentences, folds, plan.settings.seed)
    used_folds = sorted(set(fold_of))
    listener.note(f"Training {len(used_folds)} models, each without one fold of {plural(len(sentences), 'sentence')}.")
    found: dict[int, Probabilities] = {}
    with _with_shared_vectors([sentence for sentence, _ in labelled], plan.settings) as settings:
        for done, fold in enumerate(used_folds):
            train = [sentence for sentence, its_fold in zip(labelled, fold_of, strict=True) if its_fold != fold]
            held_out = [number for number, its_fold in enumerate(fold_of) if its_fold == fold]
            progress = _FoldProgress(listener, done, len(used_folds))
            fitted = fit(plan._replace(settings=settings), Materials(tokenizer, train), device, progress)
            probabilities = ModelTagger.of(fitted.predictor()).tag([sentences[number] for number in held_out])
            found.update(zip(held_out, probabilities, strict=True))
            listener.note(f"Fold {done + 1} of {len(used_folds)} is done.")
    return [found[number] for number in range(len(sentences))]


@dataclass
class _FoldProgress(Listener):
    """Hears one fold's training, and passes on only how far the whole has come."""

    listener: Listener
    done: int
    folds: int

    def progress(self, epoch: int, epochs: int, share: float) -> None:
        percent = round(100 * (epoch - 1 + share) / epochs)
        self.listener.preparing(f"fold {self.done + 1}/{self.folds}", 100 * self.done + percent, 100 * self.folds)


@contextmanager
def _with_shared_vectors(sentences: Sequence[Record], settings: Settings) -> Iterator[Settings]:
    """The settings, with word vectors that are trained once for all the folds."""
    embedding = settings.embedding
    if not settings.trains_vectors:
        yield settings
        return
    vectors = train_vectors((record.words for record in sentences), embedding.word_dim, settings.seed)
    with scratch_file() as path:
        with path.open("wb") as stream:
            stream.writelines(vector_lines(vectors))
        yield settings.changed(vectors=str(path))


def _folds(sentences: Sequence[Record], folds: int, seed: int) -> list[int]:
    """By document, or if those are too few by sentence. Copies of a sentence stay together."""
    groups = list(documents(sentences))
    groups = groups if len(groups) >= 2 * folds else [[sentence] for sentence in sentences]
    first: dict[tuple[str, ...], int] = {}
    dealt = zip(groups, deal(len(groups), folds, seed), strict=True)
    fold_of = [first.setdefault(tuple(sentence.words), fold) for group, fold in dealt for sentence in group]
    if len({fold for fold, sentence in zip(fold_of, sentences, strict=True) if sentence.entities}) < 2:
        raise InputError("audit", "too few sentences have a mention to hold any out", "Give more annotated text.")
    return fold_of
