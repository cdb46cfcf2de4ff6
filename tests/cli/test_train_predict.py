import shutil
from pathlib import Path

import pytest
import torch

from nnertk.inference import torch_backend
from nnertk.training.engine.loop import Trainer
from tests.helpers import SENTENCES, TINY_FLAGS, parse_jsonl, sentence, spans, write_jsonl


def listing(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def test_predict_keeps_order_and_unknown_keys(cli, model_folder, monkeypatch):
    monkeypatch.setitem(torch_backend.BATCH_TOKENS, "cpu", 2)  # So that the input is read in several chunks.
    values = [value | {"n": 2**70 + n, "meta": {"a": None}} for n, value in enumerate(SENTENCES * 9)]
    write_jsonl("a.jsonl", [value | {"entities": []} for value in values[:30]])
    write_jsonl("b.jsonl", [{key: item for key, item in value.items() if key != "entities"} for value in values[30:]])
    output = parse_jsonl(cli("predict", model_folder, "a.jsonl", "b.jsonl", "--batch-size", "2", "--device", "CPU").out)
    assert [value | {"entities": spans(value)} for value in output] == [v | {"entities": spans(v)} for v in values]
    assert all(0.5 < entity["score"] <= 1 for value in output for entity in value["entities"])


def test_predicted_entities_have_text_and_character_offsets(cli, model_folder):
    write_jsonl("a.jsonl", [sentence("Bank of Velmora fell", offsets=[[3, 7], [8, 10], [12, 19], [20, 24]])])
    (value,) = parse_jsonl(cli("predict", model_folder, "a.jsonl").out)
    found = [(entity["text"], entity["char_start"], entity["char_end"]) for entity in value["entities"]]
    assert found == [("Bank of Velmora", 3, 19), ("Velmora", 12, 19)]


def test_decoding_settings_need_no_retraining(cli, model_folder, sentences_file):
    def mentions(*flags):
        return sum(len(spans(v)) for v in parse_jsonl(cli("predict", model_folder, sentences_file, *flags).out))

    assert mentions("--set", "threshold=0") > mentions("--set", "decoding=best") == 10
    assert "fixed by training" in cli.fails("predict", model_folder, sentences_file, "--set", "beta=1")


def test_predict_on_an_empty_file(cli, model_folder):
    assert cli("predict", model_folder, write_jsonl("empty.jsonl", [])).out == ""


def test_predict_leaves_no_partial_output(cli, model_folder):
    write_jsonl("a.jsonl", [*SENTENCES, {"words": "raw"}])
    assert "a.jsonl:8: the record has neither" in cli.fails("predict", model_folder, "a.jsonl", "-o", "out.jsonl")
    assert "also an input" in cli.fails("predict", model_folder, "a.jsonl", "-o", "a.jsonl")
    assert listing() == ["a.jsonl"]


@pytest.mark.parametrize("part", ["model.json", "vocabulary.json", "weights.safetensors"])
@pytest.mark.parametrize("fault", ["missing", "cut", "changed"])
def test_damaged_models(cli, model_folder, sentences_file, part, fault):
    path = shutil.copytree(model_folder, Path("model")) / part
    path.write_bytes(path.read_bytes()[:-9] + b"\1" * 9 * (fault == "changed"))
    if fault == "missing":
        path.unlink()
    assert part in cli.fails("predict", "model", sentences_file)


def test_missing_and_newer_models(cli, model_folder, sentences_file):
    assert "no such model" in cli.fails("predict", "model", sentences_file)
    (shutil.copytree(model_folder, Path("model")) / "model.json").write_text('{"format_version": 99}')
    assert "Upgrade nnertk" in cli.fails("predict", "model", sentences_file)


@pytest.mark.parametrize(
    ("values", "flags", "message"),
    [
        ([], [], "a.jsonl: the file has no records"),
        ([sentence("a")], [], "no record has a mention"),
        ([*SENTENCES, {"tokens": ["a"]}], [], 'a.jsonl:8: the record has no "entities"'),
        ([sentence("a", (0, 2, "X"))], [], "a.jsonl:1, entity 1: the span 0-2 is out of range"),
        (SENTENCES, ["--dev", "missing.jsonl"], "missing.jsonl: no such file"),
        (SENTENCES, ["--set", "hiden_dim=3"], "Did you mean 'hidden_dim'?"),
        (SENTENCES, ["--epochs", "0"], "--epochs 0"),
        (SENTENCES, ["--config", "a.jsonl"], "broken TOML"),
        (SENTENCES, ["--preset", "segmental-gena"], "Did you mean 'segmental-genia'?"),
        (SENTENCES, ["--preset", "segmental-genia"], "--set vectors=FILE"),
        (SENTENCES, ["--preset", "local-genia"], "--set pos_dim=0"),
        (SENTENCES, ["--encoder", "nobody/no-such-model"], "Check the name"),
        (SENTENCES, ["--device", "tpu"], "Use auto, cpu"),
        (SENTENCES, ["--device", "cuda"], "Use --device cpu"),
        (SENTENCES, ["-o", "a.jsonl/model"], "cannot be written"),
        (SENTENCES, ["-o", ".", "--overwrite"], "is not a model folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_train_checks_its_inputs_before_the_first_step(cli, monkeypatch, values, flags, message):
    monkeypatch.setattr(Trainer, "fit", lambda *_: pytest.fail("training began"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert message in cli.fails("train", write_jsonl("a.jsonl", values), "-o", "model", *flags)
    assert listing() == ["a.jsonl"]


def test_a_model_is_replaced_only_on_request(cli, model_folder, sentences_file):
    weights = shutil.copytree(model_folder, Path("model")) / "weights.safetensors"
    before = weights.read_bytes()
    command = ["train", sentences_file, "-o", "model", "--epochs", "1", *TINY_FLAGS]
    assert "--overwrite" in cli.fails(*command)
    assert weights.read_bytes() == before
    cli(*command, "--overwrite")
    assert weights.read_bytes() != before
    assert listing() == ["model"]


def test_train_says_what_it_merged_and_what_it_cannot_learn(cli):
    write_jsonl("a.jsonl", [sentence("a b", (0, 1, "X"), (0, 1, "X"))])
    write_jsonl("b.jsonl", [sentence("a b", (0, 1, "Y"))])
    log = cli("train", "a.jsonl", "--dev", "b.jsonl", "-o", "model", "--epochs", "1", *TINY_FLAGS).err
    assert "Merged 1 duplicate." in log
    assert "Training has no Y" in log


def test_a_preset_with_vectors_and_tags_gives_a_model_that_needs_neither(cli, sentences_file, tmp_path):
    write_jsonl("tagged.jsonl", [v | {"pos": ["NNP" if w.istitle() else "X" for w in v["tokens"]]} for v in SENTENCES])
    Path("more.txt").write_text("Words that training never saw.\n")
    cli("features", "vectors", sentences_file, "more.txt", "--dim", "8", "-o", "v.txt")
    flags = ["--preset", "segmental-ace2005", "--set", f"vectors={tmp_path / 'v.txt'}", "--set", "input_dropout=0"]
    assert "and for 8 others" in cli("train", "tagged.jsonl", "-o", "model", *flags).err
    Path("v.txt").unlink()
    assert str(tmp_path) not in Path("model/model.json").read_text()
    with_tags, without = (parse_jsonl(cli("predict", "model", name).out) for name in ("tagged.jsonl", sentences_file))
    assert [value["entities"] for value in without] == [value["entities"] for value in with_tags]
    assert any(value["entities"] for value in without)
    assert not any("pos" in value for value in without)
