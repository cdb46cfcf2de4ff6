"""What would stop a plan's runs, found before the first of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, filterfalse, product
from pathlib import Path
from typing import TYPE_CHECKING

from nnertk.errors import InputError, combine_errors
from nnertk.experiments.plan import NLTK_TAGGER
from nnertk.experiments.report import ENDINGS, report_path
from nnertk.experiments.runs import Experiment, Run
from nnertk.features.groups import choose_groups
from nnertk.features.pos import INSTALL_NLTK_TAGGER, first_without_pos, nltk_pos_tagger
from nnertk.inputs.pretrained import load_tokenizer, loading_encoder
from nnertk.io.datasets import load_annotated
from nnertk.io.reading import is_stream
from nnertk.io.staging import check_writable
from nnertk.io.writing import refuse_output_inside, refuse_to_overwrite_input

if TYPE_CHECKING:
    import torch


class _Faults(dict[str, InputError]):
    """Faults that are gathered, so that one message names each once."""

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(error)

    def add(self, error: InputError) -> None:
        self.setdefault(str(error), error)

    def raise_if_any(self) -> None:
        if self:
            raise combine_errors(self.values())


def check_files(experiment: Experiment, runs: Sequence[Run]) -> None:
    faults = _Faults()
    for run in {run.data: run for run in runs}.values():
        for path in filterfalse(Path.exists, run.recipe.inputs(experiment.data)):
            remedy = "Put it there, name its folder with --data, or choose other corpora with --corpus."
            faults.add(InputError(path, f"the corpus {run.corpus} needs this, and it is missing", remedy))
        if run.recipe.tagger == NLTK_TAGGER and not run.data.exists() and not nltk_pos_tagger():
            remedy = f"Install it: {INSTALL_NLTK_TAGGER}"
            faults.add(InputError(experiment.name, "NLTK's English tagger is not installed", remedy))
    for key, path in chain.from_iterable(run.settings.files.items() for run in runs):
        if not path.is_file():
            remedy = f"Put it there, or use --set {key}=FILE or --set {key}=train."
            faults.add(InputError(path, f"the file of {key} is missing", remedy))
    faults.raise_if_any()


def check_output(experiment: Experiment, runs: Sequence[Run]) -> None:
    """Check the output against all the plan's inputs, and not only those of the chosen runs."""
    output = experiment.output
    if is_stream(output) or (output.exists() and not output.is_dir()):
        raise InputError(output, "this is not a folder", "Choose another path for -o.")
    inputs = {path for corpus in experiment.plan.corpora.values() for path in corpus.inputs(experiment.data)}
    inputs |= {experiment.name, *(path for run in runs for path in run.settings.files.values())}
    refuse_output_inside(output, inputs)
    for ending in ENDINGS:
        refuse_to_overwrite_input(report_path(experiment, ending), inputs)
    check_writable(output / "runs")


def check_encoders(runs: Sequence[Run], devices: Sequence["torch.device"]) -> None:
    from nnertk.nn.devices import choose_dtype

    faults = _Faults()
    for settings in {(run.settings.encoder, run.settings.transformer.window): run.settings for run in runs}.values():
        if settings.has_transformer:
            with faults.collecting(), loading_encoder(settings.encoder) as place:
                load_tokenizer(settings.encoder, settings.transformer, place)
    for run, device in product(runs, devices):
        with faults.collecting():
            choose_dtype(run.settings.precision, device)
    faults.raise_if_any()


def check_data(experiment: Experiment, runs: Sequence[Run]) -> None:
    """Check the converted corpora."""
    from nnertk.models import model_class

    faults = _Faults()
    for folder, first in {run.data: run for run in runs}.items():
        place = f"{experiment.name}, corpus {first.corpus}"
        parts = first.parts()
        for part in sorted({"train", "test"} - parts.keys()):
            faults.add(InputError(place, f"it has no {part} part", f"Change its split, or give it `{part}`."))
        records = {part: load_annotated(path, part) for part, path in parts.items()}
        train = records.get("train", [])
        untagged = first_without_pos(train)
        for settings in {run.settings for run in runs if run.data == folder}:
            if settings.has_pos and untagged:
                faults.add(InputError(place, "its runs read POS tags, and it has none", "Give it a `tagger`."))
            elif settings.encoder == "features":
                with faults.collecting():
                    choose_groups(settings.features, train, model_class(settings.model).reads_spans)
    faults.raise_if_any()
