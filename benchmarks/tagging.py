"""Time nnertk's models and spaCy's spancat on the same words and cores, and score them with one scorer.

    python benchmarks/tagging.py CORPUS_FOLDER MODEL_FOLDER... ["MODEL_FOLDER --set KEY=VALUE"...]

CORPUS_FOLDER holds train.jsonl, dev.jsonl and test.jsonl. spancat is trained on it once, and kept in --work.
Its BLAS, batch size and processes are searched on a tenth of the words, and every ratio is against the best of those.
The input is the corpus's records as `convert` writes them, with their text, offsets and gold entities.
Each tool is timed as whole processes, from start-up to the last line of output. nnertk's models also tag the same
words as raw documents, and one sentence alone, which gives the time to the first entity. Use an idle machine.
"""

import argparse
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, cycle, islice
from pathlib import Path
from typing import NamedTuple

import psutil

from nnertk.cli.console import Style, print_table
from nnertk.data import Record, documents
from nnertk.display.tables import Row, Table
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.io.jsonl import read_records, write_records
from nnertk.io.reading import checksum

SPANCAT = [sys.executable, str(Path(__file__).with_name("spancat.py"))]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
BATCH_SIZES = (4, 8, 16, 32, 64, 128, 256, 1000)


class Peer(NamedTuple):
    """One way to run spancat."""

    batch_size: int
    processes: int
    """Separate ones, each with a share of the input. Sharing it out is not timed."""
    n_process: int = 1
    """spaCy's own workers."""
    blas: str = "blis"
    """spaCy's default, or "numpy". On a processor that it does not know, BLIS falls back on slow generic code."""

    def __str__(self) -> str:
        settings = f"batch_size={self.batch_size}, n_process={self.n_process}"
        return f"spancat, {self.blas}, {settings}, processes: {self.processes}"


def measure(*commands: Sequence[object], environment: dict[str, str] | None = None) -> tuple[float, int]:
    """Seconds until all have ended, and the peak megabytes of all their processes, with shared pages counted once."""
    began = time.perf_counter()
    peak = 0
    processes = [psutil.Popen(list(map(str, command)), env=os.environ | (environment or {})) for command in commands]
    while running := [process for process in processes if process.poll() is None]:
        with suppress(psutil.Error):
            members = [member for process in running for member in (process, *process.children(recursive=True))]
            memories = [member.memory_full_info() for member in members]
            peak = max(peak, sum(getattr(memory, "pss", memory.rss) for memory in memories))
            running[0].wait(0.5)
    if any(process.returncode for process in processes):
        sys.exit(f"This failed: {shlex.join(map(str, commands[0]))}")
    return time.perf_counter() - began, peak >> 20


def run_peer(peer: Peer, model: Path, source: Path, target: Path) -> tuple[float, int]:
    """As `measure`. Lines are dealt to the processes in turn, and `target` gets their output in the input's order."""
    lines = source.read_bytes().splitlines(keepends=True)
    shards = [(source.with_suffix(f".{n}.in"), source.with_suffix(f".{n}.out")) for n in range(peer.processes)]
    for number, (shard, _) in enumerate(shards):
        shard.write_bytes(b"".join(lines[number :: peer.processes]))
    commands = [[*SPANCAT, "predict", model, *shard, peer.batch_size, peer.n_process, peer.blas] for shard in shards]
    result = measure(*commands, environment=ONE_THREAD if peer.processes * peer.n_process > 1 else None)
    for number, (_, output) in enumerate(shards):
        lines[number :: peer.processes] = output.read_bytes().splitlines(keepends=True)
    target.write_bytes(b"".join(lines))
    return result


def fastest_peer(seconds: Callable[[Peer], float], cores: int) -> Peer:
    """The best BLAS and then batch size, with a process on each core, and then the best way to use the cores."""
    seconds = cache(seconds)
    best = min(Peer(32, cores, blas="blis"), Peer(32, cores, blas="numpy"), key=seconds)
    best = min((best._replace(batch_size=size) for size in BATCH_SIZES), key=seconds)
    return min(best, best._replace(processes=1), best._replace(processes=1, n_process=cores), key=seconds)


