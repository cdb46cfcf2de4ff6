"""The stage that reads `--raw`, and what the model records of it."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from nnertk.errors import first_few, plural, valid_utf8
from nnertk.io.texts import raise_errors, read_items
from nnertk.storage.lineage import DataFile
from nnertk.training.plan import Stage
from nnertk.training.stages.context import Context
from nnertk.training.stages.passages import read_passages, write_passages

_MOST_NAMED = 20


def read(context: Context) -> None:
    files = context.request.raw
    records = raise_errors(read_items(files, context.request.raw_options, context.listener.warn))
    most_words = context.plan.settings.raw.max_raw_words
    path = context.work.artefact(Stage.READ_RAW)
    write_passages(records, context.tokenizer, path, first_few(files), most_words, context.listener)


def summary(context: Context) -> DataFile:
    sentences = sum(map(len, read_passages(context.work.artefact(Stage.READ_RAW))))
    return DataFile(valid_utf8(_named_in_full(context.request.raw)), None, sentences, 0)


def _named_in_full(files: Sequence[str]) -> str:
    """Every file's name, or for many files of one folder that folder's."""
    by_folder: dict[Path, list[str]] = defaultdict(list)
    for file in map(Path, files):
        by_folder[file.absolute().parent].append(file.name)
    names = []
    for folder, in_folder in by_folder.items():
        if len(in_folder) <= _MOST_NAMED:
            names += in_folder
        else:
            names.append(f"{plural(len(in_folder), 'file')} in {folder.name}/")
    return ", ".join(names)
