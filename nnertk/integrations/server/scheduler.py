"""Requests take turns at the model. Short ones share a turn, and a long one takes many."""

import asyncio
import logging
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from nnertk.data import Example, Mention
from nnertk.errors import InputError

Result = TypeVar("Result")
Found = Sequence[Mapping[Mention, float] | None]
Steps = Generator[list[Example], Found, Result]
"""A request's work. It yields a slice of examples and is sent their mentions, or yields none, only to pause."""

_TURN_BYTES = 24_000
"""Requests share a turn up to this size in all, which is about 4,000 words."""


class QueueFullError(Exception):
    pass


class TaggingError(Exception):
    """A fault of nnertk's own. It has no message, since one might quote the text."""


@dataclass(eq=False)
class _QueuedJob:
    steps: Steps[Any]
    size: int
    answer: asyncio.Future[Any]
    examples: list[Example] | None = None
    """What it wants decoded next, once it has begun."""
    is_done: bool = False
    result: Any = None
    error: Exception | None = None

    def advance(self, found: Found | None) -> None:
        try:
            self.examples = next(self.steps) if found is None else self.steps.send(found)
        except StopIteration as stop:
            self.result = stop.value
            self.is_done = True
        except Exception as error:
            self.fail(error)

    def fail(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            logging.getLogger("nnertk").error("Tagging a request failed, with a %s.", type(error).__name__)
            error = TaggingError()
        self.error = error
        self.is_done = True


class Scheduler:
    """One thread does all the work, a turn at a time, so that the event loop only moves bytes.

    A turn goes to the smallest requests. If that passes over the oldest, the next goes to the oldest, so none starves.
    The others have seldom begun, and so hold only their bodies. No request waits for a timer.
    """

    def __init__(self, decode: Callable[[Sequence[Example]], Found], max_queue: int, max_batch: int) -> None:
        self._decode = decode
        self._max_queue = max_queue
        self._max_batch = max_batch
        self._jobs: list[_QueuedJob] = []
        self._turn: list[_QueuedJob] = []
        self._thread = ThreadPoolExecutor(1)
        self._task: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> int:
        """How many requests are not in the present turn."""
        return sum(not job.answer.done() for job in self._jobs) - sum(not job.answer.done() for job in self._turn)

    def submit(self, steps: Steps[Result], size: int) -> asyncio.Future[Result]:
        """`size` is the request's, in bytes. Cancelling the future ends the work with the present turn."""
        if len(self._jobs) >= self._max_queue and self.waiting >= self._max_queue:
            raise QueueFullError
        job = _QueuedJob(steps, size, asyncio.get_running_loop().create_future())
        self._jobs.append(job)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        return job.answer

    async def _work(self) -> None:
        is_oldest_due = False
        while jobs := self._keep_unanswered():
            in_order = jobs if is_oldest_due else sorted(jobs, key=lambda job: job.size)
            self._turn = self._first_few(in_order)
            is_oldest_due = jobs[0] not in self._turn
            await asyncio.get_running_loop().run_in_executor(self._thread, self._take_turn, self._turn)
            self._answer(self._turn)
            self._turn = []

    def _keep_unanswered(self) -> list[_QueuedJob]:
        self._jobs = [job for job in self._jobs if not job.answer.done()]
        return self._jobs

    def _first_few(self, jobs: list[_QueuedJob]) -> list[_QueuedJob]:
        chosen = jobs[:1]
        size = jobs[0].size
        for job in jobs[1 : self._max_batch]:
            size += job.size
            if size > _TURN_BYTES:
                break
            chosen.append(job)
        return chosen

    def _take_turn(self, jobs: list[_QueuedJob]) -> None:
        for job in jobs:
            if job.examples is None:
                job.advance(None)
        self._decode_together([job for job in jobs if not job.is_done])

    def _decode_together(self, jobs: list[_QueuedJob]) -> None:
        """Decode the jobs' examples in one call. If that fails, each is decoded alone, to find the one at fault."""
        examples = [example for job in jobs for example in job.examples or ()]
        try:
            found = iter(self._decode(examples) if examples else ())
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].fail(error)
                return
            for job in jobs:
                self._decode_together([job])
            return
        for job in jobs:
            job.advance(list(islice(found, len(job.examples or ()))))

    @staticmethod
    def _answer(jobs: list[_QueuedJob]) -> None:
        for job in jobs:
            if job.answer.cancelled():
                continue
            if job.error:
                job.answer.set_exception(job.error)
            elif job.is_done:
                job.answer.set_result(job.result)
