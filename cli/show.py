"""nnertk show"""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from nnertk.cli.console import note, write
from nnertk.converters.detection import require_records
from nnertk.display.excerpts import select_excerpts
from nnertk.display.page import PAGE, Page
from nnertk.display.terminal import draw
from nnertk.io.destination import Destination
from nnertk.io.tables import printable


def show(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Records, or the gold; - is standard input.")],
    predicted: Annotated[Path | None, typer.Argument(metavar="[PREDICTED]", help="Compare these with FILE.")] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Write one HTML page.")] = None,
    errors: Annotated[bool, typer.Option("--errors", help="Show only the sentences that have an error.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Show only the first N sentences.")] = None,
) -> None:
    """Draw nested and crossing mentions. Given predictions too, mark their errors."""
    files = [file, *filter(None, [predicted])]
    require_records(files)
    page = Destination.checked(output, PAGE, files) if output else None
    excerpts, remark = select_excerpts(file, predicted, errors, limit)
    if page:
        with page.open() as stream:
            stream.write(Page(excerpts, remark).html.encode())
    else:
        console, name = Console(soft_wrap=True), None
        for excerpt in excerpts:
            heading = [Text(printable(excerpt.name), "dim")] if excerpt.name != name else []
            with console.capture() as drawn:
                console.print(Text("\n").join([*heading, *draw(excerpt, console.width), Text()]))
            write(drawn.get())
            name = excerpt.name
    if remark:
        note(remark)
