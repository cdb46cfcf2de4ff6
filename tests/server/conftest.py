"""A real server on loopback, in a thread."""

import json
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from threading import Thread
from typing import NamedTuple

import pytest
import uvicorn

import nnertk
from nnertk.integrations.server.app import Service, build_app
from nnertk.integrations.server.batcher import Batcher
from nnertk.integrations.server.listen import bind


class Client(NamedTuple):
    port: int
    service: Service | None = None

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


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def serve(exported_folder):
    def start(folder=exported_folder, token=None, max_bytes=10_000, max_queue=64):
        recognizer, listener = nnertk.Recognizer.load(folder), stack.enter_context(bind("127.0.0.1", 0))
        service = Service(recognizer, nnertk.info(folder), Batcher(recognizer, max_queue, 64), max_bytes, token)
        server = uvicorn.Server(uvicorn.Config(build_app(service), log_config=None, lifespan="off"))
        (thread := Thread(target=server.run, args=[[listener]])).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return Client(listener.getsockname()[1], service)

    with ExitStack() as stack:
        yield start
