"""nnertk show"""

from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.text import Text

from nnertk.api import drawing
from nnertk.cli.console import note, write
from nnertk.cli.shared import argument, option, output_option
from nnertk.display.excerpts import Excerpt
from nnertk.display.terminal import draw
from nnertk.io.tables import printable


def show(
    file: Annotated[Path, argument("Draw these records, which may be the gold. - is standard input.", "FILE")],
    predicted: Annotated[Path | None, argument("Compare these predictions with FILE.", "[PREDICTED]")] = None,
    output: Annotated[Path | None, output_option("Write one page, instead of printing.", "FILE.html")] = None,
    errors: Annotated[bool, option("Show only the sentences that have an error.", "--errors")] = False,
    limit: Annotated[int | None, option("Show only the first N sentences.", min=1, metavar="N")] = None,
) -> None:
    """Draw nested and crossing mentions, and mark the errors of predictions."""
    page = drawing.show(file, predicted, errors=errors, limit=limit, output=output)
    if not output:
        _print_excerpts(page.excerpts)
    if page.remark:
        note(page.remark)


def _print_excerpts(excerpts: list[Excerpt]) -> None:
    console = Console(soft_wrap=True)
    previous_name = None
    for excerpt in excerpts:
        heading = [Text(printable(excerpt.name), "dim")] if excerpt.name != previous_name else []
        with console.capture() as drawn:
            console.print(Text("\n").join([*heading, *draw(excerpt, console.width), Text()]))
        write(drawn.get())
        previous_name = excerpt.name
