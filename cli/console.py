"""Standard output for results, and standard error for everything else."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from nnertk.display.tables import Table, as_csv, as_text, latex, markdown
from nnertk.io.json import indented_json
from nnertk.io.staging import write_errors
from nnertk.io.tables import printable
from nnertk.io.writing import open_output

errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(text: str, style: str | None = None) -> None:
    errors.print(printable(text), style=style)


def warn(text: str) -> None:
    note(text, "yellow")


def write(text: str) -> None:
    """Always UTF-8, whatever the locale."""
    with open_output(Path("-")) as stream:
        stream.write(text.encode())


def write_json(value: Any) -> None:
    write(indented_json(value).decode())


class Style(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    LATEX = "latex"
    CSV = "csv"
    JSON = "json"


StyleOption = Annotated[Style, typer.Option("--format", case_sensitive=False, help="How to print the result.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Short for --format json.")]


def print_table(table: Table, style: Style) -> None:
    if style is Style.TABLE:
        _print_rich(table)
    else:
        write({Style.MARKDOWN: markdown, Style.LATEX: latex, Style.CSV: as_csv}[style](table))


def note_table(table: Table) -> None:
    _print_rich(table, stderr=True)


def _print_rich(table: Table, stderr: bool = False) -> None:
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, title in enumerate(table.header):
        drawn.add_column(Text(as_text(title)), justify="right" if index else "left", overflow="fold")
    for title, rows in table.sections.items():
        if title:
            drawn.add_row()
            drawn.add_row(Text(as_text(title), style="bold"))
        for label, *cells in rows:
            drawn.add_row(Text(as_text(f"  {label}" if title else label)), *(Text(as_text(cell)) for cell in cells))
    console = Console(stderr=stderr)
    if not console.is_terminal:
        console.width = 10_000  # A file or a pipe has no edge to wrap at.
    with write_errors("standard output"):
        console.print(drawn)
