"""Worker processes, which each parse, tag and encode whole blocks with a copy of the model."""

import os
import pickle
import sys
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from nnertk.errors import InputError, first_line
from nnertk.inference.blocks import BlockTagger, Skip, Tagged
from nnertk.inference.onnx_backend import usable_cores
from nnertk.inference.predictor import Predictor
from nnertk.inference.processes import ProcessPool
from nnertk.inference.recognizer import Recognizer
from nnertk.io.rows import Item
from nnertk.io.texts import Line

_MOST_BY_DEFAULT = 8
_TORCH_MODULES = ["nnertk.inference.torch_backend", "nnertk.storage.weights"]

_worker_tagger: BlockTagger | bytes
"""Set in a worker only. A pickled one is loaded with the first block, so that a fault reaches the parent."""


class _TaggedBlock(NamedTuple):
    tagged: list[Tagged]
    skipped: list[InputError]
    warnings: list[str]


def can_fork(recognizer: Recognizer) -> bool:
    """Whether a worker can start at once, with this process's model."""
    engine = recognizer.engine
    return sys.platform == "linux" and isinstance(engine, Predictor) and engine.backend.survives_fork


def default_workers(recognizer: Recognizer) -> int:
    """One a core, up to 8, if they can start at once and need not hold whole documents; otherwise 1."""
    if can_fork(recognizer) and not recognizer.settings.reads_documents:
        return min(usable_cores(), _MOST_BY_DEFAULT)
    return 1


def tag_in_workers(
    tagger: BlockTagger, blocks: Iterable[Iterable[Item | Line]], skip: Skip, workers: int
) -> Generator[Iterable[Tagged], None, None]:
    """What `tagger` gives for each block, in order, from up to `workers` processes. Closing it ends them."""
    remaining = (list(block) for block in blocks)
    first = list(islice(remaining, workers))  # A small input needs fewer processes.
    if not first:
        return
    pool = _start_pool(tagger, len(first), workers)
    warned: set[str] = set()
    try:
        for result in _results_in_order(pool, chain(first, remaining), workers):
            for error in result.skipped:
                skip(error)
            for message in result.warnings:
                if message not in warned:
                    warned.add(message)
                    warnings.warn(message, stacklevel=2)
            yield result.tagged
    except (BrokenProcessPool, MemoryError):
        cause = "a worker process ended, perhaps for lack of memory"
        raise InputError(f"--workers {workers}", cause, "Use fewer workers.") from None
    finally:
        pool.kill()


def _start_pool(tagger: BlockTagger, processes: int, workers: int) -> ProcessPool:
    cores = max(1, usable_cores() // processes)
    if can_fork(tagger.recognizer):
        set_up = partial(_set_up_worker, tagger, cores)
        preload = None
    else:
        set_up = partial(_set_up_worker, pickle.dumps(tagger), cores)
        preload = [__name__] if tagger.recognizer.is_exported else [__name__, *_TORCH_MODULES]
    try:
        return ProcessPool(processes, set_up, preload)
    except (OSError, NotImplementedError) as error:  # As where there is no /dev/shm for its locks.
        cause = f"worker processes cannot start here ({first_line(error)})"
        raise InputError(f"--workers {workers}", cause, "Use --workers 1.") from None


def _results_in_order(pool: ProcessPool, blocks: Iterable[list[Item | Line]], workers: int) -> Iterator[_TaggedBlock]:
    """As `pool.map`, which would read all the input at once. This is one block ahead of the workers."""
    pending: deque[Future[_TaggedBlock]] = deque()
    for block in blocks:
        pending.append(pool.submit(_tag_block, block))
        if len(pending) > workers:
            yield pool.result(pending.popleft())
    while pending:
        yield pool.result(pending.popleft())


def _set_up_worker(tagger: BlockTagger | bytes, cores: int) -> None:
    global _worker_tagger
    _worker_tagger = tagger
    os.environ["OMP_NUM_THREADS"] = str(cores)
    if "torch" in sys.modules:  # It has read the variable already.
        sys.modules["torch"].set_num_threads(cores)


def _tag_block(block: list[Item | Line]) -> _TaggedBlock:
    global _worker_tagger
    if isinstance(_worker_tagger, bytes):
        with warnings.catch_warnings(action="ignore"):  # The parent has loaded the model too, and given these.
            loaded: BlockTagger = pickle.loads(_worker_tagger)
        _worker_tagger = loaded
    skipped: list[InputError] = []
    with warnings.catch_warnings(record=True) as caught:
        tagged = list(_worker_tagger(block, skipped.append))
    return _TaggedBlock(tagged, skipped, [str(warning.message) for warning in caught])
