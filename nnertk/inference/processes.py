"""Child processes that leave Ctrl-C to their parent, and never outlive it."""

import multiprocessing
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import connection
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, TypeVar

Value = TypeVar("Value")

_LONGEST_TEMPORARY_FOLDER = 64
"""In bytes. The fork server's socket lies some 35 deeper, and macOS allows a socket's path 103."""
_SECONDS_BETWEEN_CHECKS = 0.5


class ProcessPool(ProcessPoolExecutor):
    """An executor that can be stopped at once, and that survives a worker's death at any moment.

    The standard one has no way to kill its workers, and waits for ever if one dies while it sends a large result.
    Both need its private attributes, which nothing else in nnertk touches.
    """

    _call_queue: Any
    _result_queue: Any

    def __init__(self, workers: int, set_up: Callable[[], None], preload: list[str] | None) -> None:
        """Each worker calls `set_up` first. `preload` is as for `start_process`."""
        super().__init__(workers, _context(preload), _run_as_child, (set_up,))

    def result(self, future: Future[Value]) -> Value:
        """The future's result, or `BrokenProcessPool` if any worker dies first."""
        while not wait([future], _SECONDS_BETWEEN_CHECKS).done:
            sentinels = [process.sentinel for process in list(self._processes.values())]
            if connection.wait(sentinels, timeout=0):
                raise BrokenProcessPool
        return future.result()

    def kill(self) -> None:
        """End the workers, whatever they are doing, and shut down."""
        for process in list(self._processes.values()):
            process.kill()
        self._result_queue._writer.close()  # The last open end, so the read of half a result now fails.
        if sys.version_info < (3, 11, 5):  # Later versions do the same for half a task.
            self._call_queue._reader.close()
        self.shutdown()


def start_process(target: Callable[..., None], arguments: tuple[Any, ...], preload: list[str] | None) -> BaseProcess:
    """Run `target(*arguments)` in a child.

    The child is forked from a server that has imported the modules in `preload`, or is spawned where there can be no
    such server. If `preload` is None, it is forked from this process.
    """
    process: BaseProcess = _context(preload).Process(target=_run_as_child, args=(target, *arguments))
    process.start()
    return process


def _context(preload: list[str] | None) -> Any:
    if preload is None:
        return multiprocessing.get_context("fork")
    socket_fits = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMPORARY_FOLDER
    if not socket_fits or "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(preload)
    return context


def _run_as_child(target: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A forked child has its parent's handler.
    Thread(target=_exit_with_parent, daemon=True).start()
    target(*arguments)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)
