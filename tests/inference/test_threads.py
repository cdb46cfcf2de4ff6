import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import nnertk
from nnertk.inference.torch_backend import map_batches
from tests.helpers import SENTENCES
from tests.tiny_models import untrained


@pytest.fixture
def three_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def workers():
    seen = map_batches(lambda _: (threading.current_thread(), torch.get_num_threads()), range(30), torch.device("cpu"))
    assert {cores for _, cores in seen} == {1}
    assert torch.get_num_threads() == 3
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


@pytest.mark.filterwarnings("ignore:This model")
def test_tagging_changes_no_variable(model_folder, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    assert nnertk.Recognizer.load(model_folder)("The mayor of Velmora spoke.")
    assert os.environ == {}


@pytest.mark.filterwarnings("ignore:This model")
@pytest.mark.parametrize("kind", ["lstm", "transformer and POS tags", "features"])
def test_one_recognizer_serves_several_threads(three_cores, transformers, tmp_path, kind):
    changes = {
        "lstm": {"passage": 20, "memory": True},
        "transformer and POS tags": {"encoder": transformers["bpe"], "context": 2, "pos_dim": 2},
        "features": {"encoder": "features"},
    }[kind]
    tagged = [value | {"pos": [word[0] for word in value["tokens"]]} for value in SENTENCES]
    untrained(tagged, threshold=0.0, **changes)[0].reloaded(tmp_path / "model")
    texts = [[f"Ana Rue{n} left. The mayor of Velmora{n} " + "spoke " * i for i in range(6)] for n in range(6)]
    alone, shared = (nnertk.Recognizer.load(tmp_path / "model", batch_size=2) for _ in range(2))
    together = threading.Barrier(len(texts), timeout=60)

    def tag(batch):
        together.wait()  # They all meet its empty caches at once.
        return list(shared.stream(batch)), shared(batch[0])

    with ThreadPoolExecutor(len(texts)) as pool:
        results = list(pool.map(tag, texts))
    assert results == [(list(alone.stream(batch)), alone(batch[0])) for batch in texts]
    assert all(found for _, found in results)
    assert torch.get_num_threads() == 3
