"""Reading files and folders: `-`, `.gz`, UTF-8, and the limit on a line."""

import codecs
import gzip
import hashlib
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, cast

from nnertk.errors import InputError
from nnertk.io.signatures import refuse_binary

MAX_LINE_BYTES = 64 * 2**20
BUFFER_BYTES = 2**17
"""For a file of many lines. Python's default asks the system for a few at a time."""


def is_stream(path: Path) -> bool:
    """Whether it is `-`, which stands for standard input or output."""
    return str(path) == "-"


def input_name(path: Path) -> str:
    return "standard input" if is_stream(path) else str(path)


def is_gzipped(name: object) -> bool:
    return str(name).lower().endswith(".gz")


@contextmanager
def read_errors(place: object) -> Iterator[None]:
    """Turn the faults of reading a file into messages."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(place, "no such file", "Check the path.") from None
    except IsADirectoryError:
        raise InputError(place, "this is a folder", "Name a file inside it.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        remedy = "Copy it again, or correct its name if it is not compressed."
        raise InputError(place, f"cannot be decompressed ({error})", remedy) from None
    except OSError as error:
        remedy = "Check the path and its permissions."
        raise InputError(place, f"cannot be read ({error.strerror or error})", remedy) from None


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    with read_errors(input_name(path)):
        if is_stream(path):
            yield sys.stdin.buffer
        else:
            with gzip.open(path) if is_gzipped(path) else path.open("rb", BUFFER_BYTES) as stream:
                yield cast(IO[bytes], stream)


def check_readable(path: Path) -> None:
    """Fail before slow work, rather than after it. A pipe is left alone, since it can be opened only once."""
    if not is_special(path):
        with open_input(path):
            pass


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name == "__MACOSX"


def files_below(folder: Path) -> list[Path]:
    """A folder's files in name order, but for hidden ones and our drafts. Each linked folder is read once."""
    seen: set[Path] = set()

    def walk(here: Path) -> Iterator[Path]:
        seen.add(here.resolve())
        with read_errors(here):
            visible = [entry for entry in os.scandir(here) if not is_hidden(entry.name)]
            entries = sorted((entry.is_symlink(), here / entry.name, entry.is_dir()) for entry in visible)
        for _, path, is_folder in entries:
            if not is_folder:
                yield path
            elif path.resolve() not in seen and not _is_work_folder(path):
                yield from walk(path)

    return sorted(walk(folder), key=lambda path: path.parts)


def _is_work_folder(folder: Path) -> bool:
    return folder.suffix == ".partial" and any(folder.glob("nnertk.*"))


def checksum(path: Path) -> str | None:
    """The SHA-256 of a regular file, as `sha256sum` prints it."""
    if is_stream(path) or not path.is_file():
        return None
    with read_errors(path), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def decode_utf8(data: bytes, name: str, first_line: int = 1) -> str:
    """UTF-8 text without its byte order mark, with line ends as they are."""
    if first_line == 1:
        refuse_binary(data, name)
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{name}:{line}", "the text is not UTF-8", "Save the file as UTF-8.") from None


def read_up_to(stream: IO[bytes], size: int) -> bytes:
    """All the bytes, or a few more than `size`. It reads in steps, since one large read would reserve the memory."""
    step = 2**16
    chunks = iter(partial(stream.read, step), b"")
    return b"".join(islice(chunks, size // step + 1))


def is_longer_than(stream: IO[bytes], size: int) -> bool:
    """Whether a stream that can seek has more bytes than this. None is kept, and it is left at its start."""
    stream.seek(size)
    is_longer = bool(stream.read(1))
    stream.seek(0)
    return is_longer


def byte_lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes | None]]:
    """Each line without its line end, which is LF, CRLF or CR, numbered from 1. One past the limit is None."""
    return enumerate(_lines(iter(partial(stream.readline, MAX_LINE_BYTES // 8), b"")), 1)


def _lines(pieces: Iterable[bytes]) -> Iterator[bytes | None]:
    """A piece ends at an LF, or anywhere if it is long. CRs just before an LF are part of that line end."""
    unfinished = b""
    is_skipping = False  # The rest of a line that is too long.
    for piece in pieces:
        if piece.endswith(b"\n") and not unfinished and not is_skipping and b"\r" not in piece:
            yield piece[:-1]
            continue
        data = unfinished + piece
        body = data.rstrip(b"\r\n")
        lines = body.split(b"\r")
        unfinished = b""
        if not piece.endswith(b"\n"):
            unfinished = lines.pop() + data[len(body) :]
        if is_skipping and lines:
            is_skipping = False
            del lines[0]
        for line in lines:
            yield line if len(line) <= MAX_LINE_BYTES else None
        if not is_skipping and len(unfinished) > MAX_LINE_BYTES + 2:
            is_skipping = True
            yield None
        if is_skipping:  # Nothing of the line is kept, but its end.
            unfinished = data[len(body) :][-2:]
    if unfinished and not is_skipping:
        line = unfinished.rstrip(b"\r")
        yield line if len(line) <= MAX_LINE_BYTES else None


def line_text(line: bytes | None, name: str, number: int) -> str:
    """The text of one of `byte_lines`."""
    if line is None:
        raise too_long_error(f"{name}:{number}", "line", "Split it into several lines or records.")
    return decode_utf8(line, name, number)


def too_long_error(place: str, what: str, remedy: str, limit: int | None = None) -> InputError:
    """For a line, row, item or text. The limit is a line's, unless another is given."""
    megabytes = (limit or MAX_LINE_BYTES) // 2**20
    return InputError(place, f"the {what} is longer than the limit of {megabytes:,} MB", remedy)


def numbered_lines(stream: IO[bytes], name: str) -> Iterator[tuple[int, str]]:
    return ((number, line_text(line, name, number)) for number, line in byte_lines(stream))


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_input(path) as stream:
        yield from numbered_lines(stream, input_name(path))


def is_special(path: Path) -> bool:
    """Whether it is a pipe or a device."""
    return path.exists() and not path.is_file() and not path.is_dir()


def is_pipe(path: Path) -> bool:
    """Whether it is `-`, a named pipe or a device, none of which can be read twice."""
    return is_stream(path) or is_special(path)
