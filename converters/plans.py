"""Converting the corpora of an experiment's plan, and giving them POS tags."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from nnertk.converters.convert import NoSplitError, Report, convert
from nnertk.converters.detection import require_records
from nnertk.converters.options import Options, Variant
from nnertk.data import PARTS, Record, documents
from nnertk.data.folds import deal
from nnertk.errors import InputError, plural, suggest
from nnertk.experiments.plan import Corpus
from nnertk.experiments.runs import Experiment, Run
from nnertk.features.pos import add_pos, choose_pos_tagger
from nnertk.io.jsonl import read_records, write_records
from nnertk.io.staging import staged


def prepare_corpora(experiment: Experiment, runs: Sequence[Run], note: Report) -> None:
    """Each folder appears whole, and one that is there is kept."""
    for folder, run in {run.data: run for run in runs if not run.data.exists()}.items():
        note(f"Converting {run.corpus} into {folder}.")
        place = f"{experiment.name}, corpus {run.corpus}"
        try:
            _prepare(run.recipe, run.fold, experiment.data, folder, note)
        except NoSplitError as error:
            raise InputError(place, error.cause, "Give it `split` or `split_lists`.") from None
        except InputError as error:
            raise InputError(f"{place}: {error.place}", error.cause, error.remedy) from None


def _prepare(corpus: Corpus, fold: int | None, data: Path, folder: Path, note: Report) -> None:
    def report(text: str) -> None:
        note(text.replace(str(draft), str(folder)))  # Name the files that will stay.

    variant = (corpus.variant or Variant.DEFAULT).lower()
    if variant not in list(Variant):
        raise InputError(f"variant {variant}", "there is no such variant", suggest(variant, Variant))
    run = partial(convert, note=report, warn=report, from_=corpus.from_)
    with staged(folder) as draft:
        draft.mkdir()
        for part, paths in corpus.sources(data).items():
            if corpus.folds and fold:
                whole = draft / "all.jsonl"
                run(paths, whole, Options(variant=Variant(variant)))
                _cut_into_folds(whole, corpus.folds, fold)
            elif part == "source":
                run(paths, draft, Options(variant=Variant(variant)), split=corpus.split, split_lists=corpus.lists(data))
            else:
                run(paths, draft / f"{part}.jsonl", Options())
        if corpus.train_sentences:
            _thin_out(draft / "train.jsonl", corpus.train_sentences)
        if corpus.tagger:
            files = sorted(draft.glob("*.jsonl"))
            train = corpus.tagged_file(data)
            require_records([train] if train else [])
            add_pos(choose_pos_tagger(train, 1, note), files, files, note)


def _thin_out(path: Path, count: int) -> None:
    """Leave the file with this many of its sentences, spread evenly."""
    sentences = list(read_records(path))
    if len(sentences) < count:
        cause = f"the corpus has only {plural(len(sentences), 'training sentence')}"
        raise InputError(f"train_sentences = {count}", cause, "Lower it, or leave it out.")
    write_records((sentences[number * len(sentences) // count] for number in range(count)), path)


def _cut_into_folds(whole: Path, folds: int, fold: int) -> None:
    """Replace the file with its parts. One fold of whole documents is the test, and the next is dev."""
    found = list(documents(read_records(whole)))
    if len(found) < folds:
        raise InputError(
            f"folds = {folds}", f"the source has only {plural(len(found), 'document')}", "Use fewer folds."
        )
    held_out = {fold - 1: "test", fold % folds: "dev"}
    parts: dict[str, list[Record]] = {part: [] for part in PARTS}
    for number, document in zip(deal(len(found), folds, seed=1), found, strict=True):
        parts[held_out.get(number, "train")] += document
    for part, records in parts.items():
        write_records(records, whole.with_name(f"{part}.jsonl"))
    whole.unlink()
