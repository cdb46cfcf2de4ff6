"""Standard output for results, and standard error for everything else."""

import sys
from typing import Any

from rich.console import Console

from nnertk.io.escaping import printable
from nnertk.io.json import indented_json

errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(text: str, style: str | None = None) -> None:
    errors.print(printable(text), style=style)


def warn(text: str) -> None:
    note(text, "yellow")


def write(text: str) -> None:
    """Always UTF-8, whatever the locale."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def write_json(value: Any) -> None:
    write(indented_json(value).decode())
