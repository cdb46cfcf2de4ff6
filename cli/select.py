"""nnertk select"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.annotation.select import select_texts
from nnertk.cli.console import note
from nnertk.cli.shared import DeviceOption, FieldOption, ModelArgument, choice, progress_bar
from nnertk.cli.tagged_output import ToOption, tagged_output
from nnertk.errors import plural
from nnertk.io.outputs import write_output
from nnertk.io.staging import check_writable
from nnertk.io.texts import InputFormat, InputOptions, list_files, raise_errors, read_items, refuse_output_among_inputs
from nnertk.io.writing import refuse_to_overwrite_input
from nnertk.storage.folder import refuse_to_overwrite_model
from nnertk.storage.hub import model_folder


def select(
    model: ModelArgument,
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="The pool: whatever predict reads.")],
    n: Annotated[int, typer.Option("-n", min=1, metavar="N", help="How many texts to keep.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="A file; - is standard output.")],
    labelled: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Leave out the texts of this file. May be repeated.")
    ] = None,
    from_: Annotated[InputFormat | None, choice("Of the pool, as in predict.  [default: detected]", "--from")] = None,
    field: FieldOption = None,
    to: ToOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Keep the texts that are most worth labelling, with the model's suggestions."""
    options, plain = InputOptions.parse(from_, field or (), None), InputOptions()
    refuse_to_overwrite_model(output, model := model_folder(model))
    refuse_output_among_inputs(output, inputs, options)
    files, others = list_files(inputs, options, note), list_files(labelled or (), plain, note)
    refuse_to_overwrite_input(output, map(Path, [*files, *others]))
    check_writable(output)
    with tagged_output(output, to) as (target, format_), progress_bar() as bar:
        format_.check(target)
        pool = bar.track(raise_errors(read_items(files, options, note)), description="selecting")
        chosen = select_texts(model, pool, n, raise_errors(read_items(others, plain, note)), device, note)
        write_output(chosen, target, format_)
    note(f"Kept {plural(len(chosen), 'text')}.")
