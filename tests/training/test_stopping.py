"""When a run ends, how often it scores dev, and making a model of one that was stopped."""

from pathlib import Path

import pytest

import nnertk
from nnertk.config.settings import Settings
from nnertk.evaluation.scores import Counts
from nnertk.training.engine import loop
from nnertk.training.engine.optimizer import Optimizer
from nnertk.training.engine.timetable import Timetable
from nnertk.training.log import Epoch
from tests.faults import strike
from tests.helpers import SENTENCES, TINY, TINY_FLAGS, read_jsonl, write_jsonl
from tests.tiny_models import untrained

STEP = "nnertk.training.engine.optimizer.Optimizer.step"


def counts(f1):
    return Counts(10_000, 10_000, round(100 * f1))


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([50, 60, 70, 71, 72, 73], 20),
        ([50, 60, 60, 60], 20),
        ([50, 60, 60, 60.05, 59], 6),
        ([50, 60, 60, 60, 60, 70], 6),
        ([50, 60, 60.06, 60.12, 60.18], 20),
        ([0, 0, 0, 0, 0, 0], 20),
        ([*range(1, 11), 9, 9, 9], 20),
        ([*range(1, 11), 9, 9, 9, 9], 17),
    ],
    ids=["rising", "patient", "stalled", "decided once", "small gains", "nothing found", "longer run", "its end"],
)
def test_a_run_cools_down_once_dev_has_stopped_improving(scores, expected):
    log = [Epoch(number, 1.0, counts(f1), False, 1.0) for number, f1 in enumerate(scores, 1)]
    assert Timetable(20, stops_early=True).last_epoch(log) == expected


@pytest.mark.parametrize(
    ("changes", "dev_words", "expected"),
    [
        ({}, 100, (40, 1, True)),
        ({}, 3_000, (40, 3, True)),
        ({}, 100_000, (40, 5, True)),
        ({"epochs": 30}, 3_000, (30, 1, False)),
        ({"schedule": "plateau"}, 3_000, (40, 1, False)),
    ],
)
def test_a_large_dev_set_is_scored_less_often_unless_the_epochs_are_given(changes, dev_words, expected):
    assert Timetable.of(Settings.from_dict(changes), 25, 1_000, dev_words) == expected


def test_the_rate_ends_near_zero_in_a_run_that_stops_early(monkeypatch):
    predictor, examples = untrained(min_epochs=40, min_steps=0, batch_size=1, learning_rate=1e-3)
    rates = []
    step = Optimizer.step
    monkeypatch.setattr(Optimizer, "step", lambda self: rates.append(self.inner.param_groups[0]["lr"]) or step(self))
    monkeypatch.setattr(loop, "count", lambda *_: counts(50))
    assert [epoch.number for epoch in predictor.fit(examples, examples * 2)] == [2, 4, 6, 8, 10]
    assert rates[-13] > 7e-4
    assert 0 < rates[-1] < 1e-4


def test_a_run_that_is_killed_as_it_cools_down_ends_the_same(cli):
    data = write_jsonl("a.jsonl", SENTENCES)
    command = ["train", data, "--dev", write_jsonl("dev.jsonl", SENTENCES[3:4] * 30), *TINY_FLAGS]
    messages = cli(*command, "-o", "whole").err
    last = read_jsonl("whole/log.jsonl")[-1]["epoch"]
    assert last < 100
    assert messages.count(f"Dev has stopped improving, so the run ends after epoch {last}.") == 1
    strike("kill", STEP, last, *command, "-o", "model")  # An epoch has one step.
    assert f"Resuming after {last - 1} epochs" in cli(*command, "-o", "model").err
    assert Path("model/weights.safetensors").read_bytes() == Path("whole/weights.safetensors").read_bytes()


def test_after_ctrl_c_the_best_epoch_so_far_can_be_made_a_model(cli):
    data = write_jsonl("a.jsonl", SENTENCES)
    command = ["train", data, "--dev", data, "-o", "model", "--epochs=500", *TINY_FLAGS]
    assert "no model to keep" in cli.fails(*command, "--finish")
    assert "with --finish" in strike("ctrl-c", STEP, 30, *command)
    assert "not as they were: seed" in cli.fails(*command, "--finish", "--seed=2")
    model = nnertk.train(data, "model", dev=data, settings=TINY | {"epochs": 500}, finish=True)
    log = read_jsonl("model/log.jsonl")
    assert len(log) == 29
    best = max(epoch["dev"]["f1"] for epoch in log)
    assert nnertk.evaluate(SENTENCES, model.stream(SENTENCES)).total.f1 == pytest.approx(best, abs=0.01)
    assert not Path("model.partial").exists()


def test_a_checkpoint_is_not_given_up_for_a_model_that_finds_nothing(cli):
    data = write_jsonl("a.jsonl", SENTENCES)
    command = ["train", data, "--dev", data, "-o", "model", "--epochs=3", *TINY_FLAGS, "--set=auto_threshold=1"]
    strike("ctrl-c", STEP, 3, *command)
    assert "no epoch of this run has found a mention of dev yet" in cli.fails(*command, "--finish")
    assert "Resuming after 2 epochs" in cli(*command).err
