"""nnertk experiment"""

from pathlib import Path
from typing import Annotated

from nnertk.api import experiments
from nnertk.cli.console import Style, note, print_table
from nnertk.cli.progress import shown_progress
from nnertk.cli.shared import ConfigOption, SetOption, argument, option, output_option
from nnertk.display.tables import Row, Table
from nnertk.errors import InputError, plural

_PART = "Running a part of the plan"


def experiment(
    plan: Annotated[Path, argument("This file lists the corpora, rows and seeds.", "PLAN.toml")],
    output: Annotated[Path, output_option("Keep models, runs and reports in this folder.", "DIR")],
    devices: Annotated[
        str, option("Do one run at a time on each of these GPUs' numbers, or cpu.", metavar="0,1")
    ] = "auto",
    data: Annotated[Path, option("Find the files that the plan names in this folder.", metavar="DIR")] = Path(),
    dry_run: Annotated[bool, option("Only check the plan, and list its runs.", "--dry-run")] = False,
    corpus: Annotated[
        list[str] | None, option("Run only this corpus. Repeat it for several.", metavar="NAME", panel=_PART)
    ] = None,
    row: Annotated[
        list[str] | None, option("Run only this row. Repeat it for several.", metavar="NAME", panel=_PART)
    ] = None,
    seeds: Annotated[
        str | None, option("Use these seeds in place of the plan's.", metavar="1,2,3", panel=_PART)
    ] = None,
    config: ConfigOption = None,
    set_: SetOption = None,
) -> None:
    """Run a grid of settings and seeds, and report on it.

    Finished runs are skipped, and stopped ones go on.
    """
    with shown_progress() as progress:
        report = experiments.experiment(
            plan,
            output,
            data=data,
            corpora=corpus or (),
            rows=row or (),
            seeds=seeds,
            settings=set_,
            config=config,
            devices=devices,
            dry_run=dry_run,
            progress=progress,
        )
    if report.table is None:
        _print_runs(report.runs)
        return
    print_table(report.table, Style.TABLE)
    if report.failed:
        remedy = "Mend the causes that it lists, and repeat the command."
        raise InputError(report.path, f"{report.failed:,} of {plural(len(report.runs), 'run')} failed", remedy)
    note(f"The report is {report.path}, with its other forms beside it.")


def _print_runs(runs: list[experiments.RunSummary]) -> None:
    rows: list[Row] = [[run.name, run.state, run.model.name] for run in runs]
    print_table(Table(["run", "state", "model"], {"": rows}), Style.TABLE)
    models = {run.model for run in runs}
    note(f"{plural(len(runs), 'run')}, of {plural(len(models), 'model')}.")
