"""nnertk predict"""

import sys
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import note
from nnertk.cli.shared import DeviceOption, OnError, SetOption, choice, progress_bar
from nnertk.config.configure import from_flags
from nnertk.errors import plural
from nnertk.inference.job import Job, Shard
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.selection import Keep
from nnertk.io.reading import is_stream
from nnertk.io.texts import InputFormat, list_files, refuse_output_among_inputs


class Target(StrEnum):
    JSONL = "jsonl"
    TSV = "tsv"


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that train wrote.")],
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="JSONL or .txt files, or folders; - is standard input.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", help="A file; - is standard output.")] = Path("-"),
    from_: Annotated[
        InputFormat | None, choice("Records, a text a file, or a text a line.  [default: by name]", "--from")
    ] = None,
    to: Annotated[Target | None, choice("tsv is a row for each mention.  [default: by the name of -o]")] = None,
    min_score: Annotated[float, typer.Option(metavar="P", help="Leave out mentions of lower probability.")] = 0.0,
    types: Annotated[
        list[str] | None, typer.Option("--type", metavar="TYPE", help="Keep only this type. May be repeated.")
    ] = None,
    keep: Annotated[Keep, choice("Which of nested or overlapping mentions to keep.")] = Keep.ALL,
    on_error: Annotated[OnError, choice("Stop at a bad record, or report it and go on.")] = OnError.FAIL,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Tag every Nth document; I counts from 0.")] = "0/1",
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a job that was stopped.")] = False,
    device: DeviceOption = "auto",
    batch_size: Annotated[int | None, typer.Option(min=1, help="Most sentences or passages in a batch.")] = None,
    set_: SetOption = None,
) -> None:
    """Tag raw text or tokenised sentences. Writes one record for each, in order, with its entities replaced."""
    as_tsv = to is Target.TSV if to else output.name.lower().endswith((".tsv", ".tsv.gz"))
    refuse_output_among_inputs(output, inputs, from_)
    files = list_files(inputs, from_, note)
    job = Job(files, output, from_, as_tsv, Shard.parse(shard), on_error is OnError.SKIP, resume)
    job.check()
    settings = {key: value for key, value, _ in from_flags(set_ or ())}

    recognizer = Recognizer.load(
        model, device=device, min_score=min_score, types=types, keep=keep, settings=settings, batch_size=batch_size
    )
    began = time.monotonic()
    # The bar would be drawn over records that go to the terminal.
    with progress_bar(hidden=is_stream(output) and sys.stdout.isatty()) as bar:
        task = bar.add_task("predicting", total=None)
        totals = job.run(recognizer, note, lambda done: bar.update(task, description=plural(done.records, "record")))
    skipped = f" Skipped {plural(totals.skipped, 'bad record')}." if totals.skipped else ""
    seconds = time.monotonic() - began
    found = f"{plural(totals.mentions, 'mention')} in {plural(totals.records, 'record')}"
    note(f"Found {found}, in {seconds:,.1f} s.{skipped}")
