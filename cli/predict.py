"""nnertk predict"""

import gc
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import note
from nnertk.cli.earlier_guesses import EarlierGuesses
from nnertk.cli.shared import (
    DeviceOption,
    FieldOption,
    HeaderOption,
    ModelArgument,
    OnError,
    SetOption,
    choice,
    progress_bar,
)
from nnertk.cli.tagged_output import TaggedOutput, ToOption, input_folders, model_parts
from nnertk.config.configure import from_flags
from nnertk.errors import plural
from nnertk.inference.job import Job, Shard
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.selection import Keep
from nnertk.io.reading import is_stream
from nnertk.io.texts import InputFormat, InputOptions, list_files
from nnertk.storage.hub import model_folder


def predict(
    model: ModelArgument,
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="JSON, .txt, CSV, xlsx, Parquet or folders; - is standard input."),
    ],
    output: Annotated[Path, typer.Option("-o", "--output", help="A file; - is standard output.")] = Path("-"),
    from_: Annotated[
        InputFormat | None, choice("text is a text a file, and lines a text a line.  [default: detected]", "--from")
    ] = None,
    field: FieldOption = None,
    header: HeaderOption = None,
    to: ToOption = None,
    min_score: Annotated[float, typer.Option(metavar="P", help="Leave out mentions of lower probability.")] = 0.0,
    types: Annotated[
        list[str] | None, typer.Option("--type", metavar="TYPE", help="Keep only this type. May be repeated.")
    ] = None,
    keep: Annotated[Keep, choice("Which of nested or overlapping mentions to keep.")] = Keep.ALL,
    on_error: Annotated[OnError, choice("Stop at a bad record, or report it and go on.")] = OnError.FAIL,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Tag every Nth document; I counts from 0.")] = "0/1",
    resume: Annotated[bool, typer.Option("--resume", help="Fail if a stopped job cannot go on.")] = False,
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=256, metavar="N", help="Processes that tag.  [default: 1, or if exported the cores]"),
    ] = None,
    device: DeviceOption = "auto",
    batch_size: Annotated[int | None, typer.Option(min=1, help="Most sentences or passages in a batch.")] = None,
    set_: SetOption = None,
) -> None:
    """Tag raw text or tokenised sentences. Writes one record for each, in order, with its entities replaced.

    For a table, or JSON with other keys, name the text, id or tokens: --field text=body --field id=ticket.
    """
    options = InputOptions.parse(from_, field or (), header)
    folder = model_folder(model)
    files = list_files(inputs, options, note)
    settings = {key: value for key, value, _ in from_flags(set_ or ())}
    target = TaggedOutput.parse(output, to)
    protected = [*model_parts(folder), *input_folders(inputs, output, options)]
    target.check(map(Path, files), protected, EarlierGuesses())
    convert = target.convert if target.converted_to else None
    job = Job(
        files, output, options, target.format, Shard.parse(shard), on_error is OnError.SKIP, resume, workers, convert
    )
    job.check()
    recognizer = Recognizer.load(
        folder, device=device, min_score=min_score, types=types, keep=keep, settings=settings, batch_size=batch_size
    )
    gc.freeze()  # Or each collection would walk the model and its libraries, and copy them into each worker.
    began = time.monotonic()
    # The bar would be drawn over records that go to the terminal.
    with progress_bar(hidden=is_stream(output) and sys.stdout.isatty()) as bar:
        task = bar.add_task("predicting", total=None)
        totals = job.run(recognizer, note, lambda done: bar.update(task, description=plural(done.records, "record")))
    skipped = f" Skipped {plural(totals.skipped, 'bad record')}." if totals.skipped else ""
    seconds = time.monotonic() - began
    found = f"{plural(totals.mentions, 'mention')} in {plural(totals.records, 'record')}"
    note(f"Found {found}, in {seconds:,.1f} s.{skipped}")
