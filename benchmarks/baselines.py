"""Train the segmental model and the five baselines on the same hand-crafted features, then time and score them.

    python benchmarks/baselines.py TRAIN DEV TEST [--set KEY=VALUE]...

Models are kept in --work, and one that is there is not trained again. Speed is of the whole `predict` process,
feature extraction included, on the test, dev and training sentences up to --words. Use an idle machine for it.
"""

import argparse
import subprocess
import sys
from itertools import islice
from pathlib import Path

from tagging import measure, write_input

from nnertk.cli.console import Style, print_table
from nnertk.display.tables import Row, Table
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.io.jsonl import read_records

NNERTK = [sys.executable, "-m", "nnertk"]
MODELS = ["linear-crf", "cascaded-crf", "semi-crf", "mention-hypergraph", "mention-separators", "segmental"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for part in ("train", "dev", "test"):
        parser.add_argument(part, type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--words", type=int, default=300_000)
    parser.add_argument("--work", type=Path, default=Path("runs/baselines"))
    arguments = parser.parse_args()

    for model in [model for model in MODELS if not (arguments.work / model).exists()]:
        flags = ["--model", model, "--encoder", "features", "--set=retokenize=false"]  # As in the papers.
        flags += [f"--set={value}" for value in arguments.set]
        command = [*NNERTK, "train", arguments.train, "--dev", arguments.dev, "-o", arguments.work / model, *flags]
        subprocess.run(command, check=True)

    test = list(read_records(arguments.test))
    source = arguments.work / "input.jsonl"
    target = arguments.work / "output.jsonl"
    words = write_input(test, [arguments.dev, arguments.train], arguments.words, source)
    rows: list[Row] = []
    for model in MODELS:
        command = [*NNERTK, "predict", str(arguments.work / model), str(source), "-o", str(target), "--device", "cpu"]
        seconds, _ = measure(command)
        found = Evaluation.of(test, list(islice(read_records(target), len(test))))
        by_overlap = (counts.f1 for counts in found.by_sentence.values())
        rows.append(
            [model, found.total.precision, found.total.recall, found.total.f1, *by_overlap, round(words / seconds)]
        )
    header = ["model", "precision", "recall", "F1", "F1, overlap", "F1, no overlap", "words a second"]
    print_table(Table(header, {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
