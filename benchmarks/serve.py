"""Load `nnertk serve` from clients on loopback, and check the answers.

    python benchmarks/serve.py MODEL_FOLDER... SENTENCES.jsonl

`load`: each client keeps a connection, and sends one sentence at a time as a text, with batching on and off.
`fairness`: one client does so while another's long request is tagged. The slowest sentence should take under a
twentieth of the long request's time, and memory stay under twice the idle figure plus 200 MB.

The clients share this process, and the machine.
"""

import argparse
import asyncio
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import psutil

import nnertk
from nnertk.cli.console import Style, print_table
from nnertk.data.tokens import tokenize
from nnertk.display.tables import Row, Table

Question = tuple[int, tuple[str, list[tuple[int, int, str]]]]
"""A request's number, its text, and the mentions that it must get."""
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]

LOAD_HEADER = ["", "answers", "wrong", "a second", "50th, ms", "99th, ms", "MB after a fifth", "MB at the end"]
FAIRNESS_HEADER = ["", "seconds", "sentences meanwhile", "wrong", "50th, ms", "slowest, ms", "slowest, % of its time"]
FAIRNESS_HEADER += ["MB idle", "MB at most", "MB allowed"]


@contextmanager
def serving(model: Path, *flags: str) -> Iterator[tuple[int, psutil.Process]]:
    """A new server's port and process."""
    command = [sys.executable, "-m", "nnertk", "serve", str(model), "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(next(line for line in server.stderr or () if "Serving" in line).rpartition(":")[2])
            yield port, psutil.Process(server.pid)
        finally:
            server.terminate()


def megabytes(process: psutil.Process) -> int:
    return int(process.memory_info().rss >> 20)


async def ask(connection: Connection, body: bytes) -> tuple[bytes, float]:
    """The answer, and the seconds that it took."""
    reader, writer = connection
    began = time.perf_counter()
    writer.write(b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
    head = await reader.readuntil(b"\r\n\r\n")
    answer = await reader.readexactly(int(head.lower().split(b"content-length:")[1].split()[0]))
    return answer, time.perf_counter() - began


async def client(port: int, questions: Iterator[Question], seconds: list[float], wrong: list[int]) -> None:
    connection = await asyncio.open_connection("127.0.0.1", port)
    for number, (text, mentions) in questions:
        answer, taken = await ask(connection, orjson.dumps({"records": [{"text": text, "id": number}]}))
        seconds.append(taken)
        got = [
            (record["id"], record["text"], [(e["char_start"], e["char_end"], e["type"]) for e in record["entities"]])
            for record in orjson.loads(answer).get("records", ())
        ]
        if got != [(number, text, mentions)]:
            wrong.append(number)
    connection[1].close()


async def load(port: int, questions: Iterator[Question], clients: int, seconds: list[float], wrong: list[int]) -> None:
    await asyncio.gather(*(client(port, questions, seconds, wrong) for _ in range(clients)))


def measure_load(model: Path, max_batch: int, questions: Iterator[Question], total: int, clients: int) -> Row:
    seconds: list[float] = []
    wrong: list[int] = []
    memory = []
    with serving(model, "--max-batch", str(max_batch)) as (port, process):
        began = time.perf_counter()
        for count in (total // 5, total - total // 5):
            asyncio.run(load(port, islice(questions, count), clients, seconds, wrong))
            memory.append(megabytes(process))
        rate = round(total / (time.perf_counter() - began))
    percentiles = (1000 * float(value) for value in np.percentile(seconds, [50, 99]))
    return [f"--max-batch {max_batch}", len(seconds), len(wrong), rate, *percentiles, *memory]


def long_requests(texts: list[str], size: int) -> dict[str, dict[str, Any]]:
    """Three ways to fill a body of about `size` bytes."""
    joined = " ".join(texts) + " "
    text = (joined * (size // len(joined) + 1)).encode()[:size].decode(errors="ignore")
    tokens = tokenize(text)[: size // 10]
    count = size * 8 // 33
    return {
        f"a text of {size // 1000} KB": {"texts": [text]},
        f"a record of {len(tokens):,} tokens": {"records": [{"tokens": tokens}]},
        f"{count:,} texts of one letter": {"texts": ["a"] * count},
    }


async def contend(port: int, process: psutil.Process, body: dict[str, Any], questions: Iterator[Question]) -> Row:
    """Sentences, one after another, for as long as the long request takes."""
    await client(port, islice(questions, 1), [], [])
    idle = peak = megabytes(process)
    seconds: list[float] = []
    wrong: list[int] = []
    connection = await asyncio.open_connection("127.0.0.1", port)
    long = asyncio.create_task(ask(connection, orjson.dumps(body)))
    short = asyncio.create_task(client(port, takewhile(lambda _: not long.done(), questions), seconds, wrong))
    while not short.done():
        peak = max(peak, megabytes(process))
        await asyncio.sleep(0.01)
    await short
    answer, taken = await long
    connection[1].close()
    if "records" not in orjson.loads(answer):
        sys.exit(f"The long request was refused: {answer.decode()}")
    waits = [1000 * float(np.median(seconds)), 1000 * max(seconds), 100 * max(seconds) / taken]
    return [taken, len(seconds), len(wrong), *waits, idle, peak, 2 * idle + 200]


def measure_fairness(model: Path, name: str, body: dict[str, Any], questions: Iterator[Question]) -> Row:
    with serving(model) as (port, process):
        return [name, *asyncio.run(contend(port, process, body, questions))]


def questions_for(model: Path, texts: list[str]) -> Iterator[Question]:
    tagged = nnertk.Recognizer.load(model).stream(texts)
    expected = [(r.text or "", [(*entity.char_span, entity.type) for entity in r.entities or ()]) for r in tagged]
    return enumerate(cycle(expected))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--only", choices=["load", "fairness"])
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--long-bytes", type=int, default=990_000)
    arguments = parser.parse_args()

    texts = [record.text or " ".join(record.words) for record in nnertk.read(arguments.sentences)]
    questions = {model: questions_for(model, texts) for model in arguments.models}
    if arguments.only != "fairness":
        rows = {
            str(model): [measure_load(model, size, asked, arguments.requests, arguments.clients) for size in (64, 1)]
            for model, asked in questions.items()
        }
        print_table(Table(LOAD_HEADER, rows), Style.MARKDOWN)
    if arguments.only != "load":
        bodies = long_requests(texts, arguments.long_bytes)
        rows = {
            str(model): [measure_fairness(model, name, body, asked) for name, body in bodies.items()]
            for model, asked in questions.items()
        }
        print_table(Table(FAIRNESS_HEADER, rows), Style.MARKDOWN)


if __name__ == "__main__":
    main()
