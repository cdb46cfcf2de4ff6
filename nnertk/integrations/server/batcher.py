"""Requests that wait at the same time are tagged together."""

import asyncio
import logging
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from nnertk.data import Record
from nnertk.errors import InputError
from nnertk.inference.recognizer import Recognizer

_BATCH_BYTES = 200_000
"""A batch takes no further request past this, so that a short one seldom waits for many long ones."""


class QueueFullError(Exception):
    pass


class TaggingError(Exception):
    """A fault of nnertk's own. It has no message, since one might quote the text."""


class _Request(NamedTuple):
    records: list[Record]
    size: int
    answer: asyncio.Future[list[Record]]


class Batcher:
    """One thread tags. A batch is whatever came while the last one ran, so no request waits for a timer."""

    def __init__(self, recognizer: Recognizer, max_queue: int, max_batch: int) -> None:
        self._recognizer, self._max_queue, self._max_batch = recognizer, max_queue, max_batch
        self._waiting: deque[_Request] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._task: asyncio.Task[None] | None = None

    @property
    def is_full(self) -> bool:
        return len(self._waiting) >= self._max_queue

    async def tag(self, records: list[Record], size: int) -> list[Record]:
        """The records with their entities. `size` is the request's, in bytes."""
        if self.is_full:
            raise QueueFullError
        self._waiting.append(request := _Request(records, size, asyncio.get_running_loop().create_future()))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        return await request.answer

    async def _work(self) -> None:
        while self._waiting:
            batch, size = list[_Request](), 0
            while self._waiting and len(batch) < self._max_batch and size < _BATCH_BYTES:
                batch.append(self._waiting.popleft())
                size += batch[-1].size
            results = await asyncio.get_running_loop().run_in_executor(self._thread, self._results, batch)
            for request, result in zip(batch, results, strict=True):
                if request.answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    request.answer.set_exception(result)
                else:
                    request.answer.set_result(result)

    def _results(self, batch: list[_Request]) -> list[list[Record] | Exception]:
        """If a batch fails, each request is tagged alone, so that only the one at fault does."""
        # A request is a file of its own, so two that use one doc_id are never read as one document.
        records = [replace(r, file=str(number)) for number, request in enumerate(batch) for r in request.records]
        try:
            tagged = self._recognizer.predict(records)
            return [[*islice(tagged, len(request.records))] for request in batch]
        except Exception as error:
            if len(batch) > 1:
                return [result for request in batch for result in self._results([request])]
            if isinstance(error, InputError):
                return [error]
            logging.getLogger("nnertk").error("Tagging a request failed, with a %s.", type(error).__name__)
            return [TaggingError()]
