"""Each sentence's probabilities from a model that has not seen it."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from nnertk.config.settings import Settings
from nnertk.data import Mention, Record, documents
from nnertk.data.folds import deal
from nnertk.errors import InputError
from nnertk.features.vectors import train_vectors, write_vectors
from nnertk.inference.uncertain import Uncertain
from nnertk.nn.devices import set_up_device
from nnertk.training.distributed import SINGLE_PROCESS
from nnertk.training.fitting import Fitter
from nnertk.training.log import Listener
from nnertk.training.partial import check_partial
from nnertk.training.prepare import check_inputs


def held_out_probabilities(
    sentences: Sequence[Record], settings: Settings, folds: int, device: torch.device, listener: Listener
) -> list[dict[Mention, float]]:
    check_partial(sentences, [], settings)
    check_inputs(sentences, settings)
    set_up_device(device, settings.precision)
    fold_of, found = _folds(sentences, folds, settings.seed), dict[int, dict[Mention, float]]()
    with TemporaryDirectory() as scratch:
        embedding = settings.embedding
        if settings.uses("vectors") and embedding.vectors == "train" and embedding.word_dim:  # Once for all folds.
            vectors = train_vectors((record.words for record in sentences), embedding.word_dim, settings.seed)
            write_vectors(vectors, path := Path(scratch, "vectors.bin"))
            settings = settings.changed(vectors=str(path))
        for fold in sorted(set(fold_of)):
            listener.preparing("cross-validating", fold, folds)
            train = [record for record, own in zip(sentences, fold_of, strict=True) if own != fold]
            numbers = [number for number, own in enumerate(fold_of) if own == fold]
            model, preprocessor, *_ = Fitter(train, [], None, device, None, SINGLE_PROCESS, Listener()).fit(settings)
            probabilities = Uncertain.of(model, preprocessor).probabilities([sentences[n] for n in numbers])
            found.update(zip(numbers, probabilities, strict=True))
    return [found[number] for number in range(len(sentences))]


def _folds(sentences: Sequence[Record], folds: int, seed: int) -> list[int]:
    """By document, or if those are too few by sentence. Copies of a sentence stay together."""
    groups = [*documents(sentences)]
    groups = groups if len(groups) >= 2 * folds else [[sentence] for sentence in sentences]
    first: dict[tuple[str, ...], int] = {}
    dealt = zip(groups, deal(len(groups), folds, seed), strict=True)
    fold_of = [first.setdefault(tuple(sentence.words), fold) for group, fold in dealt for sentence in group]
    if len({fold for fold, sentence in zip(fold_of, sentences, strict=True) if sentence.entities}) < 2:
        raise InputError("audit", "too few sentences have a mention to hold any out", "Give more annotated text.")
    return fold_of
