"""nnertk export"""

from pathlib import Path
from typing import Annotated

from nnertk.api import models
from nnertk.api.settings import as_mapping
from nnertk.cli.console import note
from nnertk.cli.shared import ModelArgument, OverwriteOption, option, output_option
from nnertk.errors import plural


def export(
    model: ModelArgument,
    output: Annotated[Path, output_option("Write the exported model to this folder.", "DIR")],
    dev: Annotated[Path | None, option("Report what the export changes on this labelled file.", metavar="FILE")] = None,
    set_: Annotated[
        list[str] | None,
        option("Set precision=int8, or a decoding setting. Repeat it for several.", "--set", metavar="KEY=VALUE"),
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Write a model that runs on ONNX Runtime, without torch. It is checked against the original first."""
    report = models.export(model, output, dev=dev, settings=as_mapping(set_), overwrite=overwrite)
    note(f"Wrote {output}: {report.precision}, {report.size / 1e6:,.1f} MB.")
    if report.before and report.after:
        scores = f"from {report.before.f1:.2f} to {report.after.f1:.2f}"
        note(f"On dev, F1 goes {scores}, and {plural(report.changed or 0, 'mention')} came or went.")
    elif report.precision == "int8":
        note("int8 changes a few mentions. To measure that, add --dev FILE.")
