"""Exported models against the models that they came from."""

import json
import logging
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
import torch

import nnertk
from nnertk.exporting import folder as exporting
from nnertk.inference.onnx_backend import OnnxBackend
from tests.helpers import ROOT, SENTENCES, TINY, read_jsonl, sentence, write_jsonl
from tests.tiny_models import trained, untrained

pytestmark = pytest.mark.filterwarnings("ignore:This model")
FAST = {"word_layer": "cnn", "span_layer": "ends", "layers": 4, "char_dim": 0, "hidden_dim": 32, "span_dim": 32}
TAGGED = [value | {"pos": [word[0] for word in value["tokens"]]} for value in SENTENCES]
# A phrase that repeats would give tied scores, and rounding would choose among them.
LONG = " ".join(Random(0).choices([word for value in SENTENCES for word in value["tokens"]], k=150))
OTHERS = [sentence("Zoë [SEP] 東京"), sentence("Velmora"), sentence(LONG), {"text": "A b. C"}]
LENIENT = {
    "local": {"end_threshold": 0.0, "merge_threshold": 0.0, "decode_lambda": 4.0},
    "segmental": {"threshold": 1e-3, "prune_margin": 1.0, "mention_penalty": -10.0},
}
KINDS = {
    "lstm": {"pos_dim": 4, "language_model_dim": 8},
    "fast": FAST,
    "fast with tags and memory": FAST | {"pos_dim": 4, "memory": True},
    "accurate": {"members": 2, "memory": True, "passage": 9, "char_encoder": "lstm", "biaffine_dim": 4},
    "best and uncapped": {"decoding": "best", "max_length": "none", "layers": 0},
    "local": {"model": "local", "encoders": 3},
    "local and fast": {"model": "local", "word_layer": "cnn", "bidirectional": False, "query": "zero"},
    "bpe": {"encoder": "bpe", "pooling": "max", "context": 3, "language_model_dim": 4},
    "sentencepiece": {"encoder": "sentencepiece", "word_layer": "cnn", "pooling": "first"},
    "wordpiece": {"encoder": "wordpiece", "model": "local", "window": 16},
}


def scores(folder, values=(*SENTENCES, *OTHERS), **options):
    found = enumerate(nnertk.Recognizer.load(folder, **options).stream(values))
    return {(n, e.start, e.end, e.char_start, e.char_end, e.type): e.score for n, r in found for e in r.entities}


@pytest.mark.parametrize("kind", KINDS)
def test_an_export_finds_the_same_for_any_batch_and_length(kind, transformers):
    changes = {key: transformers.get(value, value) if key == "encoder" else value for key, value in KINDS[kind].items()}
    predictor, _ = untrained(TAGGED, **changes)
    predictor.reloaded(Path("model"))
    nnertk.export("model", "exported")
    many = LENIENT[predictor.model.settings.model]
    expected = scores("model", settings=many)
    assert len(expected) > 10
    for batch_size in (None, 1):
        assert scores("exported", settings=many, batch_size=batch_size) == pytest.approx(expected, abs=1.1e-4)
    assert not Path("exported/weights.safetensors").exists()
    assert not Path("exported/transformer").exists()
    assert Path("exported/forms.onnx").exists() == (changes.get("word_layer") == "cnn")


@pytest.mark.parametrize(
    "changes", [FAST, {"hidden_dim": 32}, {"model": "local", "word_layer": "cnn", "hidden_dim": 32}]
)
def test_int8_is_smaller_and_is_measured_on_dev(cli, sentences_file, changes):
    trained(epochs=40, **changes)[0].reloaded(Path("model"))
    whole = nnertk.export("model", "fp32", dev=SENTENCES)
    assert (whole.precision, whole.changed, whole.after) == ("fp32", 0, whole.before)
    assert whole.before.f1 > 90
    log = cli("export", "model", "-o", "int8", "--set", "precision=INT8", "--dev", sentences_file).err
    assert f"F1 goes from {whole.before.f1:.2f} to {whole.before.f1:.2f}, and 0 mentions" in log
    assert Path("int8/model.onnx").stat().st_size < Path("fp32/model.onnx").stat().st_size
    assert nnertk.info("int8")["export"] == {"precision": "int8", "source": nnertk.info("model")["id"]}
    if changes is FAST:
        assert scores("int8", batch_size=1) == pytest.approx(scores("int8"), abs=1.1e-4)
        assert scores("int8", settings={"mention_penalty": 1000, "prune_margin": 0.0}) == {}


def test_exporting_leaves_logging_as_it_was(model_folder, monkeypatch, capfd):
    monkeypatch.setattr(logging.root, "handlers", [])
    torch_logs = torch._C._jit_is_onnx_log_enabled()
    nnertk.export(model_folder, "int8", settings={"precision": "int8"})
    assert logging.root.handlers == []
    assert torch._C._jit_is_onnx_log_enabled() == torch_logs
    assert capfd.readouterr() == ("", "")


