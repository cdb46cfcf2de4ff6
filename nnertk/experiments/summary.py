"""Each row's mean and deviation over its seeds, beside the published figures."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean, stdev
from typing import Any, NamedTuple

from nnertk.display.tables import Spread
from nnertk.experiments.measures import MEASURES, Result
from nnertk.experiments.plan import Plan
from nnertk.experiments.runs import Run


class Line(NamedTuple):
    """One row on one corpus. A system that is only cited has no runs."""

    name: str
    point: dict[str, Any]
    runs: list[tuple[Run, Result | None]]
    published: dict[str, float]

    @property
    def results(self) -> list[Result]:
        return [result for _, result in self.runs if result]

    def spread(self, measure: str) -> Spread | None:
        """The mean and sample standard deviation over the seeds, or None if no run has the measure."""
        values = [value for value in map(MEASURES[measure].of, self.results) if value is not None]
        return Spread(fmean(values), stdev(values) if len(values) > 1 else None) if values else None


Summary = dict[str, list[Line]]
"""By corpus."""


def summarize(plan: Plan, runs: Sequence[Run]) -> Summary:
    summary: Summary = {}
    for (corpus, row), group in groupby(runs, lambda run: (run.corpus, run.row)):
        seeds = [(run, run.result()) for run in group]
        published = plan.published.get(corpus, {}).get(row, {})
        summary.setdefault(corpus, []).append(Line(row, seeds[0][0].point, seeds, published))
    for corpus, lines in summary.items():
        lines += [Line(name, {}, [], figures) for name, figures in plan.cited.get(corpus, {}).items()]
    return summary
