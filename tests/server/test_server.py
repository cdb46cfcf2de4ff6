"""The server, as its clients see it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import pytest

import nnertk
from tests.helpers import SENTENCES, parse_jsonl, sentence, write_jsonl
from tests.server.conftest import Client, wait_for
from tests.tiny_models import untrained

pytestmark = pytest.mark.filterwarnings("ignore:This model")
TEXT = "Bank of Velmora fell"


def found(answer):
    return [[entity["text"] for entity in record["entities"]] for record in answer["records"]]


@contextmanager
def queued(client, bodies, monkeypatch):
    """Holds one request in the model until the others wait behind it. Yields their futures, and the batches' sizes."""
    recognizer, go_on, sizes = client.service.recognizer, Event(), []

    def predict(records, real=recognizer.predict):
        sizes.append(len(records))
        assert go_on.wait(60)
        if any(record.text == "secret fault" for record in records):
            raise RuntimeError("secret fault")
        return real(records)

    monkeypatch.setattr(recognizer, "predict", predict)
    with ThreadPoolExecutor(len(bodies) + 1) as pool:
        pool.submit(client, "/predict", {"texts": [""]})
        wait_for(lambda: sizes)
        futures = [pool.submit(client, "/predict", body) for body in bodies]
        wait_for(lambda: len(client.service.batcher._waiting) == len(bodies))
        try:
            yield futures, sizes
        finally:
            go_on.set()


def test_it_answers_as_predict_writes(cli, serve, exported_folder):
    client, values = serve(), [*SENTENCES, {"text": TEXT, "id": 2**70}]
    written = parse_jsonl(cli("predict", exported_folder, write_jsonl("a.jsonl", values)).out)
    assert client("/predict", {"records": values}) == (200, {"records": written})
    assert client("/predict", {"texts": []}) == (200, {"records": []})
    assert client("/predict", b'\xef\xbb\xbf{"texts": [""]}\r\n') == (200, {"records": [{"text": "", "entities": []}]})
    choices = [{}, {"keep": "outermost"}, {"types": ["GPE"]}, {"types": [], "min_score": 1}]
    answers = [found(client("/predict", {"texts": [TEXT], **choice})[1])[0] for choice in choices]
    assert answers == [[TEXT[:15], "Velmora"], [TEXT[:15]], ["Velmora"], []]
    assert client("/health") == (200, {"status": "ok"}) and client("/model") == (200, nnertk.info(exported_folder))
    operation = client("/openapi.json")[1]["paths"]["/predict"]["post"]
    assert "min_score" in json.dumps(operation["requestBody"]) and {"413", "503"} <= operation["responses"].keys()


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


def test_requests_share_a_batch_and_a_bad_one_fails_alone(serve, monkeypatch, caplog):
    untrained(max_length="none", passage=50, threshold=0.02)[0].reloaded(Path("model"))
    client, good = serve("model", max_bytes=99_000), [{"records": [value]} for value in SENTENCES]
    alone = [client("/predict", body) for body in good]  # Several have one doc_id, and must not see each other.
    with queued(client, good, monkeypatch) as (futures, sizes):
        pass
    assert [future.result() for future in futures] == alone and sizes == [1, len(good)]
    bad = [{"records": [sentence("a " * 2501)]}, {"texts": ["secret fault"]}]
    with queued(client, [*bad, *good], monkeypatch) as (futures, _):
        pass
    too_long, faulty, *rest = (future.result() for future in futures)
    assert (too_long[0], faulty[0], rest) == (422, 500, alone) and "limit of 2,500" in too_long[1]["detail"]
    assert "RuntimeError" in caplog.text and "secret" not in caplog.text


def test_a_full_queue_turns_requests_away(serve, monkeypatch):
    client = serve(max_queue=2)
    with queued(client, [{"texts": [TEXT]}] * 2, monkeypatch) as (futures, _):
        assert (client("/predict", {"texts": [TEXT]})[0], client("/health")[0]) == (503, 200)
    assert [future.result()[0] for future in futures] == [200, 200]


def test_a_token_guards_all_that_uses_the_model(serve):
    client = serve(token="sesame")
    for path, body in (("/predict", {"texts": []}), ("/model", None)):
        given = [{}, {"Authorization": "Bearer sesamé"}, {"Authorization": "bearer sesame"}]
        assert [client(path, body, **headers)[0] for headers in given] == [401, 401, 200]
    assert [client("/", f"text=a&token={token}")[0] for token in ("", "sesame")] == [401, 200]
    assert client("/health")[0] == client("/")[0] == 200 and "GPE" not in client("/")[1]


def test_the_command_refuses_a_taken_port_and_an_empty_token(cli, exported_folder, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = ["serve", exported_folder, "--port", taken.getsockname()[1]]
        assert "cannot listen here" in cli.fails(*command)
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
    assert "Velmora" not in log and "Traceback" not in log and server.returncode == 143


@pytest.mark.skipif(not shutil.which("chromedriver"), reason="chromedriver is not on the PATH")
def test_a_person_pastes_a_text_in_a_browser(serve, tmp_path, monkeypatch):
    from selenium import webdriver

    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    options, quiet = webdriver.ChromeOptions(), ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", f"--user-data-dir={tmp_path}", *(f"--disable-{part}" for part in quiet)]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    options.arguments.extend(flags + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0))
    text, client = f"{TEXT}\n\n</textarea><b>Zoë & co</b>", serve(token="sesame")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.implicitly_wait(30)
        browser.get(f"http://127.0.0.1:{client.port}/")
        browser.find_element("id", "text").send_keys(text)
        browser.find_element("name", "token").send_keys("sesame")
        browser.find_element("tag name", "button").click()
        boxes = {label.text: label.rect for label in reversed(browser.find_elements("class name", "label"))}
        assert boxes["ORG"]["y"] > boxes["GPE"]["y"] and boxes["ORG"]["x"] < boxes["GPE"]["x"]
        assert browser.find_element("id", "text").get_property("value") == text
        assert not browser.execute_script("return document.querySelector('b')")
