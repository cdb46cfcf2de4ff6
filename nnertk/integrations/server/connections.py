"""A connection that is dropped when its client stalls. uvicorn times only the wait between two requests."""

import asyncio
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nnertk.io.json import encode_json

PATIENCE_SECONDS = 15.0
_LEAST_BYTES = 15_000
"""What a client must send or read in that time, while the server waits for it."""
_MAX_HEAD_BYTES = 1_000_000


class Connection(HttpToolsProtocol):
    _timer: asyncio.TimerHandle | None = None
    _received = 0
    _unsent = 0
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)
        is_in_head = self.scope is not None and "method" not in self.scope
        self._head_bytes = self._head_bytes + len(data) if is_in_head else 0
        if self._head_bytes > _MAX_HEAD_BYTES:
            self.drop(431, f"The headers are past the limit of {_MAX_HEAD_BYTES:,} bytes.")

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._start_timer()

    def drop(self, status: int, detail: str) -> None:
        """Close now, and say why unless an answer is on its way. The request's handler sees its client leave."""
        if not self.transport.is_closing() and not self.transport.get_write_buffer_size():
            body = encode_json({"detail": detail})
            head = [
                f"HTTP/1.1 {status} {HTTPStatus(status).phrase}",
                "connection: close",
                "content-type: application/json",
                f"content-length: {len(body)}",
            ]
            self.transport.write("\r\n".join(head).encode() + b"\r\n\r\n" + body)
        self.transport.abort()

    def _start_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._received = 0
        self._unsent = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(PATIENCE_SECONDS, self._check_progress)

    def _check_progress(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        moved = self._received + abs(self._unsent - unsent)
        has_whole_request = self.cycle and not self.cycle.more_body and not self.cycle.response_complete
        is_working = (has_whole_request or self.pipeline) and not unsent
        if is_working or moved >= _LEAST_BYTES:
            self._start_timer()
        else:
            self.drop(408, "The request came too slowly, or stopped before its end.")
