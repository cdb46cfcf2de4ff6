"""An experiment's results as Markdown, LaTeX, CSV and JSON, with where they came from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nnertk.display.tables import Cell, Row, Table, as_csv, latex, markdown, markdown_text
from nnertk.errors import valid_utf8
from nnertk.experiments.measures import MEASURES
from nnertk.experiments.runs import Experiment, Run
from nnertk.experiments.summary import Line, Summary
from nnertk.io.json import indented_json
from nnertk.io.reading import checksum
from nnertk.io.writing import open_output

ENDINGS = (".md", ".tex", ".csv", ".json", ".png", ".pdf")


def table(measures: Sequence[str], summary: Summary, deviation_columns: bool = False) -> Table:
    published = {measure for lines in summary.values() for line in lines for measure in line.published}

    def cells(line: Line) -> dict[str, Cell | None]:
        done, planned = len(line.results), len(line.runs)
        row: dict[str, Cell | None] = {"": line.name}
        row["runs"] = "cited" if not planned else done if done == planned else f"{done} of {planned}"
        for measure in measures:
            title, spread = MEASURES[measure].title, line.spread(measure)
            row[title] = spread
            if deviation_columns:
                row[title], row[f"{title}, deviation"] = spread or (None, None)
            if measure in published:
                row[f"{title}, published"] = line.published.get(measure)
        return row

    def row(line: Line) -> Row:
        return ["" if cell is None else cell for cell in cells(line).values()]

    return Table([*cells(Line("", {}, [], {}))], {corpus: [*map(row, lines)] for corpus, lines in summary.items()})


def report_path(experiment: Experiment, ending: str) -> Path:
    return experiment.output / f"{experiment.name.stem}{ending}"


def write_report(experiment: Experiment, summary: Summary, plotted: bool = False) -> None:
    measures = experiment.plan.measures
    files = {
        ".md": _markdown(experiment, summary, plotted).encode(),
        ".tex": latex(table(measures, summary)).encode(),
        ".csv": as_csv(table(measures, summary, deviation_columns=True)).encode(),
        ".json": indented_json(_everything(experiment, summary)),
    }
    for ending, content in files.items():
        with open_output(report_path(experiment, ending)) as stream:
            stream.write(content)


def _markdown(experiment: Experiment, summary: Summary, plotted: bool) -> str:
    plan, runs = experiment.plan, [pair for lines in summary.values() for line in lines for pair in line.runs]
    results = [(run.corpus, result) for run, result in runs if result]
    lists = {
        "Changes to the plan": [valid_utf8(f"{key}={value}") for key, value, _ in experiment.changes],
        "Failed runs": [f"{run}: {error}" for run, _ in runs if (error := run.error())],
        "Data, by SHA-256": [f"{corpus} {name}: {sha}" for corpus, r in results for name, sha in r.data.items()],
        "Machines": [", ".join(map(" ".join, result.machine.items())) for _, result in results],
    }
    blocks = [
        f"# {markdown_text(plan.title or valid_utf8(experiment.name.stem))}",
        *(markdown_text(" ".join(text.split())) for text in plan.notes.split("\n\n") if text.strip()),
        f"Mean and standard deviation over the seeds {', '.join(map(str, dict.fromkeys(plan.seeds)))}.",
        markdown(table(plan.measures, summary)).rstrip(),
    ]
    if plotted:
        blocks.append(f"![The table, drawn]({quote(valid_utf8(report_path(experiment, '.png').name))})")
    for title, items in lists.items():
        if items:
            blocks += [f"## {title}", "\n".join(f"- {markdown_text(item)}" for item in dict.fromkeys(items))]
    return "\n\n".join(blocks) + "\n"


def _everything(experiment: Experiment, summary: Summary) -> dict[str, Any]:
    def about(run: Run) -> dict[str, Any]:
        folders = {"model": run.model, "folder": run.folder}
        return {"seed": run.settings.seed} | {key: f"{path.parent.name}/{path.name}" for key, path in folders.items()}

    def row(corpus: str, line: Line) -> dict[str, Any]:
        return {
            "corpus": corpus,
            "row": line.name,
            "measures": {measure: spread._asdict() for measure in MEASURES if (spread := line.spread(measure))},
            "published": line.published,
            "runs": [about(run) | {"error": run.error(), "result": result} for run, result in line.runs],
        }

    return {
        "title": experiment.plan.title,
        "plan_sha256": checksum(experiment.name),
        "changes": {
            key: valid_utf8(value) if isinstance(value, str) else value for key, value, _ in experiment.changes
        },
        "rows": [row(corpus, line) for corpus, lines in summary.items() for line in lines],
    }
