"""That the benchmarks measure what they say. Nothing here is timed."""

import subprocess
import sys
from importlib import import_module

import pytest

import nnertk
from benchmarks import lookup, peak, reader_inputs, serve, tagging
from nnertk.converters.formats import FORMATS, WRITTEN
from nnertk.data import Mention
from nnertk.inference import torch_backend
from nnertk.io.json import encode_json
from tests.helpers import ROOT, SENTENCES, TINY, records, sentence


@pytest.fixture(scope="module")
def sample():
    return reader_inputs.sentences_of(1)


def test_every_reader_is_benchmarked():
    assert {name.split()[0] for name in reader_inputs.NAMES} == FORMATS.keys()


@pytest.mark.parametrize("name", [name for name in reader_inputs.NAMES if name not in WRITTEN])
def test_a_readers_input_holds_the_whole_sample(cli, tmp_path, sample, name):
    reader_inputs.write_input(name, sample, tmp_path / "in")
    summary = cli("convert", "in", "-o", "out.jsonl").err
    assert summary.startswith(f"{name.split()[0]}: ")
    assert f"{len(sample)} sentences" in summary
    if name == "conversations":  # A string stands for each place that spells it, so the count differs.
        assert "does not spell" not in summary
        return
    # Columns of tags hold fewer of the sample's mentions: one for each B- tag.
    tags = sum(path.read_bytes().count(b"B-") for path in (tmp_path / "in").iterdir())
    assert f": {tags or 645} mentions read" in summary


def test_the_reader_benchmark_prints_a_row():
    command = [sys.executable, ROOT / "benchmarks/readers.py", "gliner", "--words", "1"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.count("| gliner |") == 1


def test_the_baseline_tags_seen_strings_with_their_commonest_type():
    train = [sentence("a b", (0, 2, "X"), (1, 2, "Z")), sentence("b", (0, 1, "Y")), sentence("b", (0, 1, "Z"))]
    (tagged,) = lookup.tag(records([sentence("b a b c")]), lookup.learn(records(train)))
    assert tagged.mentions == [Mention(0, 1, "Z"), Mention(1, 3, "X"), Mention(2, 3, "Z")]


@pytest.fixture
def script(monkeypatch, preloaded):
    """Imports a benchmark as it is run: beside the others. Its jobs have small blocks."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setitem(torch_backend.BATCH_TOKENS, "cpu", 20)
    return import_module


@pytest.mark.parametrize("encoder", ["lstm", "bert"])
def test_the_gpu_benchmark_runs_on_the_cpu(script, tmp_path, encoder):
    gpu = script("gpu")
    corpus = dict.fromkeys(["train", "dev", "test"], records(SENTENCES))
    settings = TINY | {"min_steps": 0, "min_epochs": 60}
    if encoder == "bert":
        sizes = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 8}
        settings |= {"epochs": 1, "encoder": gpu.save_random_bert(corpus["train"], tmp_path, **sizes)}
    *speeds, f1 = gpu.measure(corpus, settings, "cpu", workers=2)
    assert min(speeds) > 0
    assert f1 == (100 if encoder == "lstm" else "-")


def test_the_hosts_stub_finds_a_mention_in_ten_words(script, model_folder):
    (record,) = script("host").Stubbed.load(model_folder).stream([{"tokens": ["a"] * 30}])
    assert [mention[:2] for mention in record.mentions] == [(0, 2), (10, 12), (20, 22)]


def test_the_operations_of_decoding_are_counted_inside_the_lstm(model_folder):
    recognizer = nnertk.Recognizer.load(model_folder, device="cpu")
    inputs = TINY["word_dim"] + 5 * TINY["shape_dim"] + TINY["char_dim"]
    hidden = TINY["hidden_dim"]
    of_the_bilstm = 2 * 2 * 4 * hidden * (inputs + hidden)
    spans = 2 * 2 * 4 * 64 * 2 * hidden  # The span BiLSTM's inputs. One word has no later step.
    assert 1 < peak.operations(recognizer, records([sentence("Ana")])) / (of_the_bilstm + spans) < 1.2


@pytest.mark.parametrize("blas", ["blis", "numpy"])
@pytest.mark.parametrize("shape", [(64, 2, 1), (8, 1, 1), (1000, 1, 2)])
def test_the_peer_gets_its_best_blas_batch_size_and_processes(shape, blas):
    best = tagging.Peer(*shape, blas)
    assert tagging.fastest_peer(lambda peer: sum(a != b for a, b in zip(peer, best, strict=True)), 2) == best


def test_the_peers_processes_share_the_input_and_keep_its_order(tmp_path, monkeypatch):
    copy = "import sys; open(sys.argv[4], 'w').writelines(f'{sys.argv[3][-4]}{x}' for x in open(sys.argv[3]))"
    monkeypatch.setattr(tagging, "SPANCAT", [sys.executable, "-c", copy])
    (tmp_path / "in").write_text("a\nb\nc\n")
    tagging.run_peer(tagging.Peer(4, 2), tmp_path, tmp_path / "in", tmp_path / "out")
    assert (tmp_path / "out").read_text() == "0a\n1b\n0c\n"


def test_the_servers_long_requests_fill_a_body_and_fit_in_it():
    bodies = serve.long_requests(["The mayor of Velmora spoke."], 990_000)
    assert list(bodies) == ["a text of 990 KB", "a record of 99,000 tokens", "240,000 texts of one letter"]
    assert all(600_000 < len(encode_json(body)) <= 1_000_000 for body in bodies.values())


@pytest.mark.filterwarnings("ignore:This model")
def test_the_servers_benchmark_checks_the_sentences_beside_a_long_request(exported_folder):
    questions = serve.questions_for(exported_folder, ["Bank of Velmora fell"])
    row = serve.measure_fairness(exported_folder, "", {"texts": ["Ana left. " * 5000]}, questions)
    figures = dict(zip(serve.FAIRNESS_HEADER, row, strict=True))
    assert figures["sentences meanwhile"] > 0
    assert figures["wrong"] == 0
    assert figures["MB at most"] >= figures["MB idle"] > 0
