"""What the routes share: the model, its queue, and the limit on the bodies that are held."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from nnertk.data import Record
from nnertk.inference.recognizer import Recognizer
from nnertk.integrations.server import slices
from nnertk.integrations.server.scheduler import QueueFullError, Scheduler, Steps, TaggingError

Result = TypeVar("Result")

BUSY = "Too many requests are waiting. Try again shortly."
MAX_BULK_BYTES = 128_000_000
"""For a client that cannot be told to send less."""
_RETRY = {"Retry-After": "1"}


@dataclass
class Service:
    recognizer: Recognizer
    info: dict[str, Any]
    max_bytes: int
    max_queue: int
    max_batch: int
    token: str | None

    def __post_init__(self) -> None:
        self.scheduler = Scheduler(self.recognizer.engine.decode, self.max_queue, self.max_batch)
        self._free_bytes = self.max_queue * self.max_bytes + MAX_BULK_BYTES

    @asynccontextmanager
    async def body(self, request: Request, is_bulk: bool = False) -> AsyncIterator[bytearray]:
        """The request's body. It counts against a limit on all bodies until the block ends."""
        most = max(self.max_bytes, MAX_BULK_BYTES) if is_bulk else self.max_bytes
        declared = request.headers.get("content-length", "")
        _check_size(int(declared) if declared.isdecimal() else 0, most)
        body = bytearray()
        try:
            async for chunk in request.stream():
                _check_size(len(body) + len(chunk), most)
                if len(chunk) > self._free_bytes:
                    raise HTTPException(503, BUSY, _RETRY)
                self._free_bytes -= len(chunk)
                body += chunk
            yield body
        except ClientDisconnect:
            raise HTTPException(400, "The client has left.") from None
        finally:
            self._free_bytes += len(body)

    async def run(self, request: Request, steps: Steps[Result], size: int) -> Result:
        """The result of the steps, for a request whose body has been read. They stop if its client leaves."""
        try:
            answer = self.scheduler.submit(steps, size)
        except QueueFullError:
            raise HTTPException(503, BUSY, _RETRY) from None
        departure = asyncio.ensure_future(request.receive())  # After the body, the only message is a disconnection.
        either: list[asyncio.Future[Any]] = [answer, departure]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not answer.done():
                raise ClientDisconnect
            return answer.result()
        except TaggingError:
            raise HTTPException(500, "Tagging failed. This is a fault in nnertk.") from None
        finally:
            answer.cancel()
            departure.cancel()

    def tag(self, records: Iterable[Record], write: Callable[[Record], Result]) -> Steps[list[Result]]:
        recognizer = self.recognizer
        return slices.tag(recognizer.engine.preprocessor, records, lambda record: write(recognizer.finish(record)))


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise HTTPException(413, f"The body is past the limit of {most:,} bytes. Send less, or raise --max-bytes.")
