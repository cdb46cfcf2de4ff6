"""The server with a tagger that is not an nnertk model."""

import json
from threading import Thread
from urllib.request import ProxyHandler, build_opener

import nnertk
from nnertk.integrations.server import listen
from tests.taggers.mock_llm import completion, known_names


def served(tagger, texts, monkeypatch):
    """The records that `serve` answers with. Only its wait for a signal is replaced."""
    records = []

    def ask_once(service, listener, host, allowed, report):
        server = listen.Server(service, host, True, allowed)
        thread = Thread(target=server.run, args=[[listener]])
        listener.listen()
        thread.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/predict"
            with build_opener(ProxyHandler({})).open(url, json.dumps({"texts": texts}).encode()) as response:
                records.extend(json.load(response)["records"])
        finally:
            server.should_exit = True
            thread.join()

    monkeypatch.setattr(listen, "listen", ask_once)
    nnertk.serve(tagger, port=0)
    return records


def test_a_classifier_is_served(classifier, monkeypatch):
    (record,) = served(classifier, ["a z q"], monkeypatch)
    assert [entity["text"] for entity in record["entities"]] == ["z q"]


def test_an_llm_is_served_and_gets_only_the_requests_texts(llm, monkeypatch):
    llm.answer = lambda text: completion("?") if text == "bad" else known_names(text)
    tagged, unknown = served(llm.file(), ["Velmora", "bad"], monkeypatch)
    assert [entity["type"] for entity in tagged["entities"]] == ["GPE"]
    assert unknown["nnertk"] == {"complete": False}
    assert sorted(llm.texts) == ["Velmora", "bad"]
