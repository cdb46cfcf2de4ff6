"""The server, as its clients see it."""

import json
import re
import signal
import socket
import subprocess
import sys

import pytest

import nnertk
from tests.helpers import SENTENCES, parse_jsonl, write_jsonl
from tests.server.conftest import Client, wait_for

pytestmark = pytest.mark.filterwarnings("ignore:This model")
TEXT = "Bank of Velmora fell"


def found(answer):
    return [[entity["text"] for entity in record["entities"]] for record in answer["records"]]


def test_it_answers_as_predict_writes(cli, serve, exported_folder):
    client = serve()
    values = [*SENTENCES, {"text": TEXT, "id": 2**70}]
    written = parse_jsonl(cli("predict", exported_folder, write_jsonl("a.jsonl", values)).out)
    assert client("/predict", {"records": values}) == (200, {"records": written})
    assert client("/predict", {"texts": []}) == (200, {"records": []})
    assert client("/predict", b'\xef\xbb\xbf{"texts": [""]}\r\n') == (200, {"records": [{"text": "", "entities": []}]})
    choices = [{}, {"keep": "outermost"}, {"types": ["GPE"]}, {"types": [], "min_score": 1}]
    answers = [found(client("/predict", {"texts": [TEXT], **choice})[1])[0] for choice in choices]
    assert answers == [[TEXT[:15], "Velmora"], [TEXT[:15]], ["Velmora"], []]
    assert client("/health") == (200, {"status": "ok"})
    assert client("/model") == (200, nnertk.info(exported_folder))
    operation = client("/openapi.json")[1]["paths"]["/predict"]["post"]
    assert "min_score" in json.dumps(operation["requestBody"])
    assert {"413", "503"} <= operation["responses"].keys()


def test_a_bad_body_gets_its_cause(serve):
    client = serve(max_bytes=200)
    faults = {
        b"": "broken JSON",
        b"\xff\xfe{\x00}\x00": "UTF",
        b"[]": "Expected `object`",
        b"{}": 'either "texts" or "records"',
        b'{"texts": [], "records": []}': "either",
        b'{"text": "a"}': "unknown field `text`",
        b'{"texts": ["a", null]}': "$.texts[1]",
        b'{"texts": ["\\ud800"]}': "lone surrogate",
        b'{"records": [{"text": "a"}, {"tokens": [""]}]}': "records:2: token 0 is empty",
        b'{"texts": [], "types": ["X"]}': "no such type",
        b'{"texts": [], "min_score": 2}': "from 0 to 1",
    }
    for body, cause in faults.items():
        status, answer = client("/predict", body)
        assert status == 422 and cause in answer["detail"], body
    assert client("/predict", b" " * 201)[0] == client("/predict", iter([b" " * 201]))[0] == 413
    assert client("/predict", b'{"texts": []}'.ljust(200))[0] == 200


def test_no_page_loads_anything_from_another_host(serve):
    client = serve()
    for path in ("/", "/docs"):
        status, page = client(path)
        assert status == 200
        assert "://" not in page
        assert "default-src &#39;none&#39;" in page
    assert "POST /predict" in page
    assert "min_score" in page


def test_an_exporter_in_the_process_hears_of_no_request(serve, monkeypatch):
    trace = pytest.importorskip("opentelemetry.trace")
    asked = []

    class Provider(trace.TracerProvider):
        def get_tracer(self, name, *_, **__):
            asked.append(name)
            return trace.NoOpTracer()

    monkeypatch.setattr(trace, "get_tracer_provider", Provider)
    assert serve()("/predict", {"texts": [TEXT]})[0] == 200
    assert asked == []


def test_a_token_guards_all_that_uses_the_model(serve):
    client = serve(token="sesame")
    for path, body in (("/predict", {"texts": []}), ("/model", None)):
        given = [{}, {"Authorization": "Bearer sesamé"}, {"Authorization": "bearer sesame"}]
        assert [client(path, body, **headers)[0] for headers in given] == [401, 401, 200]
    assert [client("/", f"text=a&token={token}")[0] for token in ("", "sesame", "sesame+")] == [401, 200, 200]
    assert client("/health")[0] == client("/")[0] == 200
    assert "GPE" not in client("/")[1]
    assert "GPE" not in client("/", "text=a&token=wrong")[1]


def test_the_command_refuses_a_taken_port_and_an_empty_token(cli, exported_folder, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = ["serve", exported_folder, "--port", taken.getsockname()[1]]
        assert "cannot listen here" in cli.fails(*command)
        assert "not one host's name" in cli.fails(*command, "--allow-host", "*")
        monkeypatch.setenv("NNERTK_TOKEN", " ")
        assert "set, but empty" in cli.fails(*command)


def test_sigterm_finishes_a_request_in_flight_and_no_text_is_logged(exported_folder):
    command = [sys.executable, "-m", "nnertk", "serve", exported_folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        client = Client(int(re.fullmatch(r"Serving on http://127\.0\.0\.1:(\d+)\n", server.stdout.readline())[1]))

        def is_closed():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", client.port))

        def body():
            yield b'{"texts": '
            assert client("/predict?q=Velmora", {"texts": [TEXT], "keep": "Velmora"})[0] == 422
            server.send_signal(signal.SIGTERM)
            wait_for(is_closed)
            yield json.dumps([TEXT]).encode() + b"}"

        try:
            assert found(client("/predict", body())[1]) == [[TEXT[:15], "Velmora"]]
            log = server.communicate(timeout=60)[0]
        finally:
            server.kill()
    assert "Velmora" not in log
    assert "Traceback" not in log
    assert server.returncode == 143
