"""An LLM as a tagger, against a mock."""

import os
import socket
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path
from threading import Barrier, Event

import pytest

import nnertk
from nnertk.taggers.llm_file import LlmSettings
from tests.helpers import SENTENCES, TINY_FLAGS, parse_jsonl, read_jsonl, write_jsonl
from tests.server.conftest import wait_for
from tests.taggers.conftest import KEY
from tests.taggers.mock_llm import completion, known_names, listing

FAILURES = {
    "refused": completion(None, refusal="No."),
    "filtered": completion('{"entities": []}', "content_filter"),
    "cut": completion('{"entities": []}', "length"),
    "prose": completion("There are none."),
    "misshapen": completion('{"entities": ["Velmora"]}'),
    "long": (400, {"error": {"code": "context_length_exceeded"}}),
}


def texts_file(*texts):
    return write_jsonl("texts.jsonl", [{"text": text} for text in texts])


def test_strings_are_aligned_and_those_that_are_not_spelled_are_counted(cli, llm):
    llm.answer = lambda _: listing({"Bank of Velmora": "ORG", "Velmora": "GPE", "Velm": "GPE", "Bank": "SHOP"})
    result = cli("predict", llm.file(), texts_file("The <b>Bank of Velmora</b> left Velmora."))
    (record,) = parse_jsonl(result.out)
    found = [(entity["char_start"], entity["char_end"], entity["type"]) for entity in record["entities"]]
    assert found == [(7, 22, "ORG"), (15, 22, "GPE"), (32, 39, "GPE")]
    assert "1 that the text does not spell, and 1 of a type" in result.err
    assert llm.texts == ["The Bank of Velmora left Velmora."]
    assert llm.requests[0]["response_format"]["type"] == "json_schema"
    assert "ORG: a company" in llm.requests[0]["messages"][0]["content"]


def test_it_says_where_the_text_goes_before_it_sends_any(llm, caplog):
    said = []
    llm.answer = lambda text: said.append(caplog.text) or known_names(text)
    nnertk.predict(llm.file(), texts_file("One.", "Two.", "One."), "out.jsonl")
    assert f"mock at {llm.url}, with the key in OPENAI_API_KEY: 2 requests, of about" in said[0]
    assert len(said) == 2


def test_a_failed_text_is_unknown_and_is_not_paid_for_again(cli, llm):
    llm.answer = lambda text: FAILURES.get(text) or known_names(text)
    result = cli("predict", llm.file(), texts_file(*FAILURES, "nothing"))
    *failed, empty = parse_jsonl(result.out)
    assert [record["nnertk"] for record in failed] == [{"complete": False}] * len(FAILURES)
    assert "nnertk" not in empty
    assert "leaves 6 of 7 sentences unknown" in result.err
    assert "1 too long for the model's context" in result.err
    with pytest.raises(nnertk.InputError, match="unknown"):
        nnertk.Recognizer.load("llm.toml")("cut")
    assert len(llm.requests) == 7


def test_requests_run_together_and_are_retried(llm):
    together = Barrier(3, timeout=30)
    calls = count()

    def answer(text):
        if next(calls) >= 3:
            return known_names(text)
        together.wait()
        return 429, {}

    llm.answer = answer
    records = nnertk.Recognizer.load(llm.file("concurrency = 3")).stream(["Velmora", "Ostravia", "no"])
    assert [len(record.entities) for record in records] == [1, 1, 0]


def test_a_killed_job_repeats_no_finished_request(cli, llm):
    texts = [f"Velmora {number}" for number in range(20)]
    command = ["predict", llm.file("concurrency = 2"), str(texts_file(*texts)), "-o", "out.jsonl"]
    calls = count()
    both_held = Barrier(3, timeout=60)
    killed = Event()
    held = []

    def answer(text):
        if next(calls) >= 10 and not killed.is_set():
            held.append(text)
            both_held.wait()
            killed.wait(60)
        return known_names(text)

    llm.answer = answer
    with subprocess.Popen([sys.executable, "-m", "nnertk", *command], stderr=subprocess.DEVNULL) as job:
        both_held.wait()
        job.kill()
    killed.set()
    assert "10 requests" in cli(*command).err
    assert Counter(llm.texts) == Counter(texts + held)
    assert [len(record["entities"]) for record in read_jsonl("out.jsonl")] == [1] * 20


