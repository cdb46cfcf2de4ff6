"""nnertk evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.api import scoring
from nnertk.cli.console import JsonOption, Style, StyleOption, note, print_table, write_json
from nnertk.cli.shared import argument, option, output_option
from nnertk.display.reports import comparison_table, confusion_table, evaluation_table
from nnertk.errors import InputError, plural
from nnertk.evaluation.matching import Match
from nnertk.io.reading import input_name

_TEST = "Testing significance"


def evaluate(
    gold: Annotated[Path, argument("The labels are in this JSONL file.", "GOLD")],
    predicted: Annotated[Path, argument("Score this output of predict. - is standard input.", "PREDICTED")],
    match: Annotated[Match, option("Choose what a prediction must share with a gold mention.")] = Match.STRICT,
    train: Annotated[
        list[Path] | None, option("Score mentions seen in this file apart. Repeat it for several.", metavar="FILE")
    ] = None,
    confusion: Annotated[bool, option("Print the confusion of types instead.", "--confusion")] = False,
    fail_under: Annotated[float | None, option("Exit with status 1 if F1, in percent, is lower.", metavar="F1")] = None,
    output: Annotated[Path | None, output_option("Write a report with the errors drawn, too.", "FILE.html")] = None,
    style: StyleOption = Style.TABLE,
    json: JsonOption = False,
    against: Annotated[
        Path | None,
        option("Compare with these predictions, by a paired bootstrap of F1.", metavar="OTHER", panel=_TEST),
    ] = None,
    samples: Annotated[
        int, option("Draw this many samples.", min=100, max=1_000_000, metavar="N", panel=_TEST)
    ] = 10_000,
    seed: Annotated[int, option("Use this random seed.", min=0, metavar="N", panel=_TEST)] = 1,
) -> None:
    """Score predictions by micro precision, recall and F1, with breakdowns."""
    if fail_under and not 1 <= fail_under <= 100:
        raise InputError(f"--fail-under {fail_under:g}", "F1 is in percent, from 1 to 100", "Write it as in 75.5.")
    report = scoring.evaluate(
        gold, predicted, match=match, train=train or None, against=against, samples=samples, seed=seed, output=output
    )
    if json or style is Style.JSON:
        _print_json(report)
    else:
        _print_tables(report, gold, style, confusion)
    if fail_under and report.total.f1 < fail_under:
        note(f"F1 is {report.total.f1:.4f}, which is under {fail_under:g}.", "red")
        raise typer.Exit(1)


def _print_json(report: scoring.EvaluationReport) -> None:
    values = report.as_dict()
    values.update(gold_records=report.gold_records, gold_sha256=report.gold_sha256, gold_variant=report.gold_variant)
    if report.against:
        values["against"] = report.against.as_dict()
    write_json(values)


def _print_tables(report: scoring.EvaluationReport, gold: Path, style: Style, confusion: bool) -> None:
    facts = [plural(report.gold_records, "record")]
    if report.gold_sha256:
        facts.append(f"SHA-256 {report.gold_sha256[:16]}")
    if report.gold_variant:
        facts.append(f"the counts of {report.gold_variant}")
    note(f"Gold is {input_name(gold)}: {', '.join(facts)}.")
    if report.against:
        note(f"Drew {report.against.samples:,} samples of the {plural(report.against.documents, 'document')}.")
        print_table(comparison_table(report.against), style)
    if confusion:
        print_table(confusion_table(report), style)
    elif not report.against:
        print_table(evaluation_table(report), style)
