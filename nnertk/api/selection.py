"""Active learning: choosing the texts to label next."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from nnertk.annotation.select import select_texts
from nnertk.api.arguments import FieldNames, Paths, as_paths, input_options
from nnertk.api.earlier_guesses import EarlierGuesses
from nnertk.api.reporting import LOG, Progress, no_progress
from nnertk.api.tagged_output import TaggedOutput, input_folders, model_parts, read_again
from nnertk.data import Record
from nnertk.data.renaming import Renames
from nnertk.inference.recognizer import Recognizer
from nnertk.io.datasets import Data, RecordLike, StrPath, load_records, to_records
from nnertk.io.labelled import list_labelled, read_labelled
from nnertk.io.record_tables import CHOSEN_TEXTS
from nnertk.io.texts import list_files, raise_errors, read_items
from nnertk.storage.hub import tagger_path


def select(
    model: StrPath,
    texts: Iterable[RecordLike],
    n: int,
    *,
    labelled: Data = (),
    rename: Renames | None = None,
    device: str = "auto",
) -> list[Record]:
    """Choose the texts that are most worth labelling: those that the model is least sure of, without near-duplicates.

    Args:
        model: A model folder or `hf://owner/name`, which may be a token classifier's, or an LLM's TOML file.
        texts: The pool of texts or records to choose from.
        n: How many to choose.
        labelled: A JSONL file or records, whose texts are left out of the pool.
        rename: New names for the suggestions' types, as in `{"LOC": "GPE"}`. An empty one leaves the type out.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.

    Returns:
        At most `n` records, the best first, each with the model's suggestions.

    Example:
        >>> chosen = nnertk.select("model", nnertk.read("pool.jsonl"), 50, labelled="train.jsonl")
    """
    pool = to_records(texts, "texts")
    load = partial(Recognizer.load, model, device=device, rename=rename)
    return select_texts(load, pool, n, load_records(labelled, "labelled"), LOG.info)


def select_files(
    model: StrPath,
    inputs: Paths,
    n: int,
    output: StrPath,
    *,
    labelled: Paths = (),
    format: str | None = None,
    fields: FieldNames | None = None,
    header: bool | None = None,
    to: str | None = None,
    rename: Renames | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> list[Record]:
    """Do as `select` does, from files to a file. The output never replaces an input, the model or a file of labels.

    Args:
        model: A model folder or `hf://owner/name`, which may be a token classifier's, or an LLM's TOML file.
        inputs: The pool: files or folders, of any kind that `read` takes.
        n: How many texts to choose.
        output: The file to write. A table has a row for each text.
        labelled: Files or folders whose texts are left out of the pool.
        format: The format of the inputs, as for `read`.
        fields: The key or column that holds each part, as for `read`.
        header: Whether a table has a header row, as for `read`.
        to: The format to write, as for `write`. By default the output's name decides.
        rename: New names for the suggestions' types, as in `{"LOC": "GPE"}`. An empty one leaves the type out.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        progress: Hears how many texts of the pool have been read.

    Returns:
        The records that were written.

    Example:
        >>> nnertk.select_files("model", "pool.jsonl", 50, "tasks.json", to="label-studio")
    """
    paths = as_paths(inputs, "inputs")
    options = input_options(format, fields, header)
    folder = tagger_path(model)
    files = list_files(paths, options, LOG.warning)
    labelled_files = list_labelled(as_paths(labelled, "labelled") if labelled else (), options, LOG.warning)
    target = TaggedOutput.parse(Path(output), to, CHOSEN_TEXTS)
    protected = model_parts(folder) + input_folders(paths, target.path, options)
    target.check(map(Path, files + labelled_files), protected, EarlierGuesses(read_again(files, options)))
    pool = _counted(raise_errors(read_items(files, options, LOG.warning)), progress or no_progress)
    load = partial(Recognizer.load, folder, device=device, rename=rename)
    chosen = select_texts(load, pool, n, read_labelled(labelled_files, options, LOG.warning), LOG.info)
    target.write(chosen)
    return chosen


def _counted(pool: Iterable[Record], progress: Progress) -> Iterator[Record]:
    for done, record in enumerate(pool):
        progress("selecting", done, None)
        yield record
