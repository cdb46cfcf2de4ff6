"""nnertk predict"""

import gc
import sys
from pathlib import Path
from typing import Annotated

from nnertk.api import prediction
from nnertk.cli.console import note
from nnertk.cli.progress import shown_progress
from nnertk.cli.shared import (
    ADVANCED,
    FROM_HELP,
    INPUT,
    AllRowsOption,
    DeviceOption,
    FieldOption,
    HeaderOption,
    OnError,
    RegexTimeoutOption,
    RenameOption,
    RulesCaseOption,
    RulesOption,
    SetOption,
    TaggerArgument,
    ToOption,
    argument,
    option,
    output_option,
)
from nnertk.errors import plural
from nnertk.inference.patterns import DEFAULT_TIMEOUT
from nnertk.inference.selection import Keep
from nnertk.io.reading import is_stream
from nnertk.io.texts import InputFormat

_JOBS = "Large jobs"


def predict(
    model: TaggerArgument,
    inputs: Annotated[
        list[Path],
        argument("Tag these JSON, .txt, HTML, Markdown or table files, or folders. - is standard input.", "INPUT..."),
    ],
    output: Annotated[Path, output_option("Write this file. - is standard output.")] = Path("-"),
    to: ToOption = None,
    all_rows: AllRowsOption = False,
    min_score: Annotated[
        float, option("Keep mentions of at least this score, in place of the model's thresholds.", metavar="P")
    ] = 0.0,
    types: Annotated[
        list[str] | None, option("Keep only this type. Repeat it for several.", "--type", metavar="TYPE")
    ] = None,
    keep: Annotated[Keep, option("Choose which of nested or overlapping mentions to keep.")] = Keep.ALL,
    rules: RulesOption = None,
    ignore_case: RulesCaseOption = False,
    regex_timeout: RegexTimeoutOption = DEFAULT_TIMEOUT,
    rename: RenameOption = None,
    from_: Annotated[InputFormat | None, option(FROM_HELP, "--from", panel=INPUT)] = None,
    field: FieldOption = None,
    header: HeaderOption = None,
    on_error: Annotated[OnError, option("Stop at a bad record, or report it and go on.", panel=INPUT)] = OnError.FAIL,
    shard: Annotated[str, option("Tag every Nth document. I counts from 0.", metavar="I/N", panel=_JOBS)] = "0/1",
    resume: Annotated[
        bool, option("Fail if a stopped job cannot go on, instead of starting again.", "--resume", panel=_JOBS)
    ] = False,
    workers: Annotated[
        int | None,
        option(
            "Tag in this many processes. The default is 1, but on a CPU a small model gets one for each core.",
            min=1,
            max=256,
            metavar="N",
            panel=_JOBS,
        ),
    ] = None,
    device: DeviceOption = "auto",
    batch_size: Annotated[
        int | None, option("Put at most N sentences or passages in a batch.", min=1, metavar="N", panel=ADVANCED)
    ] = None,
    set_: SetOption = None,
) -> None:
    """Tag raw text or tokenised sentences with a model.

    It writes one record for each, in order, with its entities replaced. For a table, or JSON with other keys, name the
    text, id or tokens: --field text=body --field id=ticket.
    """
    # The bar would be drawn over records that go to the terminal.
    with shown_progress(hidden=is_stream(output) and sys.stdout.isatty()) as show:

        def progress(work: str, done: int, total: int | None) -> None:
            if done == 0:  # The model is loaded. Each collection would walk it, and copy it into each worker.
                gc.freeze()
            show(plural(done, "record"), done, total)

        report = prediction.predict(
            model,
            inputs,
            output,
            format=from_,
            fields=field,
            header=header,
            to=to,
            all_rows=all_rows,
            min_score=min_score,
            types=types,
            keep=keep,
            rules=rules,
            ignore_case=ignore_case,
            regex_timeout=regex_timeout,
            rename=rename,
            on_error=on_error,
            shard=shard,
            resume=resume,
            workers=workers,
            device=device,
            batch_size=batch_size,
            settings=set_,
            progress=progress,
        )
    found = f"{plural(report.mentions, 'mention')} in {plural(report.records, 'record')}"
    skipped = f" Skipped {plural(report.skipped, 'bad record')}." if report.skipped else ""
    note(f"Found {found}, in {report.seconds:,.1f} s.{skipped}")
