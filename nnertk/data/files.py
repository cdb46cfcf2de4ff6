"""Reading and writing files: `-`, `.gz`, UTF-8, and outputs that appear whole or not at all."""

import codecs
import gzip
import hashlib
import os
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, cast

from nnertk.errors import InputError

MAX_LINE_BYTES = 64 * 2**20


def is_stream(path: Path) -> bool:
    return str(path) == "-"


def user_path(name: str) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves `~name` alone if there is no such user."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def input_name(path: Path) -> str:
    return "standard input" if is_stream(path) else str(path)


def readable(name: object) -> str:
    """A file's name as text that can be written, whatever its bytes and the locale."""
    return str(name).encode(errors="surrogateescape").decode(errors="replace")


def is_gzipped(name: object) -> bool:
    return str(name).lower().endswith(".gz")


@contextmanager
def reading(place: object) -> Iterator[None]:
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
    with reading(input_name(path)):
        if is_stream(path):
            yield sys.stdin.buffer
        else:
            with gzip.open(path) if is_gzipped(path) else path.open("rb") as stream:
                yield cast(IO[bytes], stream)


def check_readable(path: Path) -> None:
    """Fail before slow work, rather than after it. A pipe is left alone, since it can be opened only once."""
    if not is_special(path):
        with open_input(path):
            pass


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name == "__MACOSX"


def files_below(folder: Path) -> list[Path]:
    """In name order. Links are followed, and no folder is read twice. Leaves out what is hidden, and our drafts."""
    seen: set[Path] = set()

    def walk(here: Path) -> Iterator[Path]:
        seen.add(here.resolve())
        with reading(here):
            entries = sorted((entry.is_symlink(), entry.name, entry.is_dir()) for entry in os.scandir(here))
        for path, is_folder in ((here / name, is_folder) for _, name, is_folder in entries if not is_hidden(name)):
            if not is_folder:
                yield path
            elif path.resolve() not in seen and not (path.suffix == ".partial" and any(path.glob("nnertk.*"))):
                yield from walk(path)

    return sorted(walk(folder), key=lambda path: path.parts)


def checksum(path: Path) -> str | None:
    """The SHA-256 of a regular file, as `sha256sum` prints it."""
    if is_stream(path) or not path.is_file():
        return None
    with reading(path), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def decode(data: bytes, name: str, first_line: int = 1) -> str:
    """UTF-8 text without its byte order mark, with line ends as they are."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{name}:{line}", "the text is not UTF-8", "Save the file as UTF-8.") from None


def byte_lines(stream: IO[bytes], head: bytes = b"") -> Iterator[tuple[int, bytes | None]]:
    """Each line without its line end, which is LF, CRLF or CR, numbered from 1. One past the limit is None.

    `head` is whole lines that were read from the stream already.
    """
    number = 0
    for data in chain(BytesIO(head), iter(partial(stream.readline, MAX_LINE_BYTES + 1), b"")):
        for line in [None] if len(data) > MAX_LINE_BYTES else data.rstrip(b"\r\n").split(b"\r"):
            number += 1
            yield number, line
        while len(data) > MAX_LINE_BYTES and not data.endswith(b"\n"):
            data = stream.readline(MAX_LINE_BYTES + 1)


def line_text(line: bytes | None, name: str, number: int) -> str:
    if line is None:
        cause = f"the line is longer than the limit of {MAX_LINE_BYTES // 2**20} MB"
        raise InputError(f"{name}:{number}", cause, "Split it into several lines or records.")
    return decode(line, name, number)


def numbered_lines(stream: IO[bytes], name: str) -> Iterator[tuple[int, str]]:
    return ((number, line_text(line, name, number)) for number, line in byte_lines(stream))


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_input(path) as stream:
        yield from numbered_lines(stream, input_name(path))


@contextmanager
def writing(place: object) -> Iterator[None]:
    """Turn the faults of writing a file into messages."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = "Check the path, its permissions and the free space."
        raise InputError(place, f"cannot be written ({error.strerror or error})", remedy) from None


def _scratch_beside(target: Path) -> "tempfile.TemporaryDirectory[str]":
    """On the target's file system, so that a rename can finish the job."""
    nearest = next((parent for parent in target.resolve().parents if parent.exists()), target)
    return tempfile.TemporaryDirectory(prefix=".nnertk-", suffix=".partial", dir=nearest)


def check_writable(target: Path) -> None:
    """Fail before slow work, rather than after it."""
    if not is_stream(target) and not is_special(target):
        with writing(target):
            _scratch_beside(target).cleanup()


def check_replaceable(folder: Path, markers: tuple[str, ...], kind: str) -> bool:
    """Whether the folder holds an earlier output, known by its `markers`. Anything else there is refused."""
    occupied = folder.exists() and not (folder.is_dir() and not any(folder.iterdir()))
    if is_stream(folder) or (occupied and not all((folder / name).is_file() for name in markers)):
        raise InputError(folder, f"this exists, and is not {kind}", "Choose another path for -o.")
    if folder.is_dir() and Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(folder, "the output would replace the current folder", "Choose another path for -o.")
    check_writable(folder)
    return occupied


def is_special(path: Path) -> bool:
    """A pipe or a device."""
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path for building a file or folder, which replaces `target` only if the block succeeds."""
    with writing(target), _scratch_beside(target) as scratch:
        draft, final = Path(scratch, "draft"), target.resolve()
        yield draft
        final.parent.mkdir(parents=True, exist_ok=True)
        for file in filter(Path.is_file, (draft, *draft.rglob("*"))):
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())  # Some file systems report a full disk no sooner.
        earlier = Path(scratch, "replaced")
        try:
            if draft.is_dir() and final.is_dir():
                final.rename(earlier)
            draft.replace(final)
        finally:
            if earlier.exists() and not final.exists():
                earlier.rename(final)


@contextmanager
def open_output(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose file appears when the block succeeds. Pipes and devices are written as it goes."""
    if is_stream(path):
        with writing("standard output"):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    if path.is_dir():
        raise InputError(path, "this is a folder", "Name a file to write.")
    with writing(path), ExitStack() as stack:
        draft = path if is_special(path) else stack.enter_context(staged(path))
        stream = stack.enter_context(draft.open("wb"))
        yield stack.enter_context(compressing(stream)) if is_gzipped(path) else stream


def compressing(stream: IO[bytes]) -> IO[bytes]:
    """With no name and no time in the header, so that the same records give the same bytes."""
    return cast(IO[bytes], gzip.GzipFile("", "wb", 6, stream, mtime=0))


def refuse_to_overwrite_input(output: Path, inputs: Iterable[Path]) -> None:
    if not is_stream(output) and output.is_file() and any(p.exists() and p.samefile(output) for p in inputs):
        raise InputError(output, "the output is also an input", "Write to another file.")


def refuse_output_inside(output: Path, inputs: Iterable[Path]) -> None:
    for folder in (path for path in inputs if path.is_dir() and output.resolve().is_relative_to(path.resolve())):
        raise InputError(output, f"the output would lie in the input folder {folder}", "Write it elsewhere.")
