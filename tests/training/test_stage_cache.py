"""`train --cache`: a later run takes what an earlier one made, if and only if it fits."""

import re
from pathlib import Path

import pytest

import nnertk
from tests.helpers import SENTENCES, write_jsonl

SMALL = {"word_dim": 8, "char_dim": 8, "hidden_dim": 8, "language_model_dim": 4, "epochs": 1}
TEXTS = ["Quill left the Bank of Tarn. Quill came back.", "The Bank of Tarn is shut.", "Zinc melts, and zinc boils."]
ALL = {"labels", "word vectors", "language model"}


@pytest.fixture
def train(cli, model_folder):
    """Trains a student, and gives what it took from the cache."""
    write_jsonl("a.jsonl", SENTENCES)
    write_jsonl("raw.jsonl", [{"text": text} for text in TEXTS])

    def run(*flags, teacher=model_folder, **changes):
        settings = [f"--set={key}={value}" for key, value in (SMALL | changes).items()]
        command = ["train", "a.jsonl", "--raw=raw.jsonl", "--cache=cache", "-o", "model", "--overwrite", *settings]
        messages = cli(*command, *flags, *([f"--teacher={teacher}"] if teacher else [])).err
        return set(re.findall(r"Taking the (.+) from cache", messages))

    return run


def weights():
    return Path("model/weights.safetensors").read_bytes()


def test_a_run_from_the_cache_gives_the_same_model_and_does_none_of_the_work(train, monkeypatch):
    assert train() == set()
    first = weights()
    monkeypatch.setattr("nnertk.training.stages.distillation.ask", None)
    monkeypatch.setattr("nnertk.training.stages.word_features.stream_vectors", None)
    monkeypatch.setattr("nnertk.training.stages.language_model.Pretraining", None)
    assert train() == ALL
    assert weights() == first
    assert train(hidden_dim=6, learning_rate=0.01) == ALL


def test_a_stage_runs_again_when_what_it_reads_has_changed(train):
    train()
    assert train(char_dim=4) == ALL - {"language model"}
    assert train(raw_words=8) == ALL - {"labels"}
    assert train("--seed=2") == {"labels"}
    Path("model").rename("other")
    assert train(teacher="other") == ALL - {"labels"}
    write_jsonl("raw.jsonl", [{"text": text} for text in TEXTS[:2]])
    assert train() == set()
    write_jsonl("a.jsonl", SENTENCES[:-1])
    assert train() == set()


def test_fine_tuning_takes_its_teachers_labels_from_the_cache(cli, train, model_folder):
    command = ["train", "a.jsonl", "--raw=raw.jsonl", "--init", model_folder, "--teacher", model_folder, "--epochs=1"]
    cli(*command, "--cache=cache", "-o", "first")
    assert "Taking the labels" in cli(*command, "--cache=cache", "-o", "model").err
    assert weights() == Path("first/weights.safetensors").read_bytes()


def test_the_labels_of_self_training_are_not_kept(train):
    train(teacher=None)
    assert train(teacher=None, hidden_dim=6) == ALL - {"labels"}


def test_clusters_are_kept_for_each_count(cli, train):
    for count in (3, 3, 4):
        settings = {"encoder": "features", "cluster_count": count, "epochs": 1}
        nnertk.train("a.jsonl", "model", raw="raw.jsonl", cache="new/cache", settings=settings, overwrite=True)
    assert [path.name.split("-")[0] for path in Path("new/cache").iterdir()] == ["clusters"] * 2


@pytest.mark.parametrize(
    ("folder", "cause"),
    [("model/cache", "in the model's folder"), ("model.partial", "in the model's folder"), ("a.jsonl", "not a folder")],
)
def test_a_folder_that_cannot_serve_is_refused_at_once(cli, train, folder, cause):
    assert cause in cli.fails("train", "a.jsonl", "--raw=raw.jsonl", "--cache", folder, "-o", "model")
    assert sorted(path.name for path in Path().iterdir()) == ["a.jsonl", "raw.jsonl"]
