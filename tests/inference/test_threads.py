import multiprocessing
import os
import threading

import pytest
import torch

from nnertk.inference.torch_backend import map_batches
from nnertk.nn.devices import set_up_device


@pytest.fixture
def three_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def workers():
    seen = map_batches(lambda _: (threading.current_thread(), torch.get_num_threads()), range(30), torch.device("cpu"))
    assert {cores for _, cores in seen} == {1} and torch.get_num_threads() == 3
    return {thread for thread, _ in seen}


def test_the_same_threads_serve_every_call(three_cores):
    assert len(set().union(*(workers() for _ in range(5)))) <= 3


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_gets_threads_of_its_own(three_cores):
    workers()
    child = multiprocessing.get_context("fork").Process(target=workers, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_the_cpus_caches_of_kernels_are_limited_unless_the_user_has_sized_them(monkeypatch, precision):
    monkeypatch.setattr(os, "environ", {"LRU_CACHE_CAPACITY": "7"})
    set_up_device(torch.device("cpu"), precision)
    assert os.environ == {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "32", "LRU_CACHE_CAPACITY": "7"}
