"""nnertk audit"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import note, note_table
from nnertk.cli.shared import ConfigOption, DeviceOption, SetOption, progress_bar
from nnertk.config.configure import from_flags
from nnertk.converters.detection import require_records
from nnertk.errors import InputError, plural
from nnertk.io.config_files import from_file
from nnertk.io.json import encode_json
from nnertk.io.texts import ending_of
from nnertk.io.writing import open_output, refuse_to_overwrite_input

_STRINGS_SHOWN = 10


def audit(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Annotated JSONL; one for each annotator.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="NAME.jsonl, or NAME.html to see them in context.")],
    folds: Annotated[int, typer.Option(min=2, max=100, metavar="N", help="How many models to train.")] = 5,
    device: DeviceOption = "auto",
    config: ConfigOption = None,
    set_: SetOption = None,
) -> None:
    """List the labels that are probably wrong or missing, the most doubtful first. It trains models of its own."""
    require_records(files)
    refuse_to_overwrite_input(output, [*files, *filter(None, [config])])
    if (ending := ending_of(output)) not in ("", ".jsonl", ".json", ".html", ".htm"):
        raise InputError(output, f"{ending} files are not written", "Name it .jsonl or .html.")
    choices = [*(from_file(config) if config else ()), *from_flags(set_ or ())]

    from nnertk.annotation.audit import audit_files
    from nnertk.cli.training_progress import ConsoleListener

    with open_output(output) as stream:
        with progress_bar() as bar:
            report = audit_files(files, choices, folds, device, ConsoleListener(bar))
        if ending.startswith(".htm"):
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
