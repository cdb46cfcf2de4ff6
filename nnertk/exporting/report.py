"""What an export gave."""

from typing import NamedTuple

from nnertk.evaluation.scores import Counts


class ExportReport(NamedTuple):
    """The last three are None without a dev file."""

    precision: str
    size: int
    """Of the folder, in bytes."""
    before: Counts | None
    """The model's scores on dev."""
    after: Counts | None
    changed: int | None
    """The mentions of dev that only one of the two finds."""
