"""Batches that are built in a thread, while the device works on earlier ones."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 4


def prefetch(
    build: Callable[[Item], Result], items: Iterable[Item], in_thread: bool = True
) -> Generator[Result, None, None]:
    """`map(build, items)`, kept a few results ahead of its reader. Closing it ends the thread."""
    if not in_thread:
        yield from map(build, items)
        return
    pool = ThreadPoolExecutor(1)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(build, item))
            if len(waiting) > _AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
