"""nnertk select"""

from pathlib import Path
from typing import Annotated

from nnertk.api.selection import select_files
from nnertk.cli.console import note
from nnertk.cli.progress import shown_progress
from nnertk.cli.shared import (
    FROM_HELP,
    INPUT,
    DeviceOption,
    FieldOption,
    HeaderOption,
    RenameOption,
    TaggerArgument,
    ToOption,
    argument,
    option,
    output_option,
)
from nnertk.errors import plural
from nnertk.io.texts import InputFormat


def select(
    model: TaggerArgument,
    inputs: Annotated[list[Path], argument("Choose among these texts, in any form that predict reads.", "INPUT...")],
    n: Annotated[int, option("Keep this many texts.", "-n", min=1, metavar="N")],
    output: Annotated[Path, output_option("Write this file. - is standard output.")],
    to: ToOption = None,
    labelled: Annotated[
        list[Path] | None, option("Leave out the texts of this file. Repeat it for several.", metavar="FILE")
    ] = None,
    rename: RenameOption = None,
    from_: Annotated[InputFormat | None, option(FROM_HELP, "--from", panel=INPUT)] = None,
    field: FieldOption = None,
    header: HeaderOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Choose the texts that are most worth labelling, for active learning.

    It writes them with the model's suggestions, the best first.
    """
    with shown_progress() as progress:
        chosen = select_files(
            model,
            inputs,
            n,
            output,
            labelled=labelled or (),
            format=from_,
            fields=field,
            header=header,
            to=to,
            rename=rename,
            device=device,
            progress=progress,
        )
    note(f"Kept {plural(len(chosen), 'text')}.")
