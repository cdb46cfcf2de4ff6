"""A plan's corpora, made by the commands that a user would run: `convert`, then `features pos`."""

from collections.abc import Sequence
from pathlib import Path

from nnertk.cli.console import errors, note
from nnertk.cli.convert import NO_SPLIT, convert
from nnertk.cli.hand_crafted import pos
from nnertk.converters.support.options import Variant
from nnertk.errors import InputError, suggest, without_skipping
from nnertk.experiments.plan import Corpus
from nnertk.experiments.runs import Experiment, Run
from nnertk.io.writing import staged


def prepare_corpora(experiment: Experiment, runs: Sequence[Run]) -> None:
    """Each folder appears whole, and one that is there is kept."""
    for folder, run in {run.data: run for run in runs if not run.data.exists()}.items():
        corpus = run.recipe
        note(f"Converting {run.corpus} into {folder}.")
        try:
            with staged(folder) as draft:
                with errors.capture() as account:
                    _convert(corpus, experiment.data, draft)
                errors.file.write(account.get().replace(str(draft), str(folder)))  # Name the files that will stay.
                if corpus.tagger:
                    _tag(draft, corpus.tagged_file(experiment.data))
        except InputError as error:
            place = f"{experiment.name}, corpus {run.corpus}"
            if error.cause == NO_SPLIT:
                raise InputError(place, NO_SPLIT, "Give it `split` or `split_lists`.") from None
            raise InputError(f"{place}: {error.place}", error.cause, without_skipping(error.remedy)) from None


def _convert(corpus: Corpus, data: Path, folder: Path) -> None:
    if (variant := (corpus.variant or Variant.DEFAULT).lower()) not in [*Variant]:
        raise InputError(f"variant {variant}", "there is no such variant", suggest(variant, Variant))
    folder.mkdir()
    for part, paths in corpus.sources(data).items():
        if part == "source":
            lists = corpus.lists(data)
            convert(paths, folder, corpus.from_, split=corpus.split, split_lists=lists, variant=Variant(variant))
        else:
            convert(paths, folder / f"{part}.jsonl", corpus.from_)


def _tag(folder: Path, tagged_file: Path | None) -> None:
    pos(sorted(folder.glob("*.jsonl")), tagged := folder / "tagged", tagged_file)
    for path in sorted(tagged.iterdir()):
        path.replace(folder / path.name)
    tagged.rmdir()
