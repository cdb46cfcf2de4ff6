"""What `calibrate` and `audit` give, and how it is shown."""

from typing import Any, NamedTuple

from msgspec import Struct, to_builtins

from nnertk.display.audit_page import ExplainedDoubt, audit_page
from nnertk.display.tables import Row, Table
from nnertk.evaluation.scores import Counts

_MOST_STRINGS = 500


class CalibrationReport(NamedTuple):
    """All of it is measured on dev."""

    thresholds: dict[str, float | None]
    """The lowest score that each type will have, or None if it is never marked."""
    total: Counts
    by_type: dict[str, Counts]
    error_before: float
    error_after: float
    """The expected calibration error, in points."""

    def table(self) -> Table:
        def row(name: str, threshold: float | str | None, counts: Counts) -> Row:
            least = "never" if threshold is None else threshold
            return [name, least, counts.precision, counts.recall, counts.f1, counts.predicted]

        rows = [row(type_, threshold, self.by_type[type_]) for type_, threshold in self.thresholds.items()]
        header = ["on dev", "least score", "precision", "recall", "F1", "predicted"]
        return Table(header, {"": [row("all mentions", "", self.total)], "By type": rows})


class Doubt(Struct, kw_only=True, omit_defaults=True):
    """A label that may be wrong, or a mention that may have been missed."""

    file: str
    line: int
    start: int
    end: int
    """They count the record's tokens, or a raw record's characters."""
    fragments: list[list[int]] | None = None
    """Those of a mention with gaps, in the same units."""
    type: str
    text: str
    verdict: str
    score: float
    suggestion: dict[str, Any] | None = None
    """The `start`, `end`, `type`, `text` and any `fragments` that a wrong type or a wrong boundary should have."""
    elsewhere: dict[str, int]
    """How the same string is labelled in other places."""
    context: str

    def as_dict(self) -> dict[str, Any]:
        return dict(to_builtins(self))


class AuditReport(NamedTuple):
    doubts: list[Doubt]
    """The most doubtful first."""
    strings: dict[str, dict[str, int]]
    """Those that are typed differently in different places, with how often each type is given."""
    agreement: dict[tuple[str, str], dict[str, Counts]]
    """For two files that share sentences, the second's scores on those against the first: under "", and by type."""
    explained: list[ExplainedDoubt]
    """The same doubts, as the page shows them."""
    files: list[str]

    def agreement_table(self) -> Table:
        sections: dict[str, list[Row]] = {
            f"{first} and {second}": [
                [name or "all mentions", c.f1, c.correct, c.gold - c.correct, c.predicted - c.correct]
                for name, c in rows.items()
            ]
            for (first, second), rows in self.agreement.items()
        }
        return Table(["agreement", "F1", "both", "first only", "second only"], sections)

    def strings_table(self, most: int) -> Table:
        rows: list[Row] = [
            [text, ", ".join(f"{t} {n:,}" for t, n in types.items())] for text, types in self.strings.items()
        ]
        return Table(["typed in several ways", "types"], {"": rows[:most]})

    @property
    def html(self) -> str:
        strings = self.strings_table(_MOST_STRINGS)
        return audit_page(self.files, self.explained, self.agreement_table(), strings, len(self.strings))
