"""From a plan to its runs. A folder is named after all that shapes it, so what is there is never out of date."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from nnertk import __version__
from nnertk.config.configure import Choice, checked_choice, for_decoding
from nnertk.config.defaults import Situation
from nnertk.config.feature_groups import parse_groups
from nnertk.config.resolve import configure, resolve
from nnertk.config.settings import KEYS, Settings
from nnertk.data import PARTS
from nnertk.errors import InputError, suggest
from nnertk.experiments.measures import Result
from nnertk.experiments.plan import Corpus, ExperimentSpec, locate
from nnertk.io.json import read_json
from nnertk.io.reading import checksum, files_below

MOST_RUNS = 10_000
RESULT = "result.json"
ERROR = "error.txt"


class Run(NamedTuple):
    corpus: str
    row: str
    point: dict[str, Any]
    """Its place in the row's grid."""
    settings: Settings
    """Of training, if the corpus is large. `train` decides from `choices` and `preset`, as for the command."""
    choices: tuple[Choice, ...]
    preset: str | None
    decoding: dict[str, Any]
    """What changes afterwards."""
    recipe: Corpus
    """With no tagger, unless the run reads tags."""
    data: Path
    model: Path
    folder: Path
    fold: int | None = None
    """From 1: the one that it is tested on."""

    def __str__(self) -> str:
        return f"{self.corpus}, {self.row}, seed {self.settings.seed}" + (f", fold {self.fold}" if self.fold else "")

    def parts(self) -> dict[str, Path]:
        return {part: path for part in PARTS if (path := self.data / f"{part}.jsonl").exists()}

    def result(self) -> Result | None:
        """Its result, or None if that is missing or damaged, so that the run is scored again."""
        try:
            return read_json(self.folder / RESULT, Result)
        except (OSError, ValueError):
            return None

    def error(self) -> str | None:
        return (self.folder / ERROR).read_text(encoding="utf-8") if (self.folder / ERROR).exists() else None


class _Cell(NamedTuple):
    """One row on one corpus, at one point of the row's grid."""

    corpus: str
    label: str
    point: dict[str, Any]
    choices: list[Choice]
    preset: str | None
    decoding: dict[str, Any]