def trained_spancat(corpus: Path, work: Path, steps: int) -> Path:
    """One model for each training file, so that a kept model is never timed against other data."""
    model = work / f"spancat-{(checksum(corpus / 'train.jsonl') or '')[:12]}-{steps}"
    if not (model / "threshold").exists():
        subprocess.run([*SPANCAT, "train", str(corpus), str(model), str(steps)], check=True, stdout=sys.stderr)
    return model


def write_input(test: list[Record], others: list[Path], words: int, path: Path) -> int:
    """The test sentences, then those of other files up to `words`, over again if need be. No tool reuses a result."""
    sentences: list[Record] = []
    total = 0
    for record in cycle(chain(test, *map(read_records, others))):
        if total >= words and len(sentences) >= len(test):
            break
        sentences.append(record)
        total += len(record.words)
    write_records(sentences, path)
    return total


def write_raw_input(source: Path, path: Path) -> None:
    """The input's documents as raw texts, spaced as they are in the corpus."""
    texts = (
        " ".join(sentence.text or " ".join(sentence.words) for sentence in document)
        for document in documents(read_records(source))
    )
    write_records((Record(text=text) for text in texts), path)


def seconds_to_first_entity(command: Sequence[object]) -> float:
    """The median of five runs."""
    seconds = []
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        seconds.append(time.perf_counter() - began)
    return sorted(seconds)[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--work", type=Path, default=Path("runs/benchmark"))
    parser.add_argument("--steps", type=int, default=20_000, help="the most for spancat; fewer save time, and cost F1")
    arguments = parser.parse_args()

    test = list(read_records(arguments.corpus / "test.jsonl"))
    others = [arguments.corpus / "dev.jsonl", arguments.corpus / "train.jsonl"]
    source = arguments.work / "input.jsonl"
    target = arguments.work / "output.jsonl"
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    spancat = trained_spancat(arguments.corpus, arguments.work, arguments.steps)

    def trial(peer: Peer) -> float:
        seconds, _ = run_peer(peer, spancat, source, target)
        print(f"{peer}: {seconds:.1f} s", file=sys.stderr)
        return seconds

    write_input(test, others, arguments.words // 10, source)
    peer = fastest_peer(trial, cores)
    words = write_input(test, others, arguments.words, source)
    predict = [sys.executable, "-m", "nnertk", "predict", "--device", "cpu", "-o", target]
    tools = {str(peer): partial(run_peer, peer, spancat, source, target)}
    tools |= {f"nnertk, {m}": partial(measure, [*predict, *shlex.split(m), source]) for m in arguments.models}
    results = []
    for name, run in tools.items():
        target.unlink(missing_ok=True)  # nnertk would first check that it holds no labels.
        seconds, megabytes = run()
        f1 = Evaluation.of(test, list(islice(read_records(target), len(test)))).total.f1
        results.append((name, words / seconds, megabytes, f1))
    rows: list[Row] = [[name, round(speed), speed / results[0][1], peak, f1] for name, speed, peak, f1 in results]
    raw = arguments.work / "raw.jsonl"
    one = arguments.work / "one.txt"
    write_raw_input(source, raw)
    one.write_text(" ".join(test[0].words), encoding="utf-8")
    rows[0] += ["", ""]
    for row, model in zip(rows[1:], map(shlex.split, arguments.models), strict=True):
        target.unlink()
        seconds, _ = measure([*predict, *model, raw])
        target.unlink()
        row += [round(words / seconds), seconds_to_first_entity([*predict, *model, one])]
    header = [f"{words:,} words, {cores} cores", "words a second", "times spancat", "peak MB", "test F1"]
    header += ["raw words a second", "seconds for one sentence"]
    print_table(Table(header, {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
