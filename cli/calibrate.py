"""nnertk calibrate"""

from pathlib import Path
from typing import Annotated

from nnertk.api import models
from nnertk.cli.console import Style, note, print_table
from nnertk.cli.shared import DeviceOption, ModelArgument, OverwriteOption, argument, option, output_option


def calibrate(
    model: ModelArgument,
    dev: Annotated[Path, argument("Fit to this labelled JSONL, which the model was not trained on.", "DEV")],
    output: Annotated[Path, output_option("Write the new model to this folder.", "DIR")],
    precision: Annotated[float | None, option("Reach this precision for each type, such as 0.9.", metavar="P")] = None,
    recall: Annotated[float | None, option("Reach this recall for each type, such as 0.9.", metavar="R")] = None,
    types: Annotated[
        list[str] | None, option("Mark only this type. Repeat it for several.", "--type", metavar="TYPE")
    ] = None,
    device: DeviceOption = "auto",
    overwrite: OverwriteOption = False,
) -> None:
    """Write a model whose scores say how often it is right, with a threshold for each type.

    Without --precision or --recall, the thresholds give the best F1.
    """
    report = models.calibrate(
        model, dev, output, precision=precision, recall=recall, types=types or None, device=device, overwrite=overwrite
    )
    print_table(report.table(), Style.TABLE)
    errors = f"{report.error_after:.1f} points, against {report.error_before:.1f} with no calibration"
    note(f"Wrote {output}. The expected calibration error is {errors}. All these figures are fitted to dev.")
