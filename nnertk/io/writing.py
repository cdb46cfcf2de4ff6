"""Opening an output, and refusing one that would harm an input."""

import gzip
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from nnertk.errors import InputError
from nnertk.io.reading import is_gzipped, is_special, is_stream
from nnertk.io.staging import staged, write_errors


@contextmanager
def open_output(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose file appears when the block succeeds. Pipes and devices are written as it goes."""
    if is_stream(path):
        with write_errors("standard output"):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    if path.is_dir():
        raise InputError(path, "this is a folder", "Name a file to write.")
    with write_errors(path), ExitStack() as stack:
        draft = path if is_special(path) else stack.enter_context(staged(path))
        stream = stack.enter_context(draft.open("wb"))
        yield stack.enter_context(compressing(stream)) if is_gzipped(path) else stream


def compressing(stream: IO[bytes]) -> IO[bytes]:
    """A gzip stream with no name or time in its header, so that the same records give the same bytes."""
    return cast(IO[bytes], gzip.GzipFile("", "wb", 6, stream, mtime=0))


def refuse_to_overwrite_input(output: Path, inputs: Iterable[Path]) -> None:
    """Either may be `-`, which a shell may have joined to a file."""
    written = _identity(output, sys.stdout)
    if written and any(_identity(path, sys.stdin) == written for path in inputs):
        place = "standard output" if is_stream(output) else output
        raise InputError(place, "the output is also an input", "Write to another file.")


def _identity(path: Path, standard: IO[str]) -> tuple[int, int] | None:
    """The device and inode of a regular file, or else None."""
    try:
        status = os.fstat(standard.fileno()) if is_stream(path) else path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def refuse_output_inside(output: Path, inputs: Iterable[Path]) -> None:
    if folders := [path for path in inputs if path.is_dir() and output.resolve().is_relative_to(path.resolve())]:
        raise InputError(output, f"the output would lie in the input folder {folders[0]}", "Write it elsewhere.")
