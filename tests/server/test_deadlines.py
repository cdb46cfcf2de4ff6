"""No client holds a connection, or the server's exit, for ever."""

import socket
import time

import pytest

from nnertk.integrations.server import connections, listen
from tests.server.conftest import post, wait_for

pytestmark = pytest.mark.filterwarnings("ignore:This model")
REQUEST = post({"texts": ["Ostravia"]})


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_SECONDS", 0.3)


def all_received(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


@pytest.mark.parametrize("sent", [b"", REQUEST[:30], REQUEST[:-5]], ids=["nothing", "half a head", "half a body"])
def test_a_client_that_stops_sending_is_dropped(serve, impatient, sent):
    assert all_received(serve().send(sent)).startswith(b"HTTP/1.1 408")


def test_so_is_one_that_stops_in_its_second_request(serve, impatient):
    connection = serve().send(REQUEST)
    assert connection.recv(12) == b"HTTP/1.1 200"
    connection.sendall(REQUEST[:30])
    assert b"HTTP/1.1 408" in all_received(connection)


def test_a_trickle_does_not_keep_a_connection(serve, impatient):
    with serve().send(b"GET /") as connection, pytest.raises(ConnectionError):
        for _ in range(500):
            connection.sendall(b"a")
            time.sleep(0.02)


def test_endless_headers_are_not_kept(serve):
    with serve().send(b"GET / HTTP/1.1\r\nName: ") as connection, pytest.raises(ConnectionError):
        connection.sendall(b"a" * 30_000_000)


def test_a_client_that_never_reads_is_dropped(serve, impatient):
    client = serve(max_bytes=10**8)
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1000)
        connection.connect(("127.0.0.1", client.port))
        connection.sendall(post({"records": [{"text": "", "padding": "a" * 10_000_000}]}))
        assert connection.recv(12) == b"HTTP/1.1 200"
        wait_for(lambda: not client.server.server_state.connections, 10)


def test_the_servers_own_time_does_not_count(serve, impatient, gate):
    client = serve()
    with client.send(REQUEST) as connection:
        wait_for(lambda: gate.calls)
        for _ in range(2):
            all_received(client.send(b""))
        gate.open()
        assert connection.recv(12) == b"HTTP/1.1 200"


def test_shutdown_has_a_deadline(serve, gate, monkeypatch):
    monkeypatch.setattr(listen, "SHUTDOWN_SECONDS", 0.2)
    client = serve()
    unfinished = [client.send(REQUEST[:-5]), client.send(REQUEST)]
    wait_for(lambda: gate.calls and len(client.server.server_state.tasks) == 2)
    client.server.should_exit = True
    assert [all_received(connection)[:12] for connection in unfinished] == [b"HTTP/1.1 503"] * 2
    wait_for(lambda: not client.server.server_state.tasks)
