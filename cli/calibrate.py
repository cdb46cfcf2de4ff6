"""nnertk calibrate"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.annotation.calibrate import Aim, calibrate_model
from nnertk.cli.console import Style, note, print_table, warn
from nnertk.cli.shared import DeviceOption, ModelArgument, OverwriteOption
from nnertk.converters.detection import require_records
from nnertk.storage.hub import model_folder


def calibrate(
    model: ModelArgument,
    dev: Annotated[Path, typer.Argument(metavar="DEV", help="Annotated JSONL that the model was not trained on.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The model folder to write.")],
    precision: Annotated[
        float | None, typer.Option(metavar="P", help="Reach this precision for each type, such as 0.9.")
    ] = None,
    recall: Annotated[
        float | None, typer.Option(metavar="R", help="Reach this recall for each type, such as 0.9.")
    ] = None,
    types: Annotated[
        list[str] | None, typer.Option("--type", metavar="TYPE", help="Mark only this type. May be repeated.")
    ] = None,
    device: DeviceOption = "auto",
    overwrite: OverwriteOption = False,
) -> None:
    """Write a model whose scores say how often it is right, with a threshold for each type.

    Without --precision or --recall, the thresholds give the best F1.
    """
    require_records([dev])
    report = calibrate_model(
        model_folder(model), dev, output, Aim(precision, recall), types or None, device, overwrite, warn
    )
    print_table(report.table(), Style.TABLE)
    errors = f"from {report.error_before:.1f} to {report.error_after:.1f} points"
    note(f"Wrote {output}. The expected calibration error goes {errors}. All these figures are fitted to dev.")
