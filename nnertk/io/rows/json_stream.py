"""Cutting a stream of JSON into its values, with ijson.

ijson checks the syntax and follows the nesting. It does not build the values: it gives no positions, changes a lone
surrogate, and cannot go on after one bad text or number. So it reads a masked copy, and each value's bytes go on to
the decoder that JSON Lines use. Only `basic_parse` is used, since the paths that ijson's other parsers keep take
memory quadratic in the depth.
"""

import codecs
import re
from collections.abc import Iterator
from typing import IO

from nnertk.errors import InputError
from nnertk.io import reading, source
from nnertk.io.json import MEND_IT, decode_json

_CHUNK = 2**16
_MASK = bytes.maketrans(b"\\" + bytes(range(128, 256)), b"_" * 129)
_DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_LONG_DIGITS = re.compile(rb"[0-9][0-9]{9,}")
_UP_TO_PUNCTUATION = re.compile(rb'(?:[^"{}\[\],]++|"[^"]*+")*+[{}\[\],]')
_UP_TO_CLOSING_BRACE = re.compile(rb'(?:[^"}]++|"[^"]*+")*+}')


def split_values(stream: IO[bytes], name: str) -> Iterator[tuple[int, bytes]]:
    """The first line and the bytes of each item of the stream's arrays, and of each object outside an array."""
    import ijson

    parser = _Parser()
    pieces = _Pieces(stream)
    value = bytearray()
    line = 1
    in_array = False
    try:
        while not pieces.has_ended:
            # An object outside an array may be a whole corpus, as in BioC.
            limit = reading.MAX_LINE_BYTES if in_array else source.MAX_FILE_BYTES
            could_end_value = _UP_TO_CLOSING_BRACE if value.startswith(b"{") else _UP_TO_PUNCTUATION
            piece, masked = pieces.take(could_end_value, limit - len(value))
            if not value:
                visible = piece.lstrip()
                line += piece.count(b"\n", 0, len(piece) - len(visible))
                piece = visible
                if piece in (b"", b",", b"]") or (piece == b"[" and not in_array):
                    in_array = parser.feed(masked) > 0
                    continue
                if not in_array and piece != b"{":
                    raise InputError(f"{name}:{line}", "broken JSON: an array or an object must start here", MEND_IT)

            value += piece
            if len(value) > limit:
                raise reading.too_long_error(f"{name}:{line}", "item", "Split it into several.", limit)
            depth = parser.feed(masked)
            if depth > int(in_array) or pieces.has_ended:
                continue
            if value[0] not in b"{[":  # A text or a number comes with the punctuation after it.
                value.pop()
                in_array = depth > 0
            yield line, bytes(value)
            line += value.count(b"\n")
            value.clear()
        parser.close()
    except ijson.JSONError as error:
        raise _syntax_error(error, bytes(value), name, line) from None


def _syntax_error(error: Exception, value: bytes, name: str, line: int) -> InputError:
    """ijson knows no lines, so a fault inside the value that starts on `line` is placed by decoding that."""
    if value.strip() not in (b"", b"{", b"["):
        try:
            decode_json(value.decode(errors="replace"), name, line, MEND_IT)
        except InputError as placed:
            return placed
    message = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
    cause = re.sub(r"^\w+ error: ", "", message.partition("\n")[0]).rstrip(".")
    if cause == "premature EOF":
        cause = "the file is cut short"
    return InputError(f"{name}:{line}", f"broken JSON: {cause}", MEND_IT)


class _Parser:
    """ijson's parser, of which only the depth is needed."""

    def __init__(self) -> None:
        import ijson

        self._events = ijson.sendable_list()
        self._coroutine = ijson.basic_parse_coro(self._events, multiple_values=True)
        self._depth = 0

    def feed(self, masked: bytes) -> int:
        """The number of arrays and objects that are open after these bytes."""
        if masked:  # To ijson, no bytes mean the end.
            self._coroutine.send(_LONG_DIGITS.sub(b"1111", masked))
        for event, _ in self._events:
            if event in _DEPTH_CHANGES:
                self._depth += _DEPTH_CHANGES[event]
        self._events.clear()
        return self._depth

    def close(self) -> None:
        self._coroutine.close()


class _Pieces:
    """The stream a piece at a time, each with a copy in which escapes and bytes beyond ASCII are `_`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._data = stream.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        self._masked = _masked(self._data)
        self._start = 0
        self.has_ended = False

    def take(self, pattern: re.Pattern[bytes], limit: int) -> tuple[bytes, bytes]:
        """The next bytes that match. If none do, it is the rest of the stream, or a little more than `limit`."""
        match = pattern.match(self._masked, self._start)
        while not match and self._read_more(limit):
            match = pattern.match(self._masked)
        self.has_ended = not match
        start = self._start
        self._start = match.end() if match else len(self._data)
        return self._data[start : self._start], self._masked[start : self._start]

    def _read_more(self, limit: int) -> bool:
        """Whether there was more. What is held doubles, so a long text takes linear time."""
        held = self._data[self._start :]
        more = b""
        if len(held) <= limit:
            more = self._stream.read(max(_CHUNK, min(len(held), limit + 1 - len(held))))
        self._data = held + more
        self._masked = _masked(self._data)
        self._start = 0
        return bool(more)


def _masked(data: bytes) -> bytes:
    return data.replace(b"\\\\", b"__").replace(b'\\"', b"__").translate(_MASK)