def test_it_teaches_with_no_gold_and_its_key_is_written_nowhere(cli, llm):
    llm.answer = lambda text: {"Ostravia": FAILURES["cut"], "key": listing({KEY: "ORG"})}.get(text) or known_names(text)
    raw = write_jsonl("raw.jsonl", [{"tokens": value["tokens"]} for value in SENTENCES] + [{"text": "key"}])
    command = ["train", "--teacher", llm.file(), "--raw", raw, *TINY_FLAGS, "--set", "pretrain_words=100"]
    plan = cli(*command, "--dry-run").out
    assert f"is sent to mock at {llm.url}" in plan
    assert "with no gold" in plan
    assert {path.name for path in Path().iterdir()} == {"llm.toml", "raw.jsonl"}
    assert not llm.requests
    result = cli(*command, "--epochs=2", "-o", "student")
    assert "Labelling 28 words" in result.err
    assert "teachers' labels on 27 words" in result.err
    assert "mock (an LLM)" in cli("info", "student").out
    assert llm.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert KEY not in plan + result.out + result.err
    assert not [path for path in Path().rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_a_fault_of_the_endpoint_stops_the_job_without_showing_the_key(cli, llm):
    llm.answer = lambda _: (401, {"error": f"{KEY} is wrong"})
    message = cli.fails("predict", llm.file("concurrency = 1"), texts_file("One.", "Two."))
    assert "Put a valid key in OPENAI_API_KEY" in message
    assert KEY not in message
    assert len(llm.requests) == 1


def test_nothing_goes_to_another_host(cli, llm, other_llm, monkeypatch):
    for variable in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(variable, other_llm.url)
    for variable in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("OPENAI_ORG_ID", "private")
    llm.redirect = f"{other_llm.url}/chat/completions"
    llm.answer = lambda _: (307, {})
    assert "follows no redirect" in cli.fails("predict", llm.file('key_variable = ""'), texts_file("One."))
    assert not other_llm.requests
    assert KEY not in str(llm.headers[0])
    assert "private" not in str(llm.headers[0])


def test_examples_go_with_each_text(cli, llm):
    write_jsonl("examples.jsonl", SENTENCES[:1])
    nnertk.Recognizer.load(llm.file('examples = "examples.jsonl"'))("One.")
    _, text, answer, _ = llm.requests[0]["messages"]
    assert text["content"] == "Bank of Velmora fell"
    assert '{"text":"Velmora","type":"GPE"}' in answer["content"]
    write_jsonl("examples.jsonl", SENTENCES[:2])
    assert "examples.jsonl:2" in cli.fails("predict", "llm.toml", texts_file("One."))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f'api_key = "{KEY}"', "a key does not belong"),
        (f'key_variable = "{KEY}"', "not the name of a variable"),
        ("concurency = 2", "Did you mean 'concurrency'"),
        ("concurrency = 0", ">= 1"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(cli, llm, line, cause):
    message = cli.fails("predict", llm.file(line), texts_file("One."))
    assert "llm.toml:3" in message
    assert cause in message
    assert KEY not in message


@pytest.mark.parametrize(
    ("line", "cause"),
    [(f'api_key = "{KEY}"', "a key does not belong"), ('instructions = "Be brief."', "Move it above")],
)
def test_a_line_that_is_added_at_the_files_end_is_never_sent_as_a_type(cli, llm, line, cause):
    path = Path(llm.file())
    path.write_text(f'{path.read_text()}model = "a make of car"\n{line}\n')
    message = cli.fails("predict", path, texts_file("One."))
    assert "llm.toml:7" in message
    assert cause in message
    assert KEY not in message
    assert not llm.requests


def test_train_sends_the_text_as_it_is_spaced_and_shares_predicts_cache(cli, llm):
    sentences = [
        {"text": "Velmora's IL-2 (5 mg/kg) didn't help."},
        {"text": "東京は雨。"},
        {"tokens": ["Ostravia", "non-stop", "."]},
        {"text": "Velmora\u2019s", "tokens": ["Velmora", "\u2019", "s"]},
    ]
    gold = [{"text": "Velmora (won).", "tokens": ["Velmora", "(", "won", ")", "."]}]
    gold[0]["entities"] = [{"start": 0, "end": 1, "type": "GPE"}]
    cli("predict", llm.file(), write_jsonl("raw.jsonl", sentences), write_jsonl("gold.jsonl", gold))
    sent = {sentences[0]["text"], sentences[1]["text"], "Ostravia non-stop .", "Velmora's", "Velmora (won)."}
    assert set(llm.texts) == sent
    quick = [*TINY_FLAGS, "--set", "pretrain_words=0", "--epochs", 1]
    cli("train", "gold.jsonl", "--teacher", "llm.toml", "--raw", "raw.jsonl", "-o", "model", *quick)
    assert len(llm.requests) == len(sent)


def test_a_type_in_other_letter_case_is_kept(cli, llm):
    llm.answer = lambda _: listing({"Velmora": "gpe"})
    (record,) = parse_jsonl(cli("predict", llm.file(), texts_file("Velmora fell.")).out)
    assert [entity["type"] for entity in record["entities"]] == ["GPE"]


def test_an_error_that_comes_with_status_200_is_quoted(cli, llm):
    llm.answer = lambda _: (200, {"error": "Rate limit exceeded"})
    assert "Rate limit exceeded" in cli.fails("predict", llm.file(), texts_file("One."))


def test_select_sends_only_what_it_chooses(cli, llm):
    pool = texts_file("Velmora fell today.", "It rained all night.", "Ostravia won again.")
    result = cli("select", llm.file(), pool, "-n", 1, "--rename", "GPE=LOC", "-o", "next.jsonl")
    assert "gives no probabilities" in result.err
    assert [entity["type"] for entity in read_jsonl("next.jsonl")[0]["entities"]] == ["LOC"]
    assert llm.texts == ["Velmora fell today."]


def test_no_output_replaces_its_file(cli, llm):
    assert "replace a part" in cli.fails("predict", llm.file(), texts_file("One."), "-o", "llm.toml")


@pytest.mark.llama_cpp
def test_a_real_server_keeps_to_the_schema():
    """With HuggingFaceTB/SmolLM2-135M-Instruct as GGUF. It checks the exchange, and no accuracy."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    write_jsonl("examples.jsonl", SENTENCES[:1])
    Path("llm.toml").write_text(
        f'url = "http://127.0.0.1:{port}/v1"\nmodel = "smol"\nkey_variable = ""\nexamples = "examples.jsonl"\n'
        'retries = 6\n[types]\nORG = "a company"\nGPE = "a country"\n[parameters]\ntemperature = 0\nmax_tokens = 100\n'
    )
    command = [os.environ["NNERTK_LLAMA_SERVER"], "-m", os.environ["NNERTK_LLAMA_MODEL"], "-t", "1", "-c", "2048"]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)]) as server:
        try:
            wait_for(is_listening)
            texts = ["Bank of Ostravia fell", "France won", "Siemens left Spain"]
            records = list(nnertk.Recognizer.load("llm.toml").stream(texts))
        finally:
            server.terminate()
    assert any(record.entities for record in records)
    for record in records:
        for entity in record.entities:
            assert record.text[entity.char_start : entity.char_end] == entity.text


def test_openais_key_is_for_no_other_remote_host():
    def key_name(url, **keys):
        return LlmSettings(url, "model", {"A": "a"}, **keys).key_name

    assert key_name("https://api.openai.com/v1") == "OPENAI_API_KEY"
    assert key_name("https://llm.example/v1") == ""
    assert key_name("https://llm.example/v1", key_variable="MY_KEY") == "MY_KEY"
