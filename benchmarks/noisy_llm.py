"""Teach a student with a mock LLM whose mistakes are known, and kill the job half way through its requests.

    python benchmarks/noisy_llm.py CORPUS_FOLDER [FLAGS OF TRAIN...]

CORPUS_FOLDER holds train.jsonl, dev.jsonl and test.jsonl. The mock, on loopback, answers each sentence with its gold
strings. But it never gives a random quarter of the distinct strings, and always mistypes another random tenth.
The student sees only the text of train.jsonl and the mock's answers, with no dev file. Both are scored on all parts.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from threading import Thread
from typing import Any

import nnertk
from nnertk.cli.console import Style, print_table
from nnertk.data import Record
from nnertk.display.tables import Row, Table
from nnertk.io.jsonl import read_records, write_records

NEVER_GIVEN = 0.25
MISTYPED = 0.1


def key_of(text: str) -> str:
    return "".join(text.split())


class MockLlm(ThreadingHTTPServer):
    def __init__(self, sentences: list[Record], seed: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.types = sorted({mention.type for sentence in sentences for mention in sentence.mentions})
        self.answered: Counter[str] = Counter()
        self._gold = {key_of("".join(sentence.words)): sentence for sentence in sentences}
        self._seed = seed

    def answer(self, text: str) -> list[dict[str, str]]:
        key = key_of(text)  # A very long sentence is sent in parts.
        sentence = self._gold.get(key) or next(whole for known, whole in self._gold.items() if key in known)
        entities = []
        for mention in sentence.mentions:
            string = " ".join(mention.words_in(sentence.words))
            random = Random(f"{self._seed} {string}")
            if random.random() < NEVER_GIVEN:
                continue
            others = [type_ for type_ in self.types if type_ != mention.type]
            type_ = random.choice(others) if random.random() < MISTYPED else mention.type
            entities.append({"text": string, "type": type_})
        self.answered[text] += 1
        return entities

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # The job that is killed breaks its connections.
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    server: MockLlm

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = json.dumps({"entities": self.server.answer(request["messages"][-1]["content"])})
        body = json.dumps({"choices": [{"finish_reason": "stop", "message": {"content": content}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged."""


def train_with_a_kill(command: list[str], mock: MockLlm, sentences: int) -> None:
    job = subprocess.Popen(command)
    while mock.answered.total() < sentences / 2:
        if job.poll() is not None:
            sys.exit("The job ended before it could be killed. Give an empty --work folder.")
        time.sleep(0.05)
    job.kill()
    job.wait()
    before = mock.answered.total()
    subprocess.run([*command, "--resume"], check=True)
    repeated = mock.answered.total() - len(mock.answered)
    print(f"Killed after {before:,} of {len(mock.answered):,} requests. {repeated} were made twice.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/noisy-llm"))
    parser.add_argument("--mock-seed", type=int, default=1)
    arguments, flags = parser.parse_known_args()

    parts = {part: list(read_records(arguments.corpus / f"{part}.jsonl")) for part in ("train", "dev", "test")}
    mock = MockLlm([sentence for part in parts.values() for sentence in part], arguments.mock_seed)
    Thread(target=mock.serve_forever, daemon=True).start()
    raw = arguments.work / "raw.jsonl"
    teacher = arguments.work / "llm.toml"
    student = arguments.work / "student"
    write_records((Record(doc_id=s.doc_id, text=s.text, tokens=s.tokens) for s in parts["train"]), raw)
    lines = [f'url = "http://127.0.0.1:{mock.server_port}/v1"', 'model = "mock"', 'key_variable = ""', "[types]"]
    teacher.write_text("\n".join([*lines, *(f'"{type_}" = "{type_}"' for type_ in mock.types)]), encoding="utf-8")
    train = [sys.executable, "-m", "nnertk", "train", "--teacher", str(teacher), "--raw", str(raw), "-o", str(student)]
    train_with_a_kill([*train, *flags], mock, len(parts["train"]))

    rows: list[Row] = []
    for name, path in (("the mock", teacher), ("its student", student)):
        tagger = nnertk.Recognizer.load(path)
        rows.append([name, *(nnertk.evaluate(gold, tagger.stream(gold)).total.f1 for gold in parts.values())])
    print_table(Table(["F1", *parts], {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
