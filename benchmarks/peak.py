"""The share of the processor's matrix-multiply peak that decoding reaches. Use an idle machine.

    python benchmarks/peak.py DATA.jsonl MODEL_FOLDER... ["EXPORTED_FOLDER from MODEL_FOLDER"...]

The peak is the best rate of a large float32 product. Decoding is timed from loaded records to tagged ones, on all
cores, and its operations are those of its matrix products alone. An exported model's are counted on its original.
"""

import argparse
import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from nnertk import Recognizer, Record, read
from nnertk.cli.console import Style, print_table
from nnertk.display.tables import Row, Table

SIDE = 2048


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    def seconds() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(seconds() for _ in range(repeats))


def operations(recognizer: Recognizer, records: list[Record]) -> int:
    """The counter sees neither other threads nor the inside of oneDNN's LSTM, and must be told of products in place."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    in_place = {torch.ops.aten.baddbmm_: lambda _, left, right, **__: 2 * math.prod(left) * right[-1]}
    counter = FlopCounterMode(display=False, custom_mapping=in_place)
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None), counter:
        list(recognizer.stream(records))
    torch.set_num_threads(cores)
    return int(counter.get_total_flops())


def measure(name: str, records: list[Record], peak: float) -> Row:
    folders = name.split(" from ")
    words = sum(len(record.words) for record in records)
    recognizer = Recognizer.load(folders[0], device="cpu")
    seconds = least_seconds(lambda: list(recognizer.stream(records)), 3)
    total = operations(Recognizer.load(folders[-1], device="cpu"), records)
    return [
        name,
        round(words / seconds),
        total / words / 1e6,
        total / seconds / 1e9,
        100 * total / seconds / peak,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()

    matrix = torch.randn(SIDE, SIDE)
    records = list(read(arguments.data))
    peak = 2 * SIDE**3 / least_seconds(lambda: matrix @ matrix, 20)
    header = [f"peak: {peak / 1e9:.0f} GFLOP/s", "words a second", "MFLOP a word", "GFLOP/s", "% of peak"]
    print_table(Table(header, {"": [measure(folder, records, peak) for folder in arguments.models]}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
