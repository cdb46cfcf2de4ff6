"""Tag raw text at one size and at ten times that size, and compare the time and the peak memory. Use an idle machine.

    python benchmarks/scale.py CORPUS_FOLDER MODEL_FOLDER

The documents are those of CORPUS_FOLDER/train.jsonl, over and over. One word in 50 gets a number of its own, so the
vocabulary keeps growing, as it does in real text. Each size is one whole `predict` process that writes a file.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from tagging import measure

from nnertk.cli.console import Style, print_table
from nnertk.data import Record, documents, gaps_of
from nnertk.display.tables import Row, Table
from nnertk.io.jsonl import read_records, write_records


def texts(corpus: Path, words: int) -> Iterator[Record]:
    numbers = count()
    total = 0
    for document in cycle(documents(read_records(corpus / "train.jsonl"))):
        if total >= words:
            return
        total += sum(len(sentence.words) for sentence in document)
        pairs = (pair for s in document for pair in zip([" ", *gaps_of(s)], s.words, strict=False))
        parts = (
            f"{gap}{word}{'' if n % 50 or not word.isalnum() else n}"
            for (gap, word), n in zip(pairs, numbers, strict=False)
        )
        yield Record(text="".join(parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--words", type=int, default=1_000_000, help="the smaller size")
    arguments = parser.parse_args()

    rows: list[Row] = []
    with TemporaryDirectory() as scratch:
        source = Path(scratch, "texts.jsonl")
        target = Path(scratch, "tagged.jsonl")
        command = [sys.executable, "-m", "nnertk", "predict", str(arguments.model), str(source), "-o", str(target)]
        for words in (arguments.words, 10 * arguments.words):
            write_records(texts(arguments.corpus, words), source)
            target.unlink(missing_ok=True)  # `predict` would read it first, to see whether it may be replaced.
            seconds, megabytes = measure([*command, "--device", "cpu"])
            rows.append([f"{words:,}", round(seconds, 1), round(words / seconds), megabytes])
    print_table(Table(["words", "seconds", "words a second", "peak MB"], {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
