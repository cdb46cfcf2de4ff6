"""Two real CPU processes under torchrun."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import nnertk
from nnertk.models import MODELS
from nnertk.training.engine.distributed import Processes
from tests.helpers import ROOT, SENTENCES, TINY, TINY_FLAGS, read_jsonl


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}  # Loopback.
    command = [sys.executable, *launcher, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stderr


def test_gradients_models_and_the_command_are_those_of_one_process(cli, transformers, sentences_file, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    command = ["train", sentences_file, "--epochs", "2", *TINY_FLAGS, "-o"]
    log = torchrun("-m", "tests.training.two_processes", transformers["wordpiece"], *command, "command/together")
    assert Path("done 0 of 2").exists()
    assert Path("done 1 of 2").exists()
    assert Path("resumed/weights.safetensors").read_bytes() == Path("whole/weights.safetensors").read_bytes()
    for model in MODELS:
        settings = TINY | {"model": model, "epochs": 3, "batch_size": 5}
        nnertk.train(SENTENCES, "alone", dev=SENTENCES, settings=settings, overwrite=True)
        together, alone = (read_jsonl(f"{name}/log.jsonl") for name in (model, "alone"))
        assert [epoch["dev"] for epoch in together] == [epoch["dev"] for epoch in alone]
        assert [epoch["loss"] for epoch in together] == pytest.approx([epoch["loss"] for epoch in alone], abs=1e-3)

    cli(*command, "command/alone")
    assert log.count("epoch 2/2") == log.count("Saved epoch") == 1
    assert len(list(Path("command").iterdir())) == 2
    weights = (load_file(f"command/{name}/weights.safetensors") for name in ("together", "alone"))
    torch.testing.assert_close(*weights, atol=1e-3, rtol=0)


def test_a_launcher_that_gives_no_local_rank_still_gets_a_device_each(monkeypatch):
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    assert [Processes(rank, 4).local_rank(devices=2) for rank in range(4)] == [0, 1, 0, 1]
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert Processes(2, 4).local_rank(devices=2) == 1


@pytest.mark.parametrize(("size", "message"), [("2", "MASTER_ADDR: WORLD_SIZE is 2"), ("two", "not a whole number")])
def test_a_launchers_variables_that_are_half_set_are_named(cli, sentences_file, monkeypatch, size, message):
    monkeypatch.delenv("MASTER_ADDR", raising=False)
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", size)
    assert message in cli.fails("train", sentences_file, "-o", "model")
