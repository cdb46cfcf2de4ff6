"""Training that is stopped, in real processes."""

import shutil
from pathlib import Path

import pytest

from nnertk.training import prepare
from tests.faults import strike
from tests.helpers import SENTENCES, read_jsonl, write_jsonl

STEP = "nnertk.training.engine.optimizer.Optimizer.step"
SAVE = "safetensors.torch.save"
SMALL = ["--set", "batch_size=2", "--epochs", "6"]
NEURAL = [f"--set={pair}" for pair in ("word_dim=8", "vectors=random", "char_dim=8", "hidden_dim=8")]


@pytest.fixture
def train(cli):
    write_jsonl("a.jsonl", SENTENCES)
    write_jsonl("dev.jsonl", SENTENCES[:2])
    return ["train", "a.jsonl", "--dev", "dev.jsonl", *SMALL]


def outcome(folder):
    log = [epoch | {"seconds": 0} for epoch in read_jsonl(f"{folder}/log.jsonl")]
    return log, *(Path(folder, name).read_bytes() for name in ("weights.safetensors", "model.json"))


@pytest.mark.parametrize(
    ("flags", "faults"),
    [
        (NEURAL, [("kill", STEP, 2), ("kill", STEP, 5), ("ctrl-c", STEP, 6), ("term", STEP, 4), ("kill", SAVE, 1)]),
        (NEURAL, [("kill", "os.fsync", 3), ("full disk", STEP, 5), ("full disk", SAVE, 1)]),
        ([*NEURAL, "--model=local", "--checkpoint-minutes=0"], [("kill", STEP, 3), ("kill", STEP, 7)]),
        ([*NEURAL, "--set=schedule=plateau", "--set=accumulate=2", "--checkpoint-minutes=0"], [("kill", STEP, 6)]),
        ([*NEURAL, "--encoder", "wordpiece"], [("kill", STEP, 8)]),
        ([*NEURAL, "--encoder", "wordpiece", "--set=tuned_layers=1"], [("kill", STEP, 8)]),
        (["--encoder=features", "--checkpoint-minutes=0"], [("kill", STEP, 8)]),
        (["--encoder=features", "--set=optimizer=lbfgs", "--epochs=2"], [("kill", "torch.optim.LBFGS.step", 2)]),
    ],
)
def test_a_resumed_run_ends_with_the_same_weights(cli, train, model_folder, transformers, flags, faults):
    train += [transformers.get(flag, flag) for flag in flags]
    cli(*train, "-o", "whole")
    earlier = outcome(shutil.copytree(model_folder, "model"))
    command = [*train, "-o", "model", "--overwrite", "--resume"]
    for fault in faults:
        strike(*fault, *command)
        assert outcome("model") == earlier
    assert "Resuming after" in cli(*command).err
    assert outcome("model") == outcome("whole")
    assert not Path("model.partial").exists()
    assert "finished already" in cli(*train, "-o", "model", "--resume").err


def test_resuming_refuses_any_change(cli, train):
    Path("v.txt").write_text("bank 1 2\nof 2 1\n")
    command = [*train, "-o", "model", "--set", "vectors=v.txt"]
    assert "the same command goes on" in strike("ctrl-c", STEP, 5, *command)
    assert not Path("model").exists()
    assert "not as they were: epochs, seed." in cli.fails(*command, "--resume", "--seed", "2", "--epochs", "7")
    for name, text in {
        "a.jsonl": "the train data",
        "dev.jsonl": "the dev data",
        "v.txt": "the file of vectors",
    }.items():
        before = Path(name).read_text()
        Path(name).write_text(before.replace("of", "in"))
        assert f"not as they were: {text}." in cli.fails(*command, "--resume")
        Path(name).write_text(before)
    checkpoint = Path("model.partial/nnertk.checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-99])
    assert "the checkpoint is damaged" in cli.fails(*command, "--resume")
    assert "starts again, since the checkpoint is damaged" in cli(*command).err


def test_resume_does_not_replace_another_runs_model(cli, train, model_folder):
    shutil.copytree(model_folder, "model")
    assert "--overwrite" in cli.fails(*train, "-o", "model", "--resume")


def test_a_finished_run_leaves_anothers_checkpoint_and_mends_its_own_damage(cli, train):
    command = [*train, *NEURAL, "-o", "model", "--overwrite"]
    cli(*command)
    strike("kill", STEP, 5, *command, "--seed", "2")
    assert "finished already" in cli(*command, "--resume").err
    assert "Resuming after" in cli(*command, "--seed", "2", "--resume").err
    Path("model/vocabulary.json").write_text("{}")
    assert "Saved epoch" in cli(*command, "--seed", "2", "--resume").err


def test_resuming_refuses_a_changed_encoder(cli, train, transformers):
    command = [*train, *NEURAL, "-o", "model", "--encoder", shutil.copytree(transformers["bpe"], "encoder")]
    cli(*command)
    Path("encoder/config.json").write_text(Path("encoder/config.json").read_text() + " ")
    assert "already here" in cli.fails(*command, "--resume")


def test_resuming_refuses_an_encoder_whose_name_now_stands_for_other_weights(cli, train, transformers, monkeypatch):
    """As when its owner updates it on the hub, where no folder of the user's shows the change."""
    command = [*train, *NEURAL, "-o", "model", "--encoder", transformers["bpe"]]
    strike("kill", STEP, 8, *command)
    load = prepare.load_pretrained

    def updated(*arguments):
        pieces, transformer = load(*arguments)
        next(transformer.parameters()).data[5, 0] += 1
        return pieces, transformer

    monkeypatch.setattr(prepare, "load_pretrained", updated)
    assert "have changed since the run was stopped" in cli.fails(*command, "--resume")
