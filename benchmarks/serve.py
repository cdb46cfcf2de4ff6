"""Load `nnertk serve` from clients on loopback, with batching on and off, and check every answer.

    python benchmarks/serve.py MODEL_FOLDER SENTENCES.jsonl

Each client keeps a connection, and sends one sentence at a time as a text. They share this process, and the machine.
"""

import argparse
import asyncio
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import orjson
import psutil

import nnertk
from nnertk.cli.console import Style, print_table
from nnertk.display.tables import Row, Table

Question = tuple[int, tuple[str, list[tuple[int, int, str]]]]
"""A request's number, its text, and the mentions that it must get."""


async def client(port: int, questions: Iterator[Question], seconds: list[float], wrong: list[int]) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for number, (text, mentions) in questions:
        body, began = orjson.dumps({"records": [{"text": text, "id": number}]}), time.perf_counter()
        writer.write(b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
        head = await reader.readuntil(b"\r\n\r\n")
        answer = orjson.loads(await reader.readexactly(int(head.lower().split(b"content-length:")[1].split()[0])))
        seconds.append(time.perf_counter() - began)
        got = [
            (record["id"], record["text"], [(e["char_start"], e["char_end"], e["type"]) for e in record["entities"]])
            for record in answer.get("records", ())
        ]
        if got != [(number, text, mentions)]:
            wrong.append(number)
    writer.close()


async def load(port: int, questions: Iterator[Question], clients: int, seconds: list[float], wrong: list[int]) -> None:
    await asyncio.gather(*(client(port, questions, seconds, wrong) for _ in range(clients)))


def measure(model: Path, max_batch: int, questions: Iterator[Question], total: int, clients: int) -> Row:
    command = [sys.executable, "-m", "nnertk", "serve", str(model), "--port", "0", "--max-batch", str(max_batch)]
    seconds, wrong, megabytes = list[float](), list[int](), []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(next(line for line in server.stderr or () if "Serving" in line).rpartition(":")[2])
            began = time.perf_counter()
            for count in (total // 5, total - total // 5):
                asyncio.run(load(port, islice(questions, count), clients, seconds, wrong))
                megabytes.append(psutil.Process(server.pid).memory_info().rss >> 20)
            rate = round(total / (time.perf_counter() - began))
        finally:
            server.terminate()
    percentiles = (1000 * float(value) for value in np.percentile(seconds, [50, 99]))
    return [f"--max-batch {max_batch}", len(seconds), len(wrong), rate, *percentiles, *megabytes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--clients", type=int, default=32)
    arguments = parser.parse_args()

    texts = [record.text or " ".join(record.words) for record in nnertk.read(arguments.sentences)]
    tagged = nnertk.Recognizer.load(arguments.model).stream(texts)
    expected = [(r.text or "", [(*entity.char_span, entity.type) for entity in r.entities or ()]) for r in tagged]
    rows = [
        measure(arguments.model, size, enumerate(cycle(expected)), arguments.requests, arguments.clients)
        for size in (64, 1)
    ]
    header = ["", "answers", "wrong", "a second", "50th, ms", "99th, ms", "MB after a fifth", "MB at the end"]
    print_table(Table(header, {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