def test_decoding_settings_can_be_set_in_the_export_or_later(cli, model_folder, exported_folder):
    cli("export", model_folder, "-o", "low", "--set", "mention_penalty=-9")
    low = scores(model_folder, settings={"mention_penalty": -9})
    assert scores("low").keys() == scores(exported_folder, settings={"mention_penalty": -9}).keys() == low.keys()
    assert len(low) > len(scores(exported_folder))
    predict = ["predict", exported_folder, write_jsonl("a.jsonl", SENTENCES)]
    assert "the export has fixed this" in cli.fails(*predict, "--set", "decoding=best")
    assert "runs on the CPU" in cli.fails(*predict, "--device", "cuda")


def test_what_cannot_be_exported_is_refused_and_nothing_is_written(cli, model_folder, exported_folder, sentences_file):
    for name, changes in {"crf": {"model": "linear-crf"}, "features": {"encoder": "features"}}.items():
        untrained(**changes)[0].reloaded(Path(name))
        assert "cannot be exported, but only a neural" in cli.fails("export", name, "-o", "out")
    assert "exported already" in cli.fails("export", exported_folder, "-o", "out")
    assert "fp32 or int8" in cli.fails("export", model_folder, "-o", "out", "--set", "precision=fp16")
    assert "fixed by training" in cli.fails("export", model_folder, "-o", "out", "--set", "hidden_dim=3")
    assert "would harm" in cli.fails("export", model_folder, "-o", model_folder, "--overwrite")
    assert "already here" in cli.fails("export", model_folder, "-o", "crf")
    assert "cannot be trained further" in cli.fails("train", sentences_file, "--init", exported_folder, "-o", "out")
    assert sorted(path.name for path in Path().iterdir()) == ["crf", "features"]


def test_a_graph_that_is_wrong_is_never_written(cli, model_folder, monkeypatch):
    other = nnertk.Recognizer.load(model_folder).predictor.backend.model
    trace = exporting.trace
    other.spans.bias.data += 0.1
    monkeypatch.setattr(exporting, "trace", lambda _, *given: trace(other, *given))
    assert "does not do what the model does" in cli.fails("export", model_folder, "-o", "out")
    assert not list(Path().iterdir())


def test_a_damaged_graph_is_named(cli, exported_folder, sentences_file):
    graph = shutil.copytree(exported_folder, Path("copy")) / "model.onnx"
    graph.write_bytes(graph.read_bytes()[:-9])
    assert "model.onnx: this part of the model is damaged" in cli.fails("predict", "copy", sentences_file)


@pytest.mark.parametrize("name", ["format_1/local", "format_2/accurate"])
def test_a_released_folder_can_be_exported(name):
    folder = ROOT / "tests/storage" / name
    assert nnertk.export(folder, "exported", dev=f"{folder}.jsonl").after.f1 == 100


def test_an_exported_model_teaches(exported_folder):
    nnertk.train(SENTENCES, "student", teacher=exported_folder, settings=TINY | {"epochs": 1})
    assert nnertk.info("student")["types"] == nnertk.info(exported_folder)["types"]


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_workers_give_what_one_process_gives(cli, exported_folder, monkeypatch):
    monkeypatch.setattr(OnnxBackend, "batch_tokens", 2)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    command = ["predict", exported_folder, write_jsonl("a.jsonl", [*SENTENCES, *OTHERS] * 5)]
    assert cli(*command).out == cli(*command, "--workers", "1").out != ""


def test_tagging_needs_only_the_runtime_requirements(transformers, model_folder, sentences_file):
    """Every other library of the full install is made to look absent."""
    untrained(TAGGED, encoder=transformers["bpe"], pos_dim=4, threshold=1e-3)[0].reloaded(Path("model"))
    nnertk.export("model", "exported")
    absent = "torch transformers gensim scipy onnx ahocorasick_rs sentencepiece google".split()  # noqa: SIM905
    script = f"""
import contextlib, sys
sys.modules.update(dict.fromkeys({absent}))
import nnertk, nnertk.integrations.server.app
from nnertk.cli.main import run
assert nnertk.Recognizer.load("exported")("Bank of Velmora fell")
for line in sys.argv[1:]:
    with contextlib.suppress(SystemExit):
        run(line.split())
"""
    lines = [f"predict exported {sentences_file} -o out.jsonl", "info exported --json", f"predict {model_folder} -"]
    lines += ["--help", f"train {sentences_file} -o new"]
    result = subprocess.run([sys.executable, "-c", script, *lines], capture_output=True, text=True, check=True)
    assert read_jsonl("out.jsonl")[0]["entities"]
    assert "serve" in result.stdout
    assert json.JSONDecoder().raw_decode(result.stdout)[0] == nnertk.info("exported")
    assert result.stderr.count("error: ") == result.stderr.count("with all that it depends on") == 2
