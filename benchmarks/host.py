"""How fast `predict` could feed a device: reading, batching and writing, with the network stubbed.

    python benchmarks/host.py MODEL_FOLDER SENTENCES.jsonl

The stub finds a mention in every ten words, as GENIA has, and takes no time. The first row is the real model on one
core. Start-up is not timed. Use an idle machine.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from nnertk.cli.console import Style, print_table
from nnertk.data import Record
from nnertk.decoding.rule import Decoding
from nnertk.display.tables import Row, Table
from nnertk.inference.job import Job
from nnertk.inference.recognizer import LoadOptions, Recognizer
from nnertk.inference.torch_backend import BATCH_TOKENS
from nnertk.inputs.batches import Arrays
from nnertk.io.jsonl import read_records, write_records
from nnertk.io.texts import InputOptions

_WORDS_A_MENTION = 10


class StubBackend:
    survives_fork = False
    batch_tokens = BATCH_TOKENS["cuda"]
    can_nest = True

    def decode(self, batches: Iterable[Arrays], decoding: Decoding) -> list[NDArray[np.float64]]:
        return [self._mentions(batch["lengths"]) for batch in batches]

    @staticmethod
    def _mentions(lengths: NDArray[np.int64]) -> NDArray[np.float64]:
        """Each has two words, the first type and a probability of 0.9."""
        row, start = (np.arange(lengths.max()) < lengths[:, None] - 1).nonzero()
        mentions = np.column_stack([row, start, start + 2, np.zeros_like(row), np.full((len(row), 2), [0.9, 0.1])])
        return mentions[::_WORDS_A_MENTION]


class Stubbed(Recognizer):
    def __init__(self, folder: Path, options: LoadOptions) -> None:
        super().__init__(folder, options)
        self.predictor.backend = StubBackend()


def words_a_second(recognizer: Recognizer, sentences: list[Record], blocks: int, workers: int = 1) -> float:
    """The rate of a job with about `blocks` for each worker, from the time that each has given its first."""
    words = blocks * workers * recognizer.predictor.read_ahead
    mean_length = sum(len(record.words) for record in sentences) / len(sentences)
    plain = [Record(doc_id=record.doc_id, tokens=record.tokens) for record in sentences]
    ends: list[tuple[float, int]] = []
    with tempfile.TemporaryDirectory() as folder:
        write_records(islice(cycle(plain), round(words / mean_length)), source := Path(folder, "input.jsonl"))
        job = Job([str(source)], Path(folder, "output.jsonl"), InputOptions(), workers=workers)
        job.run(recognizer, print, lambda totals: ends.append((time.perf_counter(), totals.records)))
    (began, before) = ends[workers - 1]
    (ended, after) = ends[-1]
    return (after - before) * mean_length / (ended - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--blocks", type=int, default=6, choices=range(3, 100), metavar="N", help="for each worker")
    parser.add_argument("--workers", type=int, nargs="+", default=sorted({1, 2, os.cpu_count() or 1}))
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    sentences = list(read_records(arguments.sentences))
    blocks = arguments.blocks
    real, stubbed = (kind.load(arguments.model, device="cpu") for kind in (Recognizer, Stubbed))
    speeds = {"the model, on one core": words_a_second(real, sentences, blocks)}
    for workers in arguments.workers:
        speeds[f"the host alone, --workers {workers}"] = words_a_second(stubbed, sentences, blocks, workers)
    rows: list[Row] = [[name, round(speed), speed / next(iter(speeds.values()))] for name, speed in speeds.items()]
    print_table(Table(["", "words a second", "times the model"], {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
