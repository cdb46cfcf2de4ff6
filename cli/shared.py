"""Options and progress bars that several commands have."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from nnertk.cli.console import errors

ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder, or hf://owner/name.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace the model in the folder.")]
DeviceOption = Annotated[str, typer.Option(metavar="auto|cpu|cuda[:N]", help="Where to compute.")]
ConfigOption = Annotated[Path | None, typer.Option(metavar="FILE.toml", help="A file of settings.")]
FieldOption = Annotated[
    list[str] | None,
    typer.Option("--field", metavar="ROLE=NAME", help="The key or column that holds a part. May be repeated."),
]
HeaderOption = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Whether a table has a header, if --field is a number.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")
]


class OnError(StrEnum):
    FAIL = "fail"
    SKIP = "skip"


def choice(help_: str, *names: str) -> Any:
    return typer.Option(*names, case_sensitive=False, help=help_)


def progress_bar(hidden: bool = False) -> Progress:
    """Drawn on a terminal only, and erased when done."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    options: dict[str, Any] = {"redirect_stdout": False, "refresh_per_second": 2, "speed_estimate_period": 300}
    return Progress(*columns, console=errors, transient=True, disable=hidden or not errors.is_terminal, **options)


@contextmanager
def counting_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function that takes how much is done, and the total."""
    with progress_bar() as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
