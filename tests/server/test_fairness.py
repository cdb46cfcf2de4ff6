"""How requests share the model. These tests go by the order of events, and time nothing."""

import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

import nnertk
from nnertk.integrations.server import requests, service, slices
from tests.helpers import SENTENCES, sentence
from tests.server.conftest import post, wait_for
from tests.tiny_models import untrained

pytestmark = pytest.mark.filterwarnings("ignore:This model")
SHORT = {"texts": ["Ostravia"]}
LONG = {
    "text": ("/predict", {"texts": ["nothing happened today. " * 3000]}),
    "text with no stop": ("/predict", {"texts": ["nothing happened today " * 3000]}),
    "tokens": ("/predict", {"records": [{"tokens": ["nothing"] * 9000}]}),
    "tiny texts": ("/predict", {"texts": ["a"] * 9000}),
    "tasks": ("/label-studio/predict", {"tasks": [{"data": {"text": "nothing happened today"}}] * 3000}),
    "form": ("/", "text=" + "nothing+happened+today.+" * 3000),
}


@pytest.fixture
def pool(gate):
    with ThreadPoolExecutor(16) as pool:
        yield pool
        gate.open()


def wait_in_line(client, count):
    wait_for(lambda: client.service.scheduler.waiting == count)


def behind_another(client, gate, pool, bodies):
    """Futures of the answers to requests that wait while the model is held. It must have had no call yet."""
    pool.submit(client, "/predict", SHORT)
    wait_for(lambda: gate.calls)
    futures = [pool.submit(client, "/predict", body) for body in bodies]
    wait_in_line(client, len(bodies))
    return futures


@pytest.mark.parametrize("kind", LONG)
def test_a_short_request_waits_for_one_slice_of_a_long_one(serve, gate, pool, kind):
    client = serve(max_bytes=10**6)
    long = pool.submit(client, *LONG[kind])
    wait_for(lambda: gate.calls)
    assert sum(map(len, gate.calls[0])) <= 2000
    short = pool.submit(client, "/predict", SHORT)
    wait_in_line(client, 1)
    gate.open(2)
    assert short.result()[0] == 200
    assert not long.done()
    gate.open()
    assert long.result()[0] == 200


def test_short_requests_do_not_starve_a_long_one(serve, gate, pool):
    client = serve(max_bytes=10**6)
    pool.submit(client, *LONG["text"])
    for turn in range(1, 5):
        wait_for(lambda turn=turn: len(gate.calls) == turn)
        pool.submit(client, "/predict", SHORT)
        wait_in_line(client, 1 if turn == 1 else 2)
        gate.open(1)
    assert [["Ostravia"] in call for call in gate.calls[:4]] == [False, True, False, True]


def test_checking_many_texts_stalls_neither_the_health_check_nor_a_short_request(serve, pool, gate, monkeypatch):
    client = serve(max_bytes=10**6)
    has_begun = Event()
    may_go_on = Event()
    events = []

    def to_records(texts, name, real=requests.to_records):
        for record in real(texts, name):
            has_begun.set()
            assert may_go_on.wait(10)
            events.append(record.text)
            yield record

    monkeypatch.setattr(requests, "to_records", to_records)
    monkeypatch.setattr(slices, "STEP_SECONDS", 0)
    gate.open()
    long = pool.submit(client, "/predict", {"texts": ["a"] * 50})
    assert has_begun.wait(60)
    assert client("/health")[0] == 200
    short = pool.submit(client, "/predict", SHORT)
    wait_in_line(client, 1)
    may_go_on.set()
    assert short.result()[0] == 200
    assert long.result()[0] == 200
    assert events.index("Ostravia") == 2  # A turn has two steps.


def test_a_tiny_text_takes_little_memory(serve):
    client = serve(max_bytes=10**6)
    client("/predict", SHORT)
    tracemalloc.start()
    try:
        assert client("/predict", {"texts": [""] * 3000})[0] == 200
        assert tracemalloc.get_traced_memory()[1] < 3000 * 2000
    finally:
        tracemalloc.stop()


