import gc
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import nnertk
from nnertk.cli.main import run
from tests.faults import fork_server
from tests.helpers import SENTENCES, TINY_FLAGS, write_jsonl
from tests.invented import QUICK, corpus

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ["OMP_NUM_THREADS"] = "1"  # The tensors are too small to share out, and workers would hide calls from tests.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # So that not even a fault in nnertk makes a test run report.
os.environ["SE_AVOID_STATS"] = "true"  # Selenium Manager would, if it were ever asked for a driver.
if not os.environ.get("NNERTK_HUB"):
    os.environ["HF_HUB_OFFLINE"] = "1"


def pytest_collection_finish():
    gc.collect()
    gc.freeze()  # Each full collection would otherwise walk all of torch and transformers.


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no GPU")
    if item.get_closest_marker("corpora") and not os.environ.get("NNERTK_CORPORA"):
        pytest.skip("NNERTK_CORPORA does not name the folder of real corpora")
    if item.get_closest_marker("label_studio") and not os.environ.get("NNERTK_LABEL_STUDIO"):
        pytest.skip("NNERTK_LABEL_STUDIO does not name Label Studio's program")
    if item.get_closest_marker("llama_cpp") and not os.environ.get("NNERTK_LLAMA_SERVER"):
        pytest.skip("NNERTK_LLAMA_SERVER does not name llama.cpp's server")
    if item.get_closest_marker("hub") and not os.environ.get("NNERTK_HUB"):
        pytest.skip("NNERTK_HUB is not set, so no transformer is downloaded")


@pytest.fixture(scope="session")
def corpora():
    return Path(os.environ.get("NNERTK_CORPORA", ""))


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Cli:
    """Runs the command line in this process, which saves importing torch each time."""

    def __init__(self, capture):
        self._capture = capture

    def __call__(self, *arguments):
        result = self._run(arguments)
        assert result.code == 0, result.err
        return result

    def fails(self, *arguments):
        """The one message of a command that must fail."""
        result = self._run(arguments)
        assert result.code == 1
        assert result.err.count("error: ") == 1
        return result.err[result.err.index("error: ") :]

    def _run(self, arguments):
        self._capture.readouterr()
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        return Result(stop.value.code, *self._capture.readouterr())


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    return Cli(capsys)


@pytest.fixture(scope="session")
def sentences_file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("data") / "sentences.jsonl", SENTENCES)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory, sentences_file):
    """A small segmental model that knows `SENTENCES` by heart."""
    folder = tmp_path_factory.mktemp("models") / "segmental"
    with pytest.raises(SystemExit, match="0"):
        run(["train", str(sentences_file), "-o", str(folder), "--epochs", "60", *TINY_FLAGS])
    return folder


@pytest.fixture(scope="session")
def transformers(tmp_path_factory):
    """The folders of three tiny random encoders, one for each family of tokenisers."""
    from tests.tiny_transformers import build_all

    return build_all(tmp_path_factory.mktemp("transformers"))


@pytest.fixture(scope="session")
def preloaded():
    fork_server()


@pytest.fixture(params=["forked", "loaded anew"])
def each_kind_of_worker(request, monkeypatch, preloaded):
    if request.param == "loaded anew":
        monkeypatch.setattr("nnertk.inference.workers.can_fork", lambda _: False)


@pytest.fixture(scope="session")
def exported_folder(tmp_path_factory, model_folder):
    nnertk.export(model_folder, folder := tmp_path_factory.mktemp("models") / "exported")
    return folder


@pytest.fixture(scope="session")
def unsure_folder(tmp_path_factory):
    """A calibrated model of the invented corpus, which it gets partly wrong."""
    folder = tmp_path_factory.mktemp("unsure")
    data = write_jsonl(folder / "first-corpus.jsonl", corpus(200, seed=1))
    nnertk.train(data, folder / "model", dev=corpus(300, seed=2), settings=QUICK)
    return folder / "model"
