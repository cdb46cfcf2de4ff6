"""The items of a JSON array of any size, as a stream."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO

from nnertk.data.validation import too_deep_error
from nnertk.errors import InputError
from nnertk.io import reading

_CHUNK = 2**16
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
"""It only finds where a value ends, which orjson cannot."""


def json_values(stream: IO[bytes], name: str) -> Iterator[tuple[int, bytes]]:
    """The first line and the JSON of each item of an array, or of each of several objects, however indented."""
    window = _Window(stream, name)
    while window.next_character():
        if not window.skip("["):
            yield window.value()
        elif not window.skip("]"):
            yield window.value()
            while window.skip(","):
                yield window.value()
            if not window.skip("]"):
                raise window.broken("Expecting ',' or ']'", window.position)


class _Window:
    """The part of the file that is in memory, and a position in it."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._file, self._name = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape"), name
        self._text, self.position, self._line = "", 0, 1

    def next_character(self) -> str:
        """The next one that is not whitespace, or "" at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self.position)
            self._advance(space.end() if space else self.position)
            if self.position < len(self._text) or not self._read_more():
                return self._text[self.position : self.position + 1]

    def skip(self, character: str) -> bool:
        """Whether this character is next, in which case it is passed."""
        if found := self.next_character() == character:
            self.position += 1
        return found

    def value(self) -> tuple[int, bytes]:
        self.next_character()
        while True:
            try:
                _, end = _DECODER.raw_decode(self._text, self.position)
            except RecursionError:
                raise too_deep_error(f"{self._name}:{self._line}") from None
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not (is_cut and self._read_more()):
                    raise self.broken(error.msg, error.pos) from None
            else:
                if end < len(self._text) or not self._read_more():  # A number might go on.
                    line, data = self._line, self._text[self.position : end].encode(errors="surrogateescape")
                    self._advance(end)
                    return line, data

    def broken(self, cause: str, position: int) -> InputError:
        line = self._line + self._text.count("\n", self.position, position)
        cause = f"broken JSON, past which nothing can be read: {cause.removesuffix(' at')}"
        return InputError(f"{self._name}:{line}", cause, "Mend it, or export it again.")

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self.position, position)
        self.position = position

    def _read_more(self) -> bool:
        """Whether there was more. What is held doubles, so a long item takes linear time."""
        if (held := len(self._text) - self.position) > reading.MAX_LINE_BYTES:
            cause = f"the item is longer than the limit of {reading.MAX_LINE_BYTES // 2**20} MB"
            raise InputError(f"{self._name}:{self._line}", cause, "Split it into several.")
        if more := self._file.read(min(max(held, _CHUNK), reading.MAX_LINE_BYTES + 1 - held)):
            self._text, self.position = self._text[self.position :] + more, 0
        return bool(more)