def test_work_stops_when_its_client_leaves(serve, gate, caplog):
    client = serve(max_bytes=10**6)
    with client.send(post(LONG["text"][1])):
        wait_for(lambda: gate.calls)
        with client.send(post({"texts": ["Velmora"]})):
            wait_in_line(client, 1)
    wait_for(lambda: not client.server.server_state.tasks, 10)
    gate.open()
    assert client("/predict", SHORT)[0] == 200
    assert [call[0] for call in gate.calls[1:]] == [["Ostravia"]]
    assert not caplog.text


@pytest.mark.parametrize("changes", [{}, {"passage": 30}, {"context": 6}, {"context": 6, "passage": 30}], ids=str)
def test_a_sliced_request_gets_what_predict_gives(serve, monkeypatch, request, changes):
    encoder = {"encoder": request.getfixturevalue("transformers")["wordpiece"]} if "context" in changes else {}
    untrained(threshold=0.02, **changes, **encoder)[0].reloaded(Path("model"))
    text = " ".join(" ".join(value["tokens"]) + "." for value in SENTENCES * 4)
    values = [*SENTENCES * 3, {"text": text}, {"text": ""}, {"tokens": ["Ana", "Rue"] * 501}, *SENTENCES]
    expected = [record.as_dict() for record in nnertk.Recognizer.load("model").stream(values)]
    for entity in (entity for record in expected for entity in record["entities"]):
        entity["score"] = pytest.approx(entity["score"], abs=2e-4)
    monkeypatch.setattr(slices, "BATCH_TOKENS", 20)
    monkeypatch.setattr(slices, "_TOKENS_READ_AHEAD", 50)
    monkeypatch.setattr(slices, "STEP_SECONDS", 0)
    assert expected[0]["entities"]
    assert serve("model", max_bytes=10**6)("/predict", {"records": values}) == (200, {"records": expected})


def test_requests_share_a_batch_and_see_nothing_of_each_other(serve, gate, pool):
    untrained(passage=50, threshold=0.02)[0].reloaded(Path("model"))
    client = serve("model")
    bodies = [{"records": [value]} for value in SENTENCES if value["tokens"]]  # Several have one doc_id.
    futures = behind_another(client, gate, pool, bodies)
    gate.open()
    together = [future.result() for future in futures]
    assert list(map(len, gate.calls)) == [1, len(bodies)]
    assert together == [client("/predict", body) for body in bodies]


def test_a_bad_request_fails_alone(serve, gate, pool, caplog):
    untrained(max_length="none")[0].reloaded(Path("model"))
    bodies = [{"records": [sentence("a " * 2501)]}, {"texts": ["secret faulty"]}, SHORT]
    futures = behind_another(serve("model", max_bytes=99_000), gate, pool, bodies)
    gate.open()
    assert [future.result()[0] for future in futures] == [422, 500, 200]
    assert "limit of 2,500" in futures[0].result()[1]["detail"]
    assert "RuntimeError" in caplog.text
    assert "secret" not in caplog.text


def test_a_full_queue_turns_requests_away(serve, gate, pool):
    client = serve(max_queue=2)
    futures = behind_another(client, gate, pool, [SHORT] * 2)
    assert client("/predict", SHORT)[0] == 503
    assert client("/health")[0] == 200
    gate.open()
    assert [future.result()[0] for future in futures] == [200, 200]


def test_the_bodies_that_are_held_have_a_limit_in_all(serve, gate, pool, monkeypatch):
    monkeypatch.setattr(service, "MAX_BULK_BYTES", 5000)
    client = serve(max_bytes=100, max_queue=4)
    body = json.dumps({"tasks": [{"data": {"text": "Ostravia"}}]}).ljust(5000)
    assert client("/label-studio/predict", body + " ")[0] == 413
    first = pool.submit(client, "/label-studio/predict", body)
    wait_for(lambda: gate.calls)
    assert client("/label-studio/predict", body)[0] == 503
    gate.open()
    assert first.result()[0] == 200
    assert client("/label-studio/predict", body)[0] == 200
