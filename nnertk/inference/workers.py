"""Worker processes, which each parse, tag and encode whole blocks with a copy of the model."""

import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, NamedTuple

from nnertk.errors import InputError
from nnertk.inference.blocks import BlockTagger, Skip, Tagged
from nnertk.inference.onnx_backend import usable_cores
from nnertk.inference.recognizer import Recognizer
from nnertk.io.rows import Item
from nnertk.io.texts import Line

_SAFE_PATH = "PYTHONSAFEPATH"
_MOST_BY_DEFAULT = 8
_LONGEST_TEMPORARY_FOLDER = 64
"""In bytes. The fork server's socket lies some 35 deeper, and macOS allows a socket's path 103."""
_TORCH_MODULES = ["nnertk.inference.torch_backend", "nnertk.storage.weights"]


def can_fork(recognizer: Recognizer) -> bool:
    """Whether a worker can start at once, with this process's model. One that has threads of its own cannot."""
    return sys.platform == "linux" and recognizer.is_exported and not recognizer.settings.has_transformer


def default_workers(recognizer: Recognizer) -> int:
    """Such a network is so quick that reading and writing must use every core too."""
    return min(usable_cores(), _MOST_BY_DEFAULT) if can_fork(recognizer) else 1


def start_process(
    target: Callable[..., None], arguments: tuple[Any, ...], imported_once: list[str] | None
) -> BaseProcess:
    """A child that leaves Ctrl-C to its parent, and ends when that does.

    It is forked from a server where it can be. Without `imported_once` it is forked from this process.
    """
    context: Any = multiprocessing.get_context("fork" if imported_once is None else "spawn")
    if imported_once is not None and _can_use_fork_server():
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(imported_once)
    process: BaseProcess = context.Process(target=_follow_parent, args=(target, *arguments))
    # Python would put the working folder first on the server's path, and import a user's tokenize.py from it.
    is_set = _SAFE_PATH in os.environ
    os.environ.setdefault(_SAFE_PATH, "1")
    try:
        process.start()
    finally:
        if not is_set:
            del os.environ[_SAFE_PATH]
    return process


def _can_use_fork_server() -> bool:
    has_room = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMPORARY_FOLDER
    return has_room and "forkserver" in multiprocessing.get_all_start_methods()


def _follow_parent(target: Callable[..., None], *arguments: Any) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
    target(*arguments)


class _Result(NamedTuple):
    tagged: list[Tagged]
    skipped: list[InputError]
    warnings: list[str]


class _Worker:
    def __init__(self, tagger: BlockTagger, count: int) -> None:
        self._count = count
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            if can_fork(tagger.recognizer):
                self._process = start_process(_work, (theirs, tagger, count), None)
            else:
                imports = [__name__] if tagger.recognizer.is_exported else [__name__, *_TORCH_MODULES]
                self._process = start_process(_work, (theirs, pickle.dumps(tagger), count), imports)

    def send(self, block: list[Item | Line]) -> None:
        with self._explain_death():
            self._connection.send(block)

    def receive(self) -> _Result:
        with self._explain_death():
            result: _Result | InputError = self._connection.recv()
        if isinstance(result, InputError):
            raise result
        return result

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._connection.close()

    @contextmanager
    def _explain_death(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            cause = "a worker process ended, perhaps for lack of memory"
            raise InputError(f"--workers {self._count}", cause, "Use fewer workers.") from None


def tag_in_workers(
    tagger: BlockTagger, blocks: Iterable[Iterable[Item | Line]], skip: Skip, count: int
) -> Generator[Iterable[Tagged], None, None]:
    """What `tagger` gives for each block, in order, from up to `count` processes. Closing it ends them."""
    workers: deque[_Worker] = deque()  # The one with the oldest block is first.
    warned: set[str] = set()

    def reported(result: _Result) -> list[Tagged]:
        for error in result.skipped:
            skip(error)
        for message in result.warnings:
            if message not in warned:
                warned.add(message)
                warnings.warn(message, stacklevel=2)
        return result.tagged

    try:
        for block in map(list, blocks):
            if len(workers) < count:
                workers.append(_Worker(tagger, count))
                workers[-1].send(block)
                continue
            result = workers[0].receive()
            workers[0].send(block)
            workers.rotate(-1)
            yield reported(result)
        for worker in workers:
            yield reported(worker.receive())
    finally:
        for worker in workers:
            worker.stop()


def _work(connection: Connection, given: BlockTagger | bytes, count: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(cores := max(1, usable_cores() // count))
    if torch := sys.modules.get("torch"):  # It has read the variable already.
        torch.set_num_threads(cores)
    with suppress(EOFError, OSError), warnings.catch_warnings(record=True) as caught:
        block = connection.recv()  # First, so that the parent can start the next worker meanwhile.
        try:
            tagger: BlockTagger = pickle.loads(given) if isinstance(given, bytes) else given
            while True:
                caught.clear()  # The parent has loaded the model too, and given those warnings.
                skipped: list[InputError] = []
                tagged = [*tagger(block, skipped.append)]
                connection.send(_Result(tagged, skipped, [str(warning.message) for warning in caught]))
                block = connection.recv()
        except InputError as error:
            connection.send(error)
