"""What an export gave."""

from typing import NamedTuple

from nnertk.evaluation.scores import Counts


class ExportReport(NamedTuple):
    """What `export` wrote, and how that changed the model's results.

    Attributes:
        precision: "fp32" or "int8".
        size: The folder's size, in bytes.
        before: The original model's counts and scores on dev. This and the next two are None without dev.
        after: The exported model's.
        changed: How many mentions of dev only one of the two finds.
    """

    precision: str
    size: int
    before: Counts | None
    after: Counts | None
    changed: int | None
