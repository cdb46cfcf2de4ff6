"""Learning from unlabelled text."""

import json
import shutil
from pathlib import Path

import pytest

import nnertk
from nnertk.data import Record
from nnertk.features.vectors import stream_vectors
from nnertk.training.log import Listener
from nnertk.training.passages import closest_passages, read_passages, write_passages
from tests.faults import strike
from tests.helpers import SENTENCES, write_jsonl

SMALL = [f"--set={pair}" for pair in ("word_dim=8", "char_dim=8", "hidden_dim=8", "batch_size=4", "epochs=2")]
TEXTS = ["Quill left the Bank of Tarn. Quill came back.", "The Bank of Tarn is shut.", "Zinc melts, and zinc boils."]
STEP = "nnertk.training.optimizer.Optimizer.step"


@pytest.fixture
def train(cli):
    write_jsonl("a.jsonl", SENTENCES)
    write_jsonl("raw.jsonl", [{"text": text} for text in TEXTS])
    return ["train", "a.jsonl", "--raw", "raw.jsonl"]


def part(name, folder="model"):
    return json.loads(Path(folder, f"{name}.json").read_text())


def passages_of(records, seconds=60):
    write_passages(records, Path("passages"), "raw", seconds, Listener())
    return [*read_passages(Path("passages"))]


def test_passages_hold_every_token_once_and_stay_within_a_document(cli):
    long = " ".join(f"w{'x' * (number % 7)}" for number in range(1500))
    sentences = [Record(doc_id=name, tokens=[word]) for name, word in ("ab", "ac", "de")]
    passages = passages_of([Record(text=TEXTS[0]), Record(text=long), Record(text=""), *sentences])
    assert passages[0] == [["Quill", "left", "the", "Bank", "of", "Tarn", "."], ["Quill", "came", "back", "."]]
    assert [word for passage in passages[1:-2] for words in passage for word in words] == long.split()
    assert passages[-2:] == [[["b"], ["c"]], [["e"]]]


def test_the_closest_passages_come_first_and_leave_out_labelled_sentences(cli):
    train = [Record(tokens=text.split()) for text in ("cells bind genes", "genes bind cells", "cells die")]
    texts = ["stocks fell today", "genes bind stocks", "cells bind genes", "genes bind genes", "markets fell again"]
    passages_of([Record(tokens=text.split()) for text in texts])
    assert closest_passages(Path("passages"), train, 6) == [[texts[3].split()], [texts[1].split()]]
    assert len(closest_passages(Path("passages"), train, 999)) == 4


def test_streamed_vectors_keep_the_needed_words_and_the_commonest_others(monkeypatch):
    monkeypatch.setattr("nnertk.features.vectors._MOST_STREAMED", 2)
    text = [["A"] * 9, ["b"] * 8, ["c"] * 7, ["needed", "rare"]]
    vectors, words = stream_vectors(lambda: text, {"needed"}, 4, 1, 3, lambda _: True)
    assert (vectors.words, vectors.values.shape, words) == (["a", "b", "needed"], (3, 4), 3 * 26)


def test_raw_text_gives_vectors_and_then_labels(cli, train):
    assert "second model" not in cli(*train, "-o", "vectors", *SMALL, "--set=raw_words=0").err
    assert {"quill", "zinc"} <= {*part("vocabulary", "vectors")["outside"]}
    assert "on 4 sentences" in cli(*train, "-o", "model", *SMALL).err
    assert {"quill", "melts"} <= {*part("vocabulary")["words"]} and not Path("model.partial").exists()
    data = part("model")["data"]
    assert (data["train"]["sentences"], data["raw"]["sentences"]) == (len(SENTENCES), 4)
    assert str(Path.cwd()) not in Path("model/model.json").read_text()


def test_raw_text_feeds_the_clusters_of_hand_crafted_features(cli, train):
    cli(*train, "-o", "model", "--encoder=features", "--epochs=1")
    assert {"Quill", *SENTENCES[0]["tokens"]} <= part("vocabulary")["features"]["clusters"].keys()


def test_an_earlier_model_and_a_frozen_transformer_label_raw_text(cli, train, model_folder, transformers):
    for name, flags in {"on": ["--init", model_folder], "frozen": [*SMALL, "--encoder", transformers["bpe"]]}.items():
        cli(*train, "-o", name, *flags, "--epochs=1", "--set=raw_words=99")
        assert "melts" in part("vocabulary", name)["words"]


def test_a_table_and_the_python_function_give_the_same_model(cli, train):
    Path("raw.csv").write_text("id,body\n" + "".join(f'{n},"{text}"\n' for n, text in enumerate(TEXTS)))
    cli("train", "a.jsonl", "--raw", "raw.csv", "--field", "text=body", "-o", "table", *SMALL)
    settings = {key: int(value) for key, value in (flag.split("=")[1:] for flag in SMALL)}
    nnertk.train("a.jsonl", "model", raw="raw.jsonl", settings=settings)
    assert part("model")["checksums"] == part("model", "table")["checksums"]


def test_running_out_of_time_is_said(cli, train):
    log = cli(*train, "-o", "model", *SMALL, "--set=raw_minutes=0").err
    assert "only the first 11 words" in log and "1.0 of the word vectors' 50 passes" in log


def test_a_run_resumes_in_each_stage(cli, train):
    command = [*train, *SMALL, "--resume", "-o"]
    cli(*command, "whole")
    stages = [f"nnertk.training.raw.{name}" for name in ("write_vectors", "write_records")]
    for target, call in ((stages[0], 1), (STEP, 3), (stages[1], 1), (STEP, 8)):
        strike("kill", target, call, *command, "model")
    shutil.copy("raw.jsonl", "kept")
    write_jsonl("raw.jsonl", [{"text": "Other."}])
    assert "not as they were: the raw text" in cli.fails(*command, "model")
    shutil.copy("kept", "raw.jsonl")
    log = cli(*command, "model").err
    assert "Resuming after 1 epoch" in log and "first model" not in log and "word vectors on" not in log
    assert part("model") == part("model", "whole")


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ('{"text": "fine"}\n{"text": \n', [], "raw.jsonl:2"),
        ('{"text": " "}\n', [], "has no words"),
        ('{"text": "fine"}\n', ["--raw", "absent.txt"], "absent.txt"),
        ('{"text": "fine"}\n', ["--set=vectors=random", "--set=raw_words=0"], "would have no effect"),
        ('{"text": "fine"}\n', ["--set=pos_dim=8"], 'no "pos"'),
    ],
)
def test_bad_input_is_refused_before_any_training(cli, train, content, flags, message):
    Path("raw.jsonl").write_text(content)
    log = cli.fails(*train, "-o", "model", *flags)
    assert message in log and "Training word vectors" not in log and not [*Path().glob("model*")]


def test_field_needs_raw(cli, train):
    assert "how to read --raw" in cli.fails(*train[:2], "-o", "model", "--field", "text=body")
