"""An experiment's results over its seeds, as Markdown, LaTeX, CSV and JSON, with where they came from."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, groupby
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple
from urllib.parse import quote

from nnertk.display.tables import Cell, Row, Spread, Table, as_csv, latex, markdown, markdown_text
from nnertk.errors import valid_utf8
from nnertk.experiments.measures import MEASURES, Result
from nnertk.experiments.plan import ExperimentSpec
from nnertk.experiments.runs import Experiment, Run
from nnertk.io.json import indented_json
from nnertk.io.reading import checksum
from nnertk.io.writing import open_output

ENDINGS = (".md", ".tex", ".csv", ".json", ".png", ".pdf")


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
        if not values:
            return None
        return Spread(fmean(values), stdev(values) if len(values) > 1 else None)


Summary = dict[str, list[Line]]
"""By corpus."""


def summarize(plan: ExperimentSpec, runs: Sequence[Run]) -> Summary:
    summary: Summary = {}
    for (corpus, row), group in groupby(runs, lambda run: (run.corpus, run.row)):
        seeds = [(run, run.result()) for run in group]
        published = plan.published.get(corpus, {}).get(row, {})
        summary.setdefault(corpus, []).append(Line(row, seeds[0][0].point, seeds, published))
    for corpus, lines in summary.items():
        lines += [Line(name, {}, [], figures) for name, figures in plan.cited.get(corpus, {}).items()]
    return summary


def table(plan: ExperimentSpec, summary: Summary, deviation_columns: bool = False) -> Table:
    published = {measure for lines in summary.values() for line in lines for measure in line.published}

    def cells(lines: Sequence[Line]) -> dict[str, Cell | None]:
        """Of one line, or of the mean of several."""
        row: dict[str, Cell | None] = {"": lines[0].name, "runs": _runs_done(lines)}
        for measure in plan.measures:
            title = MEASURES[measure].title
            spread = _mean_of([line.spread(measure) for line in lines])
            row[title] = spread
            if deviation_columns:
                row[title], row[f"{title}, deviation"] = spread or (None, None)
            if measure in published:
                row[f"{title}, published"] = lines[0].published.get(measure) if len(lines) == 1 else None
        return row

    def row(lines: Sequence[Line]) -> Row:
        return ["" if cell is None else cell for cell in cells(lines).values()]

    groups = {corpus: [row([line]) for line in lines] for corpus, lines in summary.items()}
    if plan.mean and len(summary) > 1:
        by_row: dict[str, list[Line]] = defaultdict(list)
        for line in chain.from_iterable(summary.values()):
            by_row[line.name].append(line)
        on_all = (lines for lines in by_row.values() if len(lines) == len(summary) and lines[0].runs)
        groups[f"mean of {len(summary)} corpora"] = list(map(row, on_all))
    return Table(list(cells([Line("", {}, [], {})])), groups)


def _mean_of(spreads: Sequence[Spread | None]) -> Spread | None:
    """None if any is missing, so that means are always over the same corpora."""
    if len(spreads) == 1:
        return spreads[0]
    means = [spread.mean for spread in spreads if spread]
    return Spread(fmean(means), None) if len(means) == len(spreads) else None


def _runs_done(lines: Sequence[Line]) -> Cell:
    runs = sum(len(line.runs) for line in lines)
    if not runs:
        return "cited"
    done = sum(len(line.results) for line in lines)
    return done if done == runs else f"{done} of {runs}"


def report_path(experiment: Experiment, ending: str) -> Path:
    return experiment.output / f"{experiment.name.stem}{ending}"


def write_report(experiment: Experiment, summary: Summary, plotted: bool = False) -> None:
    files = {
        ".md": _markdown(experiment, summary, plotted).encode(),
        ".tex": latex(table(experiment.plan, summary)).encode(),
        ".csv": as_csv(table(experiment.plan, summary, deviation_columns=True)).encode(),
        ".json": indented_json(_as_json(experiment, summary)),
    }
    for ending, content in files.items():
        with open_output(report_path(experiment, ending)) as stream:
            stream.write(content)


def _markdown(experiment: Experiment, summary: Summary, plotted: bool) -> str:
    plan = experiment.plan
    runs = [pair for lines in summary.values() for line in lines for pair in line.runs]
    results = [(run.corpus, result) for run, result in runs if result]
    lists = {
        "Changes to the plan": [valid_utf8(f"{key}={value}") for key, value, _ in experiment.changes],
        "Failed runs": [f"{run}: {error}" for run, _ in runs if (error := run.error())],
        "Data, by SHA-256": [f"{corpus} {name}: {sha}" for corpus, r in results for name, sha in r.data.items()],
        "Machines": [", ".join(map(" ".join, result.machine.items())) for _, result in results],
    }
    folds = "the folds and " if any(run.fold for run, _ in runs) else ""
    blocks = [
        f"# {markdown_text(plan.title or valid_utf8(experiment.name.stem))}",
        *(markdown_text(" ".join(text.split())) for text in plan.notes.split("\n\n") if text.strip()),
        f"Mean and standard deviation over {folds}the seeds {', '.join(map(str, dict.fromkeys(plan.seeds)))}.",
        markdown(table(plan, summary)).rstrip(),
    ]
    if plotted:
        blocks.append(f"![The table, drawn]({quote(valid_utf8(report_path(experiment, '.png').name))})")
    for title, items in lists.items():
        if items:
            blocks += [f"## {title}", "\n".join(f"- {markdown_text(item)}" for item in dict.fromkeys(items))]
    return "\n\n".join(blocks) + "\n"


def _as_json(experiment: Experiment, summary: Summary) -> dict[str, Any]:
    def about(run: Run) -> dict[str, Any]:
        folders = {"model": run.model, "folder": run.folder}
        return {"seed": run.settings.seed, "fold": run.fold} | {
            key: f"{path.parent.name}/{path.name}" for key, path in folders.items()
        }

    def row(corpus: str, line: Line) -> dict[str, Any]:
        measures = {measure: spread._asdict() for measure in MEASURES if (spread := line.spread(measure))}
        runs = [about(run) | {"error": run.error(), "result": result} for run, result in line.runs]
        return {"corpus": corpus, "row": line.name, "measures": measures, "published": line.published, "runs": runs}

    changes = {key: valid_utf8(value) if isinstance(value, str) else value for key, value, _ in experiment.changes}
    rows = [row(corpus, line) for corpus, lines in summary.items() for line in lines]
    return {"title": experiment.plan.title, "plan_sha256": checksum(experiment.name), "changes": changes, "rows": rows}
