"""A real server on loopback, in a thread."""

import json
import math
import socket
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from threading import Semaphore, Thread
from typing import NamedTuple

import pytest

import nnertk
from nnertk.inference.predictor import Predictor
from nnertk.integrations.server import slices
from nnertk.integrations.server.listen import Server, bind
from nnertk.integrations.server.service import Service


class Client(NamedTuple):
    port: int
    service: Service | None = None
    server: Server | None = None

    def __call__(self, path, body=None, **headers):
        """The status and the answer. A body that is a dictionary goes as JSON."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request("GET" if body is None else "POST", path, data, headers)
            response = connection.getresponse()
            is_json = response.getheader("content-type") == "application/json"
            return response.status, json.load(response) if is_json else response.read().decode()
        finally:
            connection.close()

    def send(self, data):
        """A connection on which these bytes have been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        connection.sendall(data)
        return connection


def post(body, path="/predict"):
    """A whole request, as bytes."""
    data = json.dumps(body).encode()
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def serve(exported_folder):
    def start(folder=exported_folder, token=None, max_bytes=10_000, max_queue=64, is_local=True, allowed=()):
        """It listens on loopback even where it is told that it does not."""
        listener = stack.enter_context(bind("127.0.0.1", 0))
        service = Service(nnertk.Recognizer.load(folder), nnertk.info(folder), max_bytes, max_queue, 64, token)
        server = Server(service, "127.0.0.1", is_local, allowed)
        (thread := Thread(target=server.run, args=[[listener]])).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return Client(listener.getsockname()[1], service, server)

    with ExitStack() as stack:
        yield start


class Gate:
    """Holds each call of the model until the test lets it through."""

    def __init__(self):
        self.calls = []
        """The words of each call so far, sentence by sentence."""
        self._passes = Semaphore(0)

    def enter(self, examples):
        self.calls.append([example.words for example in examples])
        assert self._passes.acquire(timeout=60)

    def open(self, calls=10_000):
        self._passes.release(calls)


@pytest.fixture
def gate(serve, monkeypatch):
    """For servers that start after it. Their steps pause only at the model, so the order of events is fixed."""
    gate = Gate()

    def decode(predictor, examples, real=Predictor.decode):
        gate.enter(examples)
        if any("faulty" in example.words for example in examples):
            raise RuntimeError("secret fault")
        return real(predictor, examples)

    monkeypatch.setattr(Predictor, "decode", decode)
    monkeypatch.setattr(slices, "STEP_SECONDS", math.inf)
    monkeypatch.setattr(slices, "usable_cores", lambda: 1)
    yield gate
    gate.open()
