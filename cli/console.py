"""Standard output for results, and standard error for everything else."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from nnertk.api.reporting import LOG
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


class _PrintingHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            warn(record.getMessage())
        else:
            note(record.getMessage())


@contextmanager
def printed_log() -> Iterator[None]:
    """Print what the public functions log, and pass it to no other handler."""
    handler = _PrintingHandler()
    level = LOG.level
    propagate = LOG.propagate
    LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    LOG.propagate = False
    try:
        yield
    finally:
        LOG.removeHandler(handler)
        LOG.setLevel(level)
        LOG.propagate = propagate


def write(text: str) -> None:
    """Always UTF-8, whatever the locale."""
    with open_output(Path("-")) as stream:
        stream.write(text.encode())


def write_json(value: Any) -> None:
    write(indented_json(value).decode())


_NO_EDGE = 10_000
"""A width at which nothing wraps."""


class Style(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    LATEX = "latex"
    CSV = "csv"
    JSON = "json"


StyleOption = Annotated[Style, typer.Option("--format", case_sensitive=False, help="Print the result in this form.")]
JsonOption = Annotated[bool, typer.Option("--json", help="This is short for --format json.")]


def print_table(table: Table, style: Style, piped_width: int = _NO_EDGE) -> None:
    """In a file or a pipe, a plain table's cells wrap to fit `piped_width` columns."""
    if style is Style.TABLE:
        _print_rich(table, piped_width=piped_width)
    else:
        render = {Style.MARKDOWN: markdown, Style.LATEX: latex, Style.CSV: as_csv}[style]
        write(render(table))


def note_table(table: Table) -> None:
    _print_rich(table, stderr=True)


def _print_rich(table: Table, stderr: bool = False, piped_width: int = _NO_EDGE) -> None:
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
        console.width = piped_width
    with write_errors("standard output"):
        console.print(drawn)
