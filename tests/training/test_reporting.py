"""What training tells its user: advice, a callback and TensorBoard's log."""

import sys
from pathlib import Path

import pytest

import nnertk
from nnertk.config.configure import from_flags
from nnertk.config.resolve import configure
from nnertk.training.advice import small_corpus_advice
from tests.helpers import SENTENCES, TINY, TINY_FLAGS, read_jsonl


@pytest.mark.parametrize(
    ("sentences", "flags", "named"),
    [
        (200, [], ["--encoder", "--raw"]),
        (200, ["encoder=a/b"], ["--raw"]),
        (200, ["vectors=mine.bin"], ["--encoder"]),
        (200, ["encoder=a/b", "vectors=mine.bin"], []),
        (2_000, [], []),
    ],
)
def test_advice_names_what_a_small_corpus_does_not_use_yet(sentences, flags, named):
    advice = small_corpus_advice(sentences, configure(from_flags(flags))) or ""
    assert [flag for flag in ("--encoder", "--raw") if flag in advice] == named
    assert "\n" not in advice


def test_a_callback_hears_each_epoch_and_can_stop_a_run_that_then_resumes():
    heard = []
    options = {"dev": SENTENCES, "settings": TINY | {"epochs": 4}, "resume": True}

    def callback(epoch):
        heard.append(epoch)
        if epoch.number == 2:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        nnertk.train(SENTENCES, "model", callback=callback, **options)
    nnertk.train(SENTENCES, "model", callback=callback, **options)
    assert [epoch.as_dict() for epoch in heard] == read_jsonl("model/log.jsonl")
    assert len(heard) == 4


def test_tensorboard_reads_the_log(cli, sentences_file):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    flags = ["--dev", sentences_file, "--epochs", "3", "--tensorboard", "logs/a", *TINY_FLAGS]
    assert cli("train", sentences_file, "-o", "model", *flags).err.count("This corpus is small") == 1
    events = EventAccumulator("logs/a").Reload()
    log = read_jsonl("model/log.jsonl")
    assert [(event.step, event.value) for event in events.Scalars("train/loss")] == [
        (epoch["epoch"], pytest.approx(epoch["loss"], abs=1e-3)) for epoch in log
    ]
    assert [event.value for event in events.Scalars("dev/f1")] == pytest.approx([e["dev"]["f1"] for e in log], abs=0.01)


def test_a_log_that_cannot_be_written_is_refused_before_training(cli, sentences_file, monkeypatch):
    train = ["train", sentences_file, "-o", "model", "--tensorboard"]
    assert "in the model's folder" in cli.fails(*train, "model/logs")
    assert "cannot be written" in cli.fails(*train, sentences_file)
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    assert "pip install 'nnertk[tensorboard]'" in cli.fails(*train, "logs")
    assert not list(Path().iterdir())
