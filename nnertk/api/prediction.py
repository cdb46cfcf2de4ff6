"""Tagging files."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nnertk.api.arguments import FieldNames, Paths, as_paths, check_range, input_options, skips_errors
from nnertk.api.earlier_guesses import EarlierGuesses
from nnertk.api.reporting import LOG, Progress, no_progress
from nnertk.api.settings import SettingValues, as_mapping
from nnertk.api.tagged_output import TaggedOutput, input_folders, model_parts
from nnertk.data.renaming import Renames
from nnertk.inference.job import Job, Shard
from nnertk.inference.patterns import DEFAULT_TIMEOUT
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.rules import RuleFiles, Rules
from nnertk.io.datasets import StrPath
from nnertk.io.record_tables import mention_table
from nnertk.io.texts import list_files
from nnertk.storage.hub import tagger_path


class PredictionReport(NamedTuple):
    """What `predict` has written."""

    records: int
    mentions: int
    skipped: int
    """The bad records that were left out."""
    seconds: float
    """Without loading the model."""


def predict(
    model: StrPath,
    inputs: Paths,
    output: StrPath,
    *,
    format: str | None = None,
    fields: FieldNames | None = None,
    header: bool | None = None,
    to: str | None = None,
    all_rows: bool = False,
    min_score: float = 0.0,
    types: Iterable[str] | None = None,
    keep: str = "all",
    rules: RuleFiles = None,
    ignore_case: bool = False,
    regex_timeout: float = DEFAULT_TIMEOUT,
    rename: Renames | None = None,
    on_error: str = "fail",
    shard: str = "0/1",
    resume: bool = False,
    workers: int | None = 1,
    device: str = "auto",
    batch_size: int | None = None,
    settings: SettingValues | None = None,
    progress: Progress | None = None,
) -> PredictionReport:
    """Tag files of any size, and write one record for each text, in order.

    A job that was stopped goes on when the call is repeated. The output never replaces an input, a part of the model
    or a file of labels. For texts in memory, use a `Recognizer`.

    Args:
        model: A model folder or `hf://owner/name`, which may be a token classifier's, or an LLM's TOML file.
        inputs: Files or folders, of any kind that `read` takes.
        output: The file to write.
        format: The format of the inputs, as for `read`.
        fields: The key or column that holds each part, as for `read`.
        header: Whether a table has a header row, as for `read`.
        to: The format to write, as for `write`. By default the output's name decides.
        all_rows: Whether a table has a row for a text with no mention too.
        min_score: The least score of a mention. It takes the place of the model's thresholds.
        types: The only types to keep.
        keep: Which of overlapping mentions to keep: `all`, `outermost`, `innermost` or `non-overlapping`.
        rules: A term list, or several, whose matches are added with a score of 1.
        ignore_case: Whether the rules match in any letter case.
        regex_timeout: The seconds that one of their regular expressions may take on one text.
        rename: New names for types, as in `{"LOC": "GPE"}`. An empty one leaves the type out.
        on_error: `fail` stops at a bad record, and `skip` warns of it and goes on.
        shard: `"I/N"` tags every Nth document, starting at I, which counts from 0.
        resume: Whether to fail if a stopped job cannot go on, and not start again.
        workers: How many processes tag. `None` is as many as suit the model, which is the command's default. With
            more than one, call this under `if __name__ == "__main__":`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        batch_size: The most sentences or passages in a batch.
        settings: Decoding settings to change, as in `{"prune_margin": "none"}`.
        progress: Hears how many records are done, beginning with 0 when the model has been loaded.

    Returns:
        A `PredictionReport`.

    Example:
        >>> report = nnertk.predict("model", "tickets.csv", "tagged.jsonl", fields={"text": "body"})
        >>> print(report.mentions)
    """
    check_range("workers", workers, 1, 256)
    progress = progress or no_progress
    paths = as_paths(inputs, "inputs")
    options = input_options(format, fields, header)
    folder = tagger_path(model)
    files = list_files(paths, options, LOG.warning)
    changes = as_mapping(settings)
    added = Rules.read(rules, ignore_case, regex_timeout, paths)
    target = TaggedOutput.parse(Path(output), to, mention_table(all_rows).with_entity_keys(added.columns))
    protected = model_parts(folder) + input_folders(paths, target.path, options)
    target.check([*map(Path, files), *added.paths], protected, EarlierGuesses())
    job = Job(
        files,
        target.path,
        options,
        target.format,
        shard=Shard.parse(shard),
        skip_faults=skips_errors(on_error),
        resume=resume,
        workers=workers,
        convert=target.convert if target.converted_to else None,
        table=target.table,
    )
    job.check()
    recognizer = Recognizer.load(
        folder,
        device=device,
        min_score=min_score,
        types=types,
        keep=keep,
        settings=changes,
        batch_size=batch_size,
        rules=added,
        rename=rename,
    )
    progress("predicting", 0, None)
    began = time.monotonic()
    totals = job.run(recognizer, LOG.warning, lambda done: progress("predicting", done.records, None))
    target.note_missing_rows(totals.without_mentions)
    return PredictionReport(totals.records, totals.mentions, totals.skipped, time.monotonic() - began)
