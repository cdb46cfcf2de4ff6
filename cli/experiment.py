"""nnertk experiment"""

import re
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import Style, note, print_table, warn
from nnertk.cli.shared import ConfigOption, SetOption, progress_bar
from nnertk.config.configure import from_flags
from nnertk.converters.plans import prepare_corpora
from nnertk.display.tables import Row, Table
from nnertk.errors import InputError, plural
from nnertk.experiments.checks import check_data, check_encoders, check_files, check_output
from nnertk.experiments.plan import read_plan
from nnertk.experiments.report import report_path, summarize, table, write_report
from nnertk.experiments.runs import Experiment, Run
from nnertk.io.config_files import from_file
from nnertk.io.work_folder import work_folder


def experiment(
    plan_file: Annotated[Path, typer.Argument(metavar="PLAN.toml", help="The corpora, rows and seeds.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder for models, runs and reports.")],
    devices: Annotated[
        str, typer.Option(metavar="0,1", help="A run at a time on each: GPUs' numbers, or cpu.")
    ] = "auto",
    data: Annotated[Path, typer.Option(metavar="DIR", help="Where the files that the plan names are.")] = Path(),
    corpus: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only this corpus. May be repeated.")
    ] = None,
    row: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only this row. May be repeated.")] = None,
    seeds: Annotated[str | None, typer.Option(metavar="1,2,3", help="In place of the plan's.")] = None,
    config: ConfigOption = None,
    set_: SetOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the plan, and list its runs.")] = False,
) -> None:
    """Run a grid of settings and seeds, and report on it. Skips finished runs, and resumes broken ones."""
    plan = read_plan(plan_file)
    plan.seeds = plan.seeds if seeds is None else _seeds(seeds)
    changes = [*(from_file(config) if config else ()), *from_flags(set_ or ())]
    grid = Experiment(plan_file, plan, data, output, changes)
    runs = grid.runs(corpus or (), row or ())
    check_files(grid, runs)
    check_output(grid, everything := grid.runs())
    if dry_run:
        rows: list[Row] = [[str(run), _state(run), run.model.name] for run in runs]
        print_table(Table(["run", "state", "model"], {"": rows}), Style.TABLE)
        note(f"{plural(len(runs), 'run')}, of {plural(len({run.model for run in runs}), 'model')}.")
        return
    if not (plots := find_spec("matplotlib") is not None):
        warn("There will be no plots, since matplotlib is not installed. The extra `plots` has it.")
    chosen = {run.folder for run in runs}
    reported = [run for run in everything if run.folder in chosen or run.result()]
    if waiting := [run for run in runs if not run.result()]:
        _execute(grid, reported, waiting, devices)
    _report(grid, reported, plots)


def _seeds(text: str) -> list[int]:
    if not re.fullmatch(r"\s*[0-9]{1,9}([\s,;]+[0-9]{1,9})*\s*", text):
        raise InputError(f"--seeds {text}", "these are not seeds", "Write whole numbers, as in 1,2,3.")
    return [*map(int, re.findall("[0-9]+", text))]


def _state(run: Run) -> str:
    started = "trained" if run.model.exists() else "started" if work_folder(run.model).exists() else "new"
    return "finished" if run.result() else "failed" if run.error() else started


def _execute(grid: Experiment, runs: list[Run], waiting: list[Run], devices: str) -> None:
    from nnertk.experiments.schedule import choose_devices, execute

    chosen = choose_devices(devices)
    check_encoders(waiting, chosen)
    prepare_corpora(grid, waiting, note)
    check_data(grid, waiting)
    note(f"{len(waiting):,} of {plural(len(runs), 'run')} to do. Each model has a log in {grid.output / 'models'}.")
    with progress_bar() as bar, closing(execute(waiting, chosen)) as ended:
        for run in bar.track(ended, len(waiting), description="runs"):
            if result := run.result():
                note(f"{run}: " + (f"dev F1 {result.dev['f1']:.2f}" if result.dev else "finished"))
            else:
                warn(f"{run} failed: {run.error()}")
            write_report(grid, summarize(grid.plan, runs))


def _report(grid: Experiment, runs: list[Run], plots: bool) -> None:
    summary = summarize(grid.plan, runs)
    if plots:
        from nnertk.experiments.plots import write_plots

        write_plots(grid, summary)
    write_report(grid, summary, plots)
    print_table(table(grid.plan.measures, summary), Style.TABLE)
    report = report_path(grid, ".md")
    if failed := sum(not run.result() for run in runs):
        remedy = "Mend the causes that it lists, and repeat the command."
        raise InputError(report, f"{failed:,} of {plural(len(runs), 'run')} failed", remedy)
    note(f"The report is {report}, with its other forms beside it.")
