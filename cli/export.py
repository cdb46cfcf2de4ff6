"""nnertk export"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.api import models
from nnertk.cli.console import note
from nnertk.cli.shared import ModelArgument, OverwriteOption
from nnertk.config.configure import from_flags
from nnertk.errors import plural


def export(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The model folder to write.")],
    dev: Annotated[Path | None, typer.Option(help="Report what the export changes on this annotated file.")] = None,
    set_: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="precision=int8, or a decoding setting. May be repeated."),
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Write a model that runs on ONNX Runtime, without torch. It is checked against the original first."""
    settings = {key: value for key, value, _ in from_flags(set_ or ())}
    report = models.export(model, output, dev=dev, settings=settings, overwrite=overwrite)
    note(f"Wrote {output}: {report.precision}, {report.size / 1e6:,.1f} MB.")
    if report.before and report.after:
        scores = f"from {report.before.f1:.2f} to {report.after.f1:.2f}"
        note(f"On dev, F1 goes {scores}, and {plural(report.changed or 0, 'mention')} came or went.")
    elif report.precision == "int8":
        note("int8 changes a few mentions. To measure that, add --dev FILE.")
