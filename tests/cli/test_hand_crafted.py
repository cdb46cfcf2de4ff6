import json
import re
from pathlib import Path

import pytest

import nnertk
from nnertk.models import MODELS
from nnertk.training.engine.loop import Trainer
from tests.helpers import ROOT, SENTENCES, parse_jsonl, read_jsonl, sentence, spans, write_jsonl

TAGGED = [value | {"pos": ["NNP" if word.istitle() else "X" for word in value["tokens"]]} for value in SENTENCES]
FEATURES = ["--encoder", "features", "--set", "min_count=1"]


def test_with_no_other_flag_it_learns_clusters_and_tunes_its_penalty(cli):
    cli("convert", ROOT / "examples/sample", "--split", "8:1:1", "-o", "data")
    log = cli(
        "train", "data/train.jsonl", "--dev", "data/dev.jsonl", "-o", "model", "--encoder", "features", "--epochs", 8
    ).err
    assert "mention penalty" in log
    assert "Brown clusters" in log
    assert " pos," not in log
    assert isinstance(nnertk.info("model")["settings"]["mention_penalty"], float)
    cli("predict", "model", "data/dev.jsonl", "-o", "predicted.jsonl")
    f1 = json.loads(cli("evaluate", "data/dev.jsonl", "predicted.jsonl", "--json").out)["f1"]
    assert f1 == nnertk.info("model")["dev"]["f1"] > 45
    assert f1 >= max(epoch["dev"]["f1"] for epoch in read_jsonl("model/log.jsonl"))


@pytest.mark.parametrize(
    ("model", "lost"),
    [("linear-crf", 4), ("cascaded-crf", 2), ("semi-crf", 4), ("mention-hypergraph", 2), ("mention-separators", 2)],
)
def test_each_baseline_counts_what_it_cannot_represent_and_takes_a_penalty(cli, model, lost):
    nested = sentence("a b c", (0, 3, "X"), (0, 1, "X"), (1, 2, "Y"))
    crossing = sentence("d e f", (0, 2, "X"), (1, 3, "X"), (0, 1, "Y"))
    write_jsonl("a.jsonl", [nested, crossing])
    log = cli("train", "a.jsonl", "-o", "model", "--model", model, *FEATURES, "--epochs", 2).err
    assert f"cannot represent {lost} training mentions of 6" in log

    def mentions(penalty):
        output = cli("predict", "model", "a.jsonl", "--set", f"mention_penalty={penalty}").out
        return sum(len(spans(value)) for value in parse_jsonl(output))

    assert mentions(50) == 0
    assert mentions(-50) >= 6


@pytest.mark.parametrize("preset", ["features-ace", "features-genia", "features-conll"])
def test_a_preset_gives_a_model_that_needs_no_tags_or_clusters(cli, sentences_file, tmp_path, preset):
    cli("features", "clusters", write_jsonl("tagged.jsonl", TAGGED), "-o", "paths")
    flags = ["--preset", preset, "--set", f"clusters={tmp_path / 'paths'}", "--set", "min_count=1", "--epochs", 3]
    cli("train", "tagged.jsonl", "-o", "model", *flags)
    Path("paths").unlink()
    assert str(tmp_path) not in Path("model/model.json").read_text()
    assert list(map(spans, parse_jsonl(cli("predict", "model", sentences_file).out))) == list(map(spans, SENTENCES))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--preset features-ace", "nnertk features pos"),
        ("--set clusters=missing", "nnertk features clusters"),
        ("--set clusters=bad", "bad:2: "),
        ("--set features=wrods", "Did you mean 'words'?"),
        ("--set features=span-text --model linear-crf", "no group to use"),
        ("--set hidden_dim=9", "needs --encoder lstm or a transformer"),
        ("--set max_length=6 --model linear-crf", "needs --model segmental or --model semi-crf"),
        ("--set optimizer=lbfgs --encoder lstm", "features only"),
    ],
)
def test_what_is_missing_is_named_before_training(cli, sentences_file, monkeypatch, flags, message):
    monkeypatch.setattr(Trainer, "fit", lambda *_: pytest.fail("training began"))
    Path("bad").write_text("0\ta\t1\nb\n")
    assert message in cli.fails("train", sentences_file, "-o", "model", "--encoder", "features", *flags.split())


def test_the_help_names_every_model(cli):
    assert all(name in re.sub(r"-\s+", "-", cli("train", "--help").out) for name in MODELS)


def test_pos_learns_from_one_file_and_tags_others(cli, sentences_file):
    write_jsonl("tagged.jsonl", TAGGED * 3)
    write_jsonl("b.jsonl", [{"tokens": ["Velmora", "fell"], "mine": 1}])
    cli("features", "pos", sentences_file, "b.jsonl", "--train", "tagged.jsonl", "-o", "out")
    assert read_jsonl("out/sentences.jsonl") == TAGGED
    assert read_jsonl("out/b.jsonl") == [{"tokens": ["Velmora", "fell"], "pos": ["NNP", "X"], "mine": 1}]
    assert "b.jsonl:1: " in cli.fails("features", "pos", sentences_file, "--train", "b.jsonl", "-o", "c.jsonl")
    assert "also an input" in cli.fails("features", "pos", "b.jsonl", "--train", "tagged.jsonl", "-o", ".")


def test_pos_uses_nltks_own_model_only_if_it_is_installed(cli, sentences_file, tmp_path, monkeypatch):
    import nltk

    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    assert "nltk.downloader" in cli.fails("features", "pos", sentences_file, "-o", "-")
    folder = tmp_path / "taggers/averaged_perceptron_tagger_eng"
    folder.mkdir(parents=True)
    for part, value in {"weights": {"bias": {"NN": 1}}, "tagdict": {"of": "IN"}, "classes": ["NN", "IN"]}.items():
        (folder / f"averaged_perceptron_tagger_eng.{part}.json").write_text(json.dumps(value))
    assert parse_jsonl(cli("features", "pos", sentences_file, "-o", "-").out)[0]["pos"] == ["NN", "IN", "NN", "NN"]


def test_extract_writes_tokens_and_spans(cli, sentences_file):
    values = parse_jsonl(cli("features", "extract", sentences_file, "-o", "-").out)
    assert [len(value["token_features"]) for value in values] == [len(value["tokens"]) for value in SENTENCES]
    (bank,) = (span for span in values[0]["span_features"] if span["types"] == ["ORG"])
    assert "word[1]=of" in values[0]["token_features"][0]
    assert {"pattern=CaC", "bigram=of velmora"} < {*bank["features"]}
    flags = ["--set", "features=clusters", "-o", "-"]
    assert "nnertk features clusters" in cli.fails("features", "extract", sentences_file, *flags)


def test_extract_writes_crfsuites_format(cli):
    write_jsonl("a.jsonl", [sentence("a:b c\\ d", (0, 2, "X"), (1, 2, "Y"))] * 2)
    flags = ["--to", "crfsuite", "--set", "features=affixes", "--set", "affix_length=1"]
    result = cli("features", "extract", "a.jsonl", *flags, "-o", "-")
    lines = ["B-X\tbias\tprefix=a\tsuffix=b", "L-X\tbias\tprefix=c\tsuffix=\\\\", "O\tbias\tprefix=d\tsuffix=d", ""]
    assert result.out.splitlines() == lines * 2
    assert "leave out 2 mentions" in result.err
    assert "\tword[-1\\:0]=<s> a\\:b\t" in cli("features", "extract", "a.jsonl", "--to", "crfsuite", "-o", "-").out
