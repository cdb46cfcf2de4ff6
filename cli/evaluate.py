"""nnertk evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import JsonOption, Style, StyleOption, note, print_table, write_json
from nnertk.cli.shared import choice
from nnertk.converters.detection import require_records
from nnertk.data import Record
from nnertk.display.evaluation_page import evaluation_page
from nnertk.display.excerpts import excerpts_of_errors
from nnertk.display.page import PAGE, Page
from nnertk.display.reports import comparison_table, confusion_table, evaluation_table
from nnertk.errors import InputError, plural
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.matching import Match
from nnertk.evaluation.published import recognize
from nnertk.evaluation.significance import Comparison, compare
from nnertk.io.datasets import load_annotated
from nnertk.io.destination import Destination
from nnertk.io.reading import checksum, input_name, is_stream

_ERRORS_DRAWN = 1000


def evaluate(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="The annotated JSONL file.")],
    predicted: Annotated[Path, typer.Argument(metavar="PREDICTED", help="What predict wrote; - is standard input.")],
    match: Annotated[Match, choice("What a prediction must share with a gold mention.")] = Match.STRICT,
    train: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Score mentions seen in this file apart. May be repeated.")
    ] = None,
    confusion: Annotated[bool, typer.Option("--confusion", help="Print the confusion of types instead.")] = False,
    fail_under: Annotated[
        float | None, typer.Option(metavar="F1", help="Exit with status 1 if F1, in percent, is lower.")
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Write an HTML report too.")] = None,
    style: StyleOption = Style.TABLE,
    json: JsonOption = False,
    against: Annotated[
        Path | None, typer.Option(metavar="OTHER", help="Other predictions, for a paired bootstrap test of F1.")
    ] = None,
    samples: Annotated[int, typer.Option(min=100, max=1_000_000, metavar="N", help="Its samples.")] = 10_000,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Its seed.")] = 1,
) -> None:
    """Score predictions: micro precision, recall and F1, with breakdowns."""
    require_records(inputs := [gold, predicted, *filter(None, [against]), *(train or ())])
    if fail_under is not None and not (fail_under == 0 or 1 <= fail_under <= 100):
        raise InputError(f"--fail-under {fail_under:g}", "F1 is in percent, from 1 to 100", "Write it as in 75.5.")
    if output and is_stream(output):
        raise InputError("-o -", "standard output is for the scores", "Name the report .html.")
    report = Destination.checked(output, PAGE, inputs) if output else None
    sides = [load_annotated(gold, "gold"), load_annotated(predicted, "predicted")]
    seen = [record for path in train for record in load_annotated(path, "train")] if train else None
    evaluation = Evaluation.of(sides[0], sides[1], match, seen)
    for path, duplicates in ((gold, evaluation.gold_duplicates), (predicted, evaluation.predicted_duplicates)):
        if duplicates:
            note(f"{input_name(path)}: merged {plural(duplicates, 'duplicate')}.")
    if guesses := sum(entity.score is not None for record in sides[0] for entity in record.entities or ()):
        note(f"{input_name(gold)} has scores on {plural(guesses, 'mention')}, so this is agreement with a model.")
    if evaluation.compared_by == "characters":
        note("The files do not have the same tokens, so mentions are compared by character offsets.")
    if evaluation.misaligned.total:
        note(f"{evaluation.misaligned} A model finds those only where it has learned to cut words.")
    comparison = (
        compare(sides[0], sides[1], load_annotated(against, "other"), samples, seed, match) if against else None
    )
    if report:
        errors = Page(*excerpts_of_errors(sides[0], sides[1], _ERRORS_DRAWN))
        with report.open() as stream:
            stream.write(evaluation_page(evaluation, errors).encode())
    _print(evaluation, comparison, gold, sides[0], Style.JSON if json else style, confusion)
    if fail_under is not None and evaluation.total.f1 < fail_under:
        note(f"F1 is {evaluation.total.f1:.4f}, which is under {fail_under:g}.", "red")
        raise typer.Exit(1)


def _print(
    evaluation: Evaluation, comparison: Comparison | None, path: Path, gold: list[Record], style: Style, confusion: bool
) -> None:
    size, sha256 = len(gold), checksum(path)
    variant = recognize(size, sum(len(record.entities or ()) for record in gold))
    if style is Style.JSON:
        about_gold = {"gold_records": size, "gold_sha256": sha256, "gold_variant": variant}
        write_json(evaluation.as_dict() | about_gold | ({"against": comparison.as_dict()} if comparison else {}))
        return
    facts = [plural(size, "record"), sha256 and f"SHA-256 {sha256[:16]}", variant and f"the counts of {variant}"]
    note(f"Gold is {input_name(path)}: {', '.join(filter(None, facts))}.")
    if comparison:
        note(f"Drew {comparison.samples:,} samples of the {plural(comparison.documents, 'document')}.")
        print_table(comparison_table(comparison), style)
    if confusion or not comparison:
        print_table(confusion_table(evaluation) if confusion else evaluation_table(evaluation), style)
