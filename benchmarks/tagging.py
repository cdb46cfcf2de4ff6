"""Time nnertk's models and spaCy's spancat on the same words and cores, and score them with one scorer.

    python benchmarks/tagging.py CORPUS_FOLDER MODEL_FOLDER... ["MODEL_FOLDER --set KEY=VALUE"...]

CORPUS_FOLDER holds train.jsonl, dev.jsonl and test.jsonl. spancat is trained on it once, and kept in --work.
Each tool is timed as a whole process, from start-up to its last line of output. Use an idle machine.
"""

import argparse
import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from itertools import chain, cycle, islice
from pathlib import Path
from typing import NamedTuple

import psutil

from nnertk.cli.console import Style, print_table
from nnertk.data import Record
from nnertk.display.tables import Row, Table
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.io.jsonl import read_records, write_records
from nnertk.io.reading import checksum

SPANCAT = [sys.executable, str(Path(__file__).with_name("spancat.py"))]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Tool(NamedTuple):
    name: str
    command: list[str]
    environment: dict[str, str]


def measure(tool: Tool) -> tuple[float, int]:
    """Seconds, and the peak megabytes of the process and its children, with shared pages counted once."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(tool.command, env=os.environ | tool.environment)
    while process.poll() is None:
        with suppress(psutil.Error):
            memories = [member.memory_full_info() for member in (process, *process.children(recursive=True))]
            peak = max(peak, sum(getattr(memory, "pss", memory.rss) for memory in memories))
            process.wait(0.5)
    if process.returncode:
        sys.exit(f"{tool.name} failed.")
    return time.perf_counter() - began, peak >> 20


def trained_spancat(corpus: Path, work: Path, steps: int) -> Path:
    """One model for each training file, so that a kept model is never timed against other data."""
    model = work / f"spancat-{(checksum(corpus / 'train.jsonl') or '')[:12]}-{steps}"
    if not (model / "finished").exists():
        subprocess.run([*SPANCAT, "train", str(corpus), str(model), str(steps)], check=True, stdout=sys.stderr)
    return model


def write_input(test: list[Record], others: list[Path], words: int, path: Path) -> int:
    """The test sentences, then those of other files up to `words`, over again if need be. No tool reuses a result."""
    sentences: list[Record] = []
    total = 0
    for record in cycle(chain(test, *map(read_records, others))):
        if total >= words and len(sentences) >= len(test):
            break
        sentences.append(Record(doc_id=record.doc_id, tokens=record.tokens, pos=record.pos))
        total += len(record.words)
    write_records(sentences, path)
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--work", type=Path, default=Path("runs/benchmark"))
    parser.add_argument("--steps", type=int, default=20_000, help="the most for spancat; fewer save time, and cost F1")
    arguments = parser.parse_args()

    test = list(read_records(arguments.corpus / "test.jsonl"))
    source, target = arguments.work / "input.jsonl", arguments.work / "output.jsonl"
    words = write_input(
        test, [arguments.corpus / "dev.jsonl", arguments.corpus / "train.jsonl"], arguments.words, source
    )
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    peer = trained_spancat(arguments.corpus, arguments.work, arguments.steps)
    spancat = [*SPANCAT, "predict", str(peer), str(source), str(target)]
    peers = [Tool(f"spancat, n_process={n}", [*spancat, str(n)], ONE_THREAD) for n in sorted({1, cores})]
    predict = [sys.executable, "-m", "nnertk", "predict", "--device", "cpu", "-o", str(target)]
    ours = [Tool(f"nnertk, {model}", [*predict, *shlex.split(model), str(source)], {}) for model in arguments.models]

    results = []
    for tool in (*peers, *ours):
        seconds, megabytes = measure(tool)
        f1 = Evaluation.of(test, list(islice(read_records(target), len(test)))).total.f1
        results.append((tool.name, words / seconds, megabytes, f1))
    best_peer = max(speed for _, speed, _, _ in results[: len(peers)])
    rows: list[Row] = [[name, round(speed), speed / best_peer, peak, f1] for name, speed, peak, f1 in results]
    header = [f"{words:,} words, {cores} cores", "words a second", "times spancat", "peak MB", "test F1"]
    print_table(Table(header, {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
