"""An experiment's plan, as its TOML file states it."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from nnertk.config.settings import CountOrOff, user_path
from nnertk.data import PARTS
from nnertk.errors import InputError, suggest
from nnertk.experiments.measures import MEASURES
from nnertk.io.config_files import read_toml

NLTK_TAGGER = "nltk"

Sources = str | Annotated[list[str], Meta(min_length=1)]
Figures = dict[str, dict[str, dict[str, float]]]
"""By corpus, row and measure."""


class Corpus(Struct, kw_only=True, forbid_unknown_fields=True):
    source: Sources | None = None
    """Converted into the parts of its split. The next three each give one part, in place of the source's."""
    train: Sources | None = None
    dev: Sources | None = None
    test: Sources | None = None
    from_: str | None = field(default=None, name="from")
    variant: str | None = None
    split: str | None = None
    split_lists: str | None = None
    folds: Annotated[int, Meta(ge=3, le=100)] | None = None
    train_sentences: Annotated[int, Meta(ge=1)] | None = None
    """How many of the training sentences to keep, spread evenly over them."""
    tagger: str | None = None
    preset: str | None = None
    settings: dict[str, Any] = {}

    def sources(self, data: Path) -> dict[str, list[Path]]:
        """The paths under `source`, and under the name of each part that has its own."""
        paths = {}
        for key in ("source", *PARTS):
            names = getattr(self, key)
            if isinstance(names, str):
                names = [names]
            if names:
                paths[key] = [locate(data, name) for name in names]
        return paths

    def lists(self, data: Path) -> Path | None:
        return locate(data, self.split_lists) if self.split_lists else None

    def tagged_file(self, data: Path) -> Path | None:
        return locate(data, self.tagger) if self.tagger and self.tagger != NLTK_TAGGER else None

    def inputs(self, data: Path) -> list[Path]:
        sources = [path for paths in self.sources(data).values() for path in paths]
        return sources + [path for path in (self.lists(data), self.tagged_file(data)) if path]


class RowSpec(Struct, kw_only=True, forbid_unknown_fields=True):
    """One of the systems that are compared. A grid makes a row of the report for each of its points."""

    name: str = ""
    preset: str | None = None
    settings: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], Meta(min_length=1)]] = {}


class ExperimentSpec(Struct, kw_only=True, forbid_unknown_fields=True):
    """The whole file: every row is run on every corpus, with every seed."""

    title: str = ""
    notes: str = ""
    seeds: Annotated[list[CountOrOff], Meta(min_length=1)] = field(default_factory=lambda: [1])
    measures: Annotated[list[str], Meta(min_length=1)] = field(default_factory=lambda: ["precision", "recall", "f1"])
    mean: bool = False
    """Whether the tables end with each row's mean over the corpora."""
    settings: dict[str, Any] = {}
    corpora: Annotated[dict[str, Corpus], Meta(min_length=1)]
    rows: Annotated[list[RowSpec], Meta(min_length=1)] = field(default_factory=lambda: [RowSpec()])
    published: Figures = {}
    """Of the plan's own rows."""
    cited: Figures = {}
    """Of systems that are not run."""


def locate(data: Path, name: str) -> Path:
    return data / user_path(name)


def read_plan(path: Path) -> ExperimentSpec:
    try:
        plan = msgspec.convert(read_toml(path), ExperimentSpec)
    except msgspec.ValidationError as error:
        raise _misshapen(path, str(error)) from None
    for name, corpus in plan.corpora.items():
        _check_corpus(f"{path}, corpus {name}", name, corpus)
    measures = list(plan.measures)
    for rows in (*plan.published.values(), *plan.cited.values()):
        measures += [measure for figures in rows.values() for measure in figures]
    for measure in measures:
        if measure not in MEASURES:
            raise InputError(path, f"there is no measure '{measure}'", suggest(measure, MEASURES))
    for name in (*plan.published, *plan.cited):
        if name not in plan.corpora:
            raise InputError(path, f"there are figures for '{name}', but no such corpus", suggest(name, plan.corpora))
    return plan


def _misshapen(path: Path, message: str) -> InputError:
    cause, _, where = message.partition(" - at `$.")
    kind: type[Struct] = ExperimentSpec
    if where.startswith("corpora"):
        kind = Corpus
    elif where.startswith("rows"):
        kind = RowSpec
    place = f"{path}, {where.rstrip('`').replace('[...]', '')}" if where else path
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", cause, re.DOTALL):
        return InputError(place, f"there is no key '{unknown[1]}'", suggest(unknown[1], kind.__struct_encode_fields__))
    return InputError(place, cause.replace("Object missing", "it lacks the"), "docs/experiments.md lists the keys.")


def _check_corpus(place: str, name: str, corpus: Corpus) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise InputError(place, "the name cannot be that of a folder", "Use up to 64 letters, digits and hyphens.")
    has_parts = any((corpus.train, corpus.dev, corpus.test, corpus.split, corpus.split_lists))
    if corpus.folds and (corpus.source is None or has_parts):
        raise InputError(place, "folds are cut from a source, in place of any other parts", "Give it a source alone.")
    if corpus.source is None and (corpus.train is None or corpus.test is None):
        raise InputError(place, "it has no data", "Give it a source, or both train and test.")
    if corpus.source is None and (corpus.split or corpus.split_lists or corpus.variant):
        raise InputError(place, "there is no source to split", "Give it one, or leave out the split and the variant.")
