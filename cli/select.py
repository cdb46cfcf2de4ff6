"""nnertk select"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.annotation.select import select_texts
from nnertk.cli.console import note
from nnertk.cli.earlier_guesses import EarlierGuesses
from nnertk.cli.shared import DeviceOption, FieldOption, HeaderOption, ModelArgument, choice, progress_bar
from nnertk.cli.tagged_output import TaggedOutput, ToOption, input_folders, model_parts, read_again
from nnertk.errors import plural
from nnertk.io.labelled import list_labelled, read_labelled
from nnertk.io.record_tables import CHOSEN_TEXTS
from nnertk.io.texts import InputFormat, InputOptions, list_files, raise_errors, read_items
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
    header: HeaderOption = None,
    to: ToOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Keep the texts that are most worth labelling, with the model's suggestions."""
    options = InputOptions.parse(from_, field or (), header)
    folder = model_folder(model)
    files = list_files(inputs, options, note)
    labelled_files = list_labelled(labelled or (), options, note)
    target = TaggedOutput.parse(output, to, CHOSEN_TEXTS)
    protected = [*model_parts(folder), *input_folders(inputs, output, options)]
    target.check(map(Path, [*files, *labelled_files]), protected, EarlierGuesses(read_again(files, options)))
    with progress_bar() as bar:
        pool = bar.track(raise_errors(read_items(files, options, note)), description="selecting")
        chosen = select_texts(folder, pool, n, read_labelled(labelled_files, options, note), device, note)
    target.write(chosen)
    note(f"Kept {plural(len(chosen), 'text')}.")
