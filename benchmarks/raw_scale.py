"""Train with all of some raw text and with a tenth of it, and compare the time and the peak memory.

    python benchmarks/raw_scale.py TRAIN.jsonl DEV.jsonl RAW [FLAGS OF train...]

The tenth is every tenth record. Each size is one whole `train` process, and the models are kept in --work.
"""

import argparse
import os
import sys
from itertools import islice
from pathlib import Path

from tagging import measure

import nnertk
from nnertk.cli.console import Style, print_table
from nnertk.display.tables import Row, Table
from nnertk.storage.description import read_description


def processor_seconds() -> float:
    return os.times().children_user + os.times().children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("train", "dev", "raw"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/raw-scale"))
    arguments, flags = parser.parse_known_args()

    tenth = arguments.work / "tenth.jsonl"
    nnertk.write(islice(nnertk.read(arguments.raw), 0, None, 10), tenth)
    command = [sys.executable, "-m", "nnertk", "train", arguments.train, "--dev", arguments.dev, "--overwrite", *flags]
    rows: list[Row] = []
    for name, raw in (("all", arguments.raw), ("tenth", tenth)):
        before = processor_seconds()
        _, megabytes = measure([*command, "--raw", raw, "-o", arguments.work / name])
        seconds = processor_seconds() - before
        rows.append([name, read_description(arguments.work / name).data["raw"].sentences, round(seconds), megabytes])
    print_table(Table(["raw text", "sentences", "processor seconds", "peak MB"], {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