@dataclass
class Experiment:
    """A plan, with what the user changed."""

    name: Path
    plan: ExperimentSpec
    data: Path
    output: Path
    changes: Sequence[Choice] = ()
    _used: set[Choice] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._fingerprint = cache(_fingerprint)

    def runs(self, corpora: Sequence[str] = (), rows: Sequence[str] = ()) -> list[Run]:
        """The runs of these corpora and rows, or of all. The settings of all are checked, and the files of none."""
        plan = self.plan
        _refuse_unknown("corpus", corpora, plan.corpora)
        points = sum(prod(map(len, row.grid.values())) for row in plan.rows)
        total = points * len(plan.seeds) * sum(corpus.folds or 1 for corpus in plan.corpora.values())
        if total > MOST_RUNS:
            raise InputError(self.name, f"{total:,} runs are past the limit of {MOST_RUNS:,}", "Split the plan.")
        cells = [cell for name in plan.corpora for cell in self._cells(name)]
        if unused := [choice for name in plan.corpora for choice in self._shared(name) if choice not in self._used]:
            cause = f"'{unused[0].key}' would have no effect: no row reads it, or each has its own"
            raise InputError(unused[0].place, cause, "Leave it out.")
        labels = list(dict.fromkeys(cell.label for cell in cells))
        _refuse_unknown("row", rows, labels)
        runs = []
        for cell in cells:
            if cell.corpus in (corpora or plan.corpora) and cell.label in (rows or labels):
                count = plan.corpora[cell.corpus].folds
                folds: Sequence[int | None] = range(1, count + 1) if count else [None]
                runs += [self._run(cell, seed, fold) for seed, fold in product(dict.fromkeys(plan.seeds), folds)]
        return runs

    def _shared(self, corpus: str) -> list[Choice]:
        """The choices that are not a row's own. They apply to the rows that read them."""
        of_corpus = self._choices(self.plan.corpora[corpus].settings, f"corpus {corpus}")
        return [*self._choices(self.plan.settings, "settings"), *of_corpus, *map(_not_the_seed, self.changes)]

    def _choices(self, values: dict[str, Any], where: str) -> list[Choice]:
        return [_not_the_seed(Choice(key, value, f"{self.name}, {where}")) for key, value in values.items()]

    def _cells(self, corpus: str) -> Iterator[_Cell]:
        labels: dict[object, str] = {}
        for row in self.plan.rows:
            for values in product(*row.grid.values()):
                point = dict(zip(row.grid, values, strict=True))
                label = ", ".join(filter(None, [row.name, *map(_assignment, point.items())])) or "default"
                preset = row.preset or self.plan.corpora[corpus].preset
                choices, decoding = self._settings(
                    corpus, preset, self._choices(row.settings | point, f"row '{label}'")
                )
                if label in labels.values():
                    raise InputError(self.name, f"two rows are named '{label}'", "Give each its own name.")
                outcomes = tuple(settings.changed(**decoding) for settings in _for_any_size(choices, preset))
                if (twin := labels.setdefault(outcomes, label)) != label:
                    cause = f"on {corpus}, the rows '{twin}' and '{label}' have the same settings"
                    raise InputError(self.name, cause, "Remove one.")
                yield _Cell(corpus, label, point, choices, preset, decoding)
        if unknown := [label for label in self.plan.published.get(corpus, ()) if label not in labels.values()]:
            remedy = f"A system that is not run belongs under [cited.{corpus}]. The rows: {'; '.join(labels.values())}."
            raise InputError(f"{self.name}, published.{corpus}", f"there is no row '{unknown[0]}'", remedy)

    def _settings(self, corpus: str, preset: str | None, of_row: list[Choice]) -> tuple[list[Choice], dict[str, Any]]:
        """The choices for training, and the changes for decoding. A row's own win, since they are what it compares."""
        row_keys = {choice.key for choice in of_row}
        shared = [choice for choice in self._shared(corpus) if choice.key not in row_keys]
        kind = configure([choice for choice in (*shared, *of_row) if choice.key in ("model", "encoder")], preset)
        shared = [choice for choice in shared if kind.uses(choice.key)]
        self._used.update(shared)
        choices = {choice.key: choice for choice in (*shared, *of_row)}.values()
        later = [choice for choice in choices if _needs_no_training(choice)]
        training = [choice for choice in choices if choice not in later]
        settings = configure(training, preset)
        for_decoding(settings, later)
        paths = {key: locate(self.data, str(path)) for key, path in settings.files.items()}
        if settings.has_transformer and (folder := locate(self.data, settings.encoder)).is_dir():
            paths["encoder"] = folder
        training += [Choice(key, str(path.absolute()), str(self.name)) for key, path in paths.items()]
        return training, {choice.key: choice.value for choice in later}

    def _run(self, cell: _Cell, seed: int, fold: int | None) -> Run:
        corpus = cell.corpus
        choices = (*cell.choices, Choice("seed", seed, str(self.name)))
        settings, if_small = _for_any_size(choices, cell.preset)
        recipe = replace(self.plan.corpora[corpus], preset=None, settings={})
        groups = parse_groups(settings.features.groups)[0] if settings.encoder == "features" else []
        if not settings.embedding.pos_dim and not any(group.startswith("pos") for group in groups):
            recipe.tagger = None
        inputs = [self._fingerprint(path) for path in recipe.inputs(self.data)]
        data = _named(corpus, __version__, recipe, fold, inputs)
        # A file counts by its content, wherever it is.
        files = settings.files | ({"encoder": Path(settings.encoder)} if Path(settings.encoder).is_absolute() else {})
        contents = {key: self._fingerprint(path) for key, path in files.items()}
        model = _named(corpus, data, settings.as_dict() | contents, if_small.as_dict() | contents)
        run = _named(corpus, model, settings.as_dict() | contents | cell.decoding)
        return Run(
            corpus=corpus,
            row=cell.label,
            point=cell.point,
            settings=settings,
            choices=choices,
            preset=cell.preset,
            decoding=cell.decoding,
            recipe=recipe,
            data=self.output / "corpora" / data,
            model=self.output / "models" / model,
            folder=self.output / "runs" / run,
            fold=fold,
        )


def _for_any_size(choices: Sequence[Choice], preset: str | None) -> list[Settings]:
    """The settings for a large and for a small corpus. A run is named before its corpus is converted."""
    return [resolve(choices, preset, Situation(is_small=is_small)).settings for is_small in (False, True)]


def _needs_no_training(choice: Choice) -> bool:
    """Of the decoding settings, training reads `precision`, and whether `prune_margin` is `none`."""
    if choice.key == "precision" or (choice.key, choice.value) == ("prune_margin", "none"):
        return False
    return KEYS[choice.key].about.decoding and choice.value != "auto"


def _refuse_unknown(kind: str, names: Sequence[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"--{kind} {unknown[0]}", f"the plan has no such {kind}", suggest(unknown[0], known))


def _not_the_seed(choice: Choice) -> Choice:
    if choice.key == "seed":
        raise InputError(choice.place, "a plan has seeds, and no one seed", "Write seeds = [1, 2], or use --seeds.")
    return checked_choice(choice)


def _assignment(pair: tuple[str, Any]) -> str:
    key, value = pair
    return f"{key}={str(value).lower() if isinstance(value, bool) else value}"


def _fingerprint(path: Path) -> list[tuple[str, str | None]]:
    """Each file's name and checksum. Names count inside a folder, where they decide parts and document ids."""
    files = files_below(path) if path.is_dir() else [path]
    return [(file.relative_to(path).as_posix(), checksum(file)) for file in files]


def _named(corpus: str, *facts: object) -> str:
    return f"{corpus}-{hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]}"
