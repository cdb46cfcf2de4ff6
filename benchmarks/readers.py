"""Time every reader on the sample corpus repeated, at one size and at ten times that size. Use an idle machine.

    python benchmarks/readers.py [FORMAT...]

A reader's time covers telling the format, reading, checking every mention, and cutting sentences and tokens.
It leaves out starting Python and writing. A reader that streams has the same peak memory at both sizes.
The rows named `predict` are of its tables of raw texts, which are checked but not cut.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from reader_inputs import NAMES, sentences_of, write_input
from table_inputs import ENDINGS, FIELDS, write_table

import nnertk
from nnertk.cli.console import Style, print_table
from nnertk.converters.formats import FORMATS
from nnertk.converters.options import Options
from nnertk.converters.pipeline import Conversion
from nnertk.display.tables import Row, Table


def read(folder: Path) -> tuple[int, float, int]:
    """Words, seconds, and the most megabytes seen while reading."""
    process = psutil.Process()
    began = time.perf_counter()
    words = 0
    peak = 0
    if any(folder.glob("table.*")):
        records = nnertk.read(folder, fields=FIELDS)
    else:
        records = Conversion.of([folder], None, FORMATS["jsonl"], Options()).records()
    for number, record in enumerate(records):
        words += len(record.tokens or (record.text or "").split())
        if number % 1000 == 0:
            peak = max(peak, process.memory_info().rss)
    return words, time.perf_counter() - began, peak >> 20


def measure(small: Path, large: Path) -> Row:
    """The first reading pays for imports, and is not timed. The small input's time is the mean of three."""
    (_, _, little_memory), *repeats = (read(small) for _ in range(4))
    words, seconds, memory = read(large)
    seconds_a_word = sum(seconds / words for words, seconds, _ in repeats) / len(repeats)
    return [round(words / seconds), 10 * seconds / words / seconds_a_word, little_memory, memory]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("formats", nargs="*")
    parser.add_argument("--words", type=int, default=100_000, help="the smaller size")
    arguments = parser.parse_args()

    corpora = {"small": sentences_of(arguments.words), "large": sentences_of(10 * arguments.words)}
    rows: list[Row] = []
    for name in [name for name in (*NAMES, *ENDINGS) if not arguments.formats or name.split()[0] in arguments.formats]:
        with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
            for size, sentences in corpora.items():
                write = write_table if name in ENDINGS else write_input
                write(name, sentences, Path(scratch, size))
            rows.append([name, *fresh_process.submit(measure, *(Path(scratch, size) for size in corpora)).result()])
    header = ["format", "words a second", "time for 10 times the input", "MB, small", "MB, large"]
    print_table(Table(header, {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
