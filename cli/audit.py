"""nnertk audit"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.annotation.doubts import WORTH_A_LOOK
from nnertk.cli.console import note, note_table
from nnertk.cli.shared import ConfigOption, DeviceOption, SetOption, progress_bar
from nnertk.config.configure import from_flags
from nnertk.converters.detection import require_records
from nnertk.display.page import PAGE
from nnertk.errors import plural
from nnertk.io.config_files import from_file
from nnertk.io.destination import Destination, Kind, starts_with
from nnertk.io.json import encode_json
from nnertk.io.texts import ending_of

_STRINGS_SHOWN = 10
_DOUBTS = Kind("a list of doubts", starts_with(rb'{"file":.*"verdict":'), (".jsonl", ".html", ".json"), PAGE.misleading)


def audit(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Annotated JSONL; one for each annotator.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="NAME.jsonl, or NAME.html to see them in context.")],
    folds: Annotated[int, typer.Option(min=2, max=100, metavar="N", help="How many models to train.")] = 5,
    min_score: Annotated[float, typer.Option(metavar="S", help="Leave out weaker doubts.")] = WORTH_A_LOOK,
    device: DeviceOption = "auto",
    config: ConfigOption = None,
    set_: SetOption = None,
) -> None:
    """List the labels that are probably wrong or missing, the most doubtful first. It trains models of its own."""
    require_records(files)
    choices = [*(from_file(config) if config else ()), *from_flags(set_ or ())]
    is_page = ending_of(output) in PAGE.endings
    destination = Destination.checked(output, PAGE if is_page else _DOUBTS, [*files, *filter(None, [config])])

    from nnertk.annotation.audit import audit_files
    from nnertk.cli.training_progress import ConsoleListener

    with progress_bar() as bar:
        report = audit_files(files, choices, folds, device, ConsoleListener(bar), min_score)
    with destination.open() as stream:
        if is_page:
            stream.write(report.html.encode())
        else:
            stream.writelines(encode_json(doubt.as_dict()) + b"\n" for doubt in report.doubts)
    if report.agreement:
        note_table(report.agreement_table())
    if report.strings:
        note_table(report.strings_table(_STRINGS_SHOWN))
    note(
        f"Found {plural(len(report.doubts), 'doubt')}, and {plural(len(report.strings), 'string')} with several types."
    )
