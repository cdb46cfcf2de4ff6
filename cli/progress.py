"""Progress bars."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from nnertk.cli.console import errors


def progress_bar(hidden: bool = False) -> Progress:
    """Drawn on a terminal only, and erased when done."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=errors,
        transient=True,
        disable=hidden or not errors.is_terminal,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=300,
    )


@contextmanager
def shown_progress(hidden: bool = False) -> Iterator[Callable[[str, int, int | None], None]]:
    """Yields the `progress` of a public function. The bar appears at its first call."""
    with progress_bar(hidden) as bar:
        task = bar.add_task("", total=None, visible=False)
        yield lambda work, done, total: bar.update(task, description=work, completed=done, total=total, visible=True)
