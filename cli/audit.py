"""nnertk audit"""

from pathlib import Path
from typing import Annotated

from nnertk.annotation.doubts import WORTH_A_LOOK
from nnertk.api import auditing
from nnertk.cli.console import note, note_table
from nnertk.cli.progress import shown_progress
from nnertk.cli.shared import ConfigOption, DeviceOption, SetOption, argument, option, output_option
from nnertk.errors import plural

_STRINGS_SHOWN = 10


def audit(
    files: Annotated[list[Path], argument("Check these labelled JSONL files, one for each annotator.", "FILE...")],
    output: Annotated[Path, output_option("Write the doubts as NAME.jsonl, or as NAME.html to see them in context.")],
    folds: Annotated[int, option("Train this many models.", min=2, max=100, metavar="N")] = 5,
    min_score: Annotated[float, option("Leave out doubts of a lower score.", metavar="S")] = WORTH_A_LOOK,
    device: DeviceOption = "auto",
    config: ConfigOption = None,
    set_: SetOption = None,
) -> None:
    """List the labels that are probably wrong or missing.

    It trains models of its own, by cross-validation. The most doubtful label comes first.
    """
    with shown_progress() as progress:
        report = auditing.audit(
            *files,
            output=output,
            folds=folds,
            min_score=min_score,
            settings=set_,
            config=config,
            device=device,
            progress=progress,
        )
    if report.agreement:
        note_table(report.agreement_table())
    if report.strings:
        note_table(report.strings_table(_STRINGS_SHOWN))
    doubts = plural(len(report.doubts), "doubt")
    strings = plural(len(report.strings), "string")
    note(f"Found {doubts}, and {strings} with several types.")
