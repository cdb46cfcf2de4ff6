"""How batches reach the device: their size, and being built ahead of it."""

import threading
from contextlib import closing
from itertools import count

import pytest

from nnertk.config.configure import from_flags
from nnertk.config.resolve import configure
from nnertk.training.engine.batch_size import batch_factor, with_batch_factor
from nnertk.training.engine.prefetch import prefetch


@pytest.mark.parametrize(
    ("device", "tokens", "factor"),
    [("cpu", 10**6, 1), ("cpu", 10**7, 4), ("cuda", 6_000, 1), ("cuda", 250_000, 2), ("cuda", 10**7, 4)],
)
def test_a_large_corpus_gets_larger_batches_and_sooner_on_a_gpu(device, tokens, factor):
    assert batch_factor(device, tokens) == factor


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], (4000, 0.008)),
        (["batch_tokens=500"], (500, 0.004)),
        (["learning_rate=0.001"], (1000, 0.001)),
        (["learning_rate=0.001", "batch_tokens=auto"], (4000, 0.002)),
        (["batch_size=8"], (1000, 0.004)),
        (["encoder=features"], (1000, 0.05)),
    ],
)
def test_the_rate_grows_with_the_batch_unless_the_user_gave_either(flags, expected):
    settings = with_batch_factor(configure(from_flags(flags)), 4)
    assert (settings.loop.batch_tokens, settings.optimizer.learning_rate) == expected


def test_the_next_batch_is_built_while_one_is_in_use():
    third_is_built = threading.Event()
    threads = threading.active_count()

    def build(number):
        if number == 2:
            third_is_built.set()
        return -number

    with closing(prefetch(build, count())) as batches:
        assert next(batches) == 0
        assert third_is_built.wait(60)
        assert [next(batches) for _ in range(9)] == list(range(-1, -10, -1))
    assert threading.active_count() == threads


def test_a_fault_in_building_reaches_the_reader_in_its_turn():
    batches = prefetch(lambda number: 1 / number, [2, 1, 0, 4])
    assert [next(batches), next(batches)] == [0.5, 1]
    with pytest.raises(ZeroDivisionError):
        next(batches)
