"""How the public functions report as they go. They never print: the command line prints what they log."""

import logging
from collections.abc import Callable

LOG = logging.getLogger("nnertk")

Progress = Callable[[str, int, int | None], None]
"""Takes the name of the work, how much of it is done, and the total if that is known."""


def no_progress(work: str, done: int, total: int | None) -> None:
    """Stands in where the caller gave no `progress`."""
