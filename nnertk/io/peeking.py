"""Looking at the start of any stream, a pipe included, and still reading all of it."""

import codecs
import io
from typing import IO, Any, cast

_CHUNK = 2**16
_MOST_BYTES = 2**20
_VISIBLE_BYTES = 16


def peek(stream: IO[bytes]) -> tuple[bytes, IO[bytes]]:
    """The first bytes after any byte order mark and whitespace, and a stream that starts from the beginning."""
    taken = bytearray()
    visible = b""
    while len(visible) < _VISIBLE_BYTES and len(taken) < _MOST_BYTES:
        line = stream.readline(_CHUNK)
        if not line:
            break
        visible += line if taken else line.removeprefix(codecs.BOM_UTF8)
        visible = visible.lstrip()
        taken += line
    rewound = _Rewound(bytes(taken), cast(io.BufferedIOBase, stream))
    return visible, io.BufferedReader(rewound, _CHUNK)


class _Rewound(io.RawIOBase):
    def __init__(self, taken: bytes, rest: io.BufferedIOBase) -> None:
        self._taken = io.BytesIO(taken)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._taken.readinto(buffer) or self._rest.readinto1(buffer)
