"""nnertk evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import JsonOption, Style, StyleOption, note, print_table, write_json
from nnertk.converters.detection import require_records
from nnertk.display.reports import comparison_table, evaluation_table
from nnertk.errors import plural
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.published import recognize
from nnertk.evaluation.significance import compare
from nnertk.io.datasets import load_annotated
from nnertk.io.reading import checksum, input_name


def evaluate(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="The annotated JSONL file.")],
    predicted: Annotated[Path, typer.Argument(metavar="PREDICTED", help="What predict wrote; - is standard input.")],
    style: StyleOption = Style.TABLE,
    json: JsonOption = False,
    against: Annotated[
        Path | None, typer.Option(metavar="OTHER", help="Other predictions, for a paired bootstrap test of F1.")
    ] = None,
    samples: Annotated[int, typer.Option(min=100, max=1_000_000, metavar="N", help="Its samples.")] = 10_000,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Its seed.")] = 1,
) -> None:
    """Score predictions: strict micro precision, recall and F1, with breakdowns."""
    require_records([gold, predicted, *filter(None, [against])])
    sides = [load_annotated(gold, "gold"), load_annotated(predicted, "predicted")]
    evaluation = Evaluation.of(*sides)
    for path, duplicates in ((gold, evaluation.gold_duplicates), (predicted, evaluation.predicted_duplicates)):
        if duplicates:
            note(f"{input_name(path)}: merged {plural(duplicates, 'duplicate')}.")
    if evaluation.compared_by == "characters":
        note("The files do not have the same tokens, so mentions are compared by character offsets.")
    if evaluation.misaligned.total:
        note(f"{evaluation.misaligned} They stay in the gold, though a model cannot find them in raw text.")
    comparison = compare(sides[0], sides[1], load_annotated(against, "other"), samples, seed) if against else None
    size, sha256 = len(sides[0]), checksum(gold)
    variant = recognize(size, sum(len(record.entities or ()) for record in sides[0]))
    if json or style is Style.JSON:
        about_gold = {"gold_records": size, "gold_sha256": sha256, "gold_variant": variant}
        write_json(evaluation.as_dict() | about_gold | ({"against": comparison.as_dict()} if comparison else {}))
        return
    facts = [plural(size, "record"), sha256 and f"SHA-256 {sha256[:16]}", variant and f"the counts of {variant}"]
    note(f"Gold is {input_name(gold)}: {', '.join(filter(None, facts))}.")
    if comparison:
        note(f"Drew {samples:,} samples of the {plural(comparison.documents, 'document')}.")
    print_table(comparison_table(comparison) if comparison else evaluation_table(evaluation), style)
