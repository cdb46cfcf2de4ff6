"""Running a grid of settings and seeds."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from nnertk.api.arguments import as_names
from nnertk.api.reporting import LOG, Progress, no_progress
from nnertk.api.settings import SettingValues, as_choices
from nnertk.converters.plans import prepare_corpora
from nnertk.display.tables import Table
from nnertk.errors import InputError, plural
from nnertk.experiments.checks import check_data, check_encoders, check_files, check_output
from nnertk.experiments.plan import read_plan
from nnertk.experiments.report import report_path, summarize, table, write_report
from nnertk.experiments.runs import Experiment, Run
from nnertk.io.datasets import StrPath
from nnertk.io.work_folder import work_folder


class RunSummary(NamedTuple):
    """One run of an experiment: a row on a corpus, with one seed."""

    name: str
    state: str
    """`new`, `started`, `trained`, `failed` or `finished`."""
    model: Path
    f1: float | None
    """On the test part, once the run has finished."""


class ExperimentReport(NamedTuple):
    """The runs of an experiment, and where their results are."""

    runs: list[RunSummary]
    path: Path
    """The report in Markdown. Its other forms lie beside it."""
    table: Table | None
    """The mean of each measure, or None after a dry run."""

    @property
    def failed(self) -> int:
        return sum(run.state == "failed" for run in self.runs)


def experiment(
    plan: StrPath,
    output: StrPath,
    *,
    data: StrPath = ".",
    corpora: str | Iterable[str] = (),
    rows: str | Iterable[str] = (),
    seeds: str | Sequence[int] | None = None,
    settings: SettingValues | None = None,
    config: StrPath | None = None,
    devices: str = "auto",
    dry_run: bool = False,
    progress: Progress | None = None,
) -> ExperimentReport:
    """Run a grid of settings and seeds, and write a report. Finished runs are skipped, and stopped ones go on.

    Each model trains in a process of its own, so call this under `if __name__ == "__main__":`. A run that fails is
    logged and counted, and the others go on.

    Args:
        plan: A TOML file of corpora, rows and seeds.
        output: The folder for models, runs and reports.
        data: The folder that holds the files which the plan names.
        corpora: The only corpora of the plan to run.
        rows: The only rows of the plan to run.
        seeds: Seeds to use in place of the plan's, as in `[1, 2, 3]`.
        settings: Settings to change in every row that reads them.
        config: A TOML file of such settings, which `settings` overrides.
        devices: The devices, each of which takes one run at a time, as in `"0,1"` for two GPUs, or `"cpu,cpu"`.
        dry_run: Whether only to check the plan and list its runs.
        progress: Hears how many runs have ended.

    Returns:
        An `ExperimentReport`.

    Example:
        >>> report = nnertk.experiment("plan.toml", "results", seeds=[1, 2, 3])
        >>> print(report.failed, report.path)
    """
    spec = read_plan(Path(plan))
    if seeds is not None:
        spec.seeds = _parse_seeds(seeds if isinstance(seeds, str) else ",".join(map(str, seeds)))
    grid = Experiment(Path(plan), spec, Path(data), Path(output), as_choices(settings, config))
    chosen = grid.runs(as_names(corpora), as_names(rows))
    check_files(grid, chosen)
    all_runs = grid.runs()
    check_output(grid, all_runs)
    path = report_path(grid, ".md")
    if dry_run:
        return ExperimentReport([_summary(run) for run in chosen], path, None)

    can_plot = find_spec("matplotlib") is not None
    if not can_plot:
        LOG.warning("There will be no plots, since matplotlib is not installed. The extra `plots` has it.")
    chosen_folders = {run.folder for run in chosen}
    reported = [run for run in all_runs if run.folder in chosen_folders or run.result()]
    waiting = [run for run in chosen if not run.result()]
    if waiting:
        _execute(grid, reported, waiting, devices, progress or no_progress)
    summary = summarize(spec, reported)
    if can_plot:
        from nnertk.experiments.plots import write_plots

        write_plots(grid, summary)
    write_report(grid, summary, can_plot)
    return ExperimentReport([_summary(run) for run in reported], path, table(spec, summary))


def _parse_seeds(text: str) -> list[int]:
    if not re.fullmatch(r"\s*[0-9]{1,9}([\s,;]+[0-9]{1,9})*\s*", text):
        raise InputError(f"--seeds {text}", "these are not seeds", "Write whole numbers, as in 1,2,3.")
    return [int(seed) for seed in re.findall("[0-9]+", text)]


def _summary(run: Run) -> RunSummary:
    if result := run.result():
        return RunSummary(str(run), "finished", run.model, result.test["f1"])
    if run.error():
        state = "failed"
    elif run.model.exists():
        state = "trained"
    elif work_folder(run.model).exists():
        state = "started"
    else:
        state = "new"
    return RunSummary(str(run), state, run.model, None)


def _execute(grid: Experiment, reported: list[Run], waiting: list[Run], devices: str, progress: Progress) -> None:
    """Do the waiting runs, and rewrite the report after each."""
    from nnertk.experiments.schedule import choose_devices, execute

    torch_devices = choose_devices(devices)
    check_encoders(waiting, torch_devices)
    prepare_corpora(grid, waiting, LOG.info)
    check_data(grid, waiting)
    models = grid.output / "models"
    LOG.info(f"{len(waiting):,} of {plural(len(reported), 'run')} to do. Each model has a log in {models}.")
    progress("runs", 0, len(waiting))
    with closing(execute(waiting, torch_devices)) as ended:
        for done, run in enumerate(ended, 1):
            result = run.result()
            if result is None:
                LOG.warning(f"{run} failed: {run.error()}")
            elif result.dev:
                LOG.info(f"{run}: dev F1 {result.dev['f1']:.2f}")
            else:
                LOG.info(f"{run}: finished")
            write_report(grid, summarize(grid.plan, reported))
            progress("runs", done, len(waiting))
