"""An experiment's results, drawn: a panel for each corpus and each measure of F1 or speed."""

from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from nnertk.experiments.measures import MEASURES
from nnertk.experiments.report import Line, Summary, report_path
from nnertk.experiments.runs import Experiment
from nnertk.io.tables import printable
from nnertk.io.writing import open_output

_STYLE = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "axes.grid": True}


def write_plots(experiment: Experiment, summary: Summary) -> None:
    with rc_context(_STYLE | {"grid.color": "0.9"}):
        figure = draw(experiment.plan.measures, summary)
        for kind in ("png", "pdf"):
            with open_output(report_path(experiment, f".{kind}")) as stream:
                figure.savefig(stream, format=kind, dpi=120)


def draw(measures: Sequence[str], summary: Summary) -> Any:
    shown = [measure for measure in measures if not measure.endswith(("precision", "recall"))] or measures
    heights = [3 if _swept(lines) else min(1 + len(lines) / 4, 40) for lines in summary.values()]
    figure = Figure((2 + 3.5 * len(shown), sum(heights)), layout="constrained")
    panels = figure.subplots(len(summary), len(shown), squeeze=False, height_ratios=heights)
    for (corpus, lines), row in zip(summary.items(), panels, strict=True):
        for measure, axes in zip(shown, row, strict=True):
            axes.set_title(f"{corpus}: {MEASURES[measure].title}", loc="left", fontsize="medium")
            _panel(axes, lines, measure, labelled=axes is row[0])
    return figure


def _swept(lines: Sequence[Line]) -> str | None:
    """The one numeric setting in which all the rows differ, if there is one."""
    keys = {key for line in lines for key in line.point}
    values = [value for line in lines for value in line.point.values() if type(value) in (int, float)]
    all_differ = len(lines) > 1 and len(set(values)) == len(lines)
    return keys.pop() if len(keys) == 1 and all_differ else None


def _panel(axes: Any, lines: Sequence[Line], measure: str, labelled: bool) -> None:
    """A curve over a swept setting, or else a dot for each row."""
    key = _swept(lines)
    placed = sorted((line.point[key] if key else -number, line) for number, line in enumerate(lines))
    ours = [(place, spread.mean, spread.deviation or 0) for place, line in placed if (spread := line.spread(measure))]
    theirs = [(place, line.published[measure], 0.0) for place, line in placed if measure in line.published]
    for label, points, marker, colour in (("nnertk", ours, "o", "C0"), ("published", theirs, "x", "C1")):
        if points:
            places, means, deviations = zip(*points, strict=True)
            if key:
                axes.errorbar(places, means, yerr=deviations, fmt=f"{marker}-", color=colour, label=label)
            else:
                axes.errorbar(means, places, xerr=deviations, fmt=marker, color=colour, label=label)
    if key:
        axes.set_xlabel(key)
        axes.locator_params("x", integer=all(isinstance(place, int) for place, _ in placed))
    else:
        axes.set_yticks([place for place, _ in placed], [printable(line.name) for _, line in placed])
        axes.tick_params(labelleft=labelled)
        axes.set_ylim(0.5 - len(lines), 0.5)
    if theirs:
        axes.legend(fontsize="small")
