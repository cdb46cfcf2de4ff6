import json
import re
import shutil
from pathlib import Path

import pytest

from nnertk.inputs.pieces import PieceTokenizer
from tests.helpers import SENTENCES, TINY_FLAGS, parse_jsonl, read_jsonl, sentence, spans, write_jsonl
from tests.tiny_transformers import FAMILIES, build


@pytest.mark.parametrize("family", FAMILIES)
def test_a_moved_model_predicts_without_its_encoder(cli, transformers, sentences_file, tmp_path, family):
    encoder = shutil.copytree(transformers[family], tmp_path / "private" / "encoder")
    flags = [
        "--model",
        "local",
        "--encoder",
        encoder,
        "--set",
        "context=4",
        "--set",
        "freeze=false",
        "--epochs",
        "60",
        *TINY_FLAGS,
    ]
    cli("train", sentences_file, "-o", "model", *flags)
    shutil.rmtree(encoder)
    Path("model").rename("moved")
    assert list(map(spans, parse_jsonl(cli("predict", "moved", sentences_file).out))) == list(map(spans, SENTENCES))
    files = [path for path in Path("moved").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".jsonl", ".md", ".safetensors"}
    assert not any(b"private" in path.read_bytes() for path in files)


def test_prediction_reads_context_from_the_same_document_only(cli, transformers, sentences_file):
    flags = ["--encoder", transformers["wordpiece"], "--set", "context=4", "--epochs", "1", *TINY_FLAGS]
    cli("train", sentences_file, "-o", "model", *flags)

    def scores(*values):
        output = cli("predict", "model", write_jsonl("a.jsonl", values), "--set", "threshold=0").out
        return [entity["score"] for entity in parse_jsonl(output)[-1]["entities"]]

    target = sentence("Ana Rue left", doc_id="a")
    assert scores(sentence("Tom won", doc_id="b"), target) == pytest.approx(scores(target), abs=1e-4)
    assert scores(sentence("Tom won", doc_id="a"), target) != pytest.approx(scores(target), abs=1e-4)


@pytest.fixture(params=["context=2", "passage=20"])
def cached(cli, transformers, sentences_file, request):
    """The flags that train from a cache."""
    shaping = ["--encoder", transformers["bpe"], "--set", request.param]
    cli("features", "embed", sentences_file, "-o", "cache", *shaping)
    return [*shaping, "--epochs", "5", *TINY_FLAGS, "--set", "embeddings=cache"]


def test_a_frozen_encoder_runs_once_and_a_cache_trains_the_same_model(cli, cached, sentences_file, monkeypatch):
    def batches_read(name, *flags):
        calls = []
        call = PieceTokenizer.__call__
        with monkeypatch.context() as patch:
            patch.setattr(PieceTokenizer, "__call__", lambda *given: calls.append(1) or call(*given))
            cli("train", sentences_file, "--dev", sentences_file, "-o", name, *flags)
        return len(calls)

    # One batch is the sample that the vectors are standardised on.
    assert (batches_read("live", *cached[:-1], "freeze=true"), batches_read("model", *cached)) == (3, 2)
    live, from_cache = ([epoch["loss"] for epoch in read_jsonl(f"{name}/log.jsonl")] for name in ("live", "model"))
    assert from_cache == pytest.approx(live, rel=0.01)

    shutil.rmtree("cache")
    new = write_jsonl("new.jsonl", [sentence("words never cached")])
    assert spans(parse_jsonl(cli("predict", "model", new, "--set", "threshold=0").out)[0])


def test_a_cache_of_something_else_is_refused(cli, cached, sentences_file, tmp_path):
    def refusal(*flags):
        return cli.fails("train", sentences_file, "-o", "model", *cached, *flags)

    other = write_jsonl("other.jsonl", [sentence("Tom", (0, 1, "PER"))])
    assert "other.jsonl:1: the cache cache was made from other data" in refusal("--dev", other)
    assert "another model" in refusal("--encoder", build(tmp_path / "other", "bpe", seed=1))
    for key in ("context", "passage"):
        assert re.search(rf"made with {key}=\w+, not 3", refusal("--set", f"{key}=3"))
    Path("cache/vectors.npy").write_bytes(Path("cache/vectors.npy").read_bytes()[:-8])
    assert "not a whole cache" in refusal()


def test_a_cache_gives_the_model_its_layers_and_must_name_its_settings(cli, transformers, sentences_file):
    cli("features", "embed", sentences_file, "-o", "cache", "--encoder", transformers["bpe"], "--set", "mixed_layers=1")
    flags = ["--encoder", transformers["bpe"], "--set", "embeddings=cache", "--epochs", "1", *TINY_FLAGS]
    assert "The cache has mixed_layers=1" in cli("train", sentences_file, "-o", "model", *flags).err
    assert json.loads(Path("model/model.json").read_text())["settings"]["mixed_layers"] == 1

    index = json.loads(Path("cache/embeddings.json").read_text())
    del index["settings"]["mixed_layers"]
    Path("cache/embeddings.json").write_text(json.dumps(index))
    refusal = cli.fails("train", sentences_file, "-o", "other", *flags)
    assert "does not say what mixed_layers it was made with. Run `nnertk features embed` again" in refusal


def test_embed_never_replaces_a_folder_of_the_users(cli, transformers, sentences_file):
    Path("mine/inner").mkdir(parents=True)
    message = cli.fails("features", "embed", sentences_file, "-o", "mine", "--encoder", transformers["bpe"])
    assert "not a cache" in message
    assert Path("mine/inner").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "custom", "auto_map": {"AutoConfig": "custom.A", "AutoModel": "custom.B"}}, "damaged"),
        ({"attn_implementation": "nobody/kernel"}, "never runs"),
    ],
)
def test_code_that_a_model_folder_names_is_never_run(cli, transformers, sentences_file, changes, message):
    cli("train", sentences_file, "-o", "model", "--encoder", transformers["wordpiece"], "--epochs", "1", *TINY_FLAGS)
    config = Path("model/transformer/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    config.with_name("custom.py").write_text("open('ran', 'w')")
    assert message in cli.fails("predict", "model", sentences_file)
    assert not Path("ran").exists()


@pytest.mark.parametrize(("few", "frozen"), [(8, True), (7, False)])
def test_a_small_corpus_keeps_the_transformer_frozen(cli, transformers, sentences_file, monkeypatch, few, frozen):
    monkeypatch.setattr("nnertk.training.plan.FEW_SENTENCES", few)
    log = cli("train", sentences_file, "-o", "model", "--encoder", transformers["bpe"], "--epochs", 1, *TINY_FLAGS).err
    assert json.loads(Path("model/model.json").read_text())["settings"]["freeze"] == ("stays frozen" in log) == frozen


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="no list of mapped files")
def test_embed_has_unmapped_its_file_when_it_renames_the_folder(cli, transformers, sentences_file, monkeypatch):
    replace = Path.replace

    def as_on_windows(source, target):
        if str(source) in Path("/proc/self/maps").read_text():
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    cli("features", "embed", sentences_file, "-o", "cache", "--encoder", transformers["bpe"])
    assert Path("cache/vectors.npy").exists()
