"""Writing files and folders that appear whole or not at all, and refusing those that would harm an input."""

import gzip
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from nnertk.errors import InputError
from nnertk.io.reading import is_gzipped, is_special, is_stream


@contextmanager
def write_errors(place: object) -> Iterator[None]:
    """Turn the faults of writing a file into messages."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = "Check the path, its permissions and the free space."
        raise InputError(place, f"cannot be written ({error.strerror or error})", remedy) from None


def _scratch_beside(target: Path) -> "tempfile.TemporaryDirectory[str]":
    """A hidden folder on the target's file system, so that a rename can finish the job."""
    nearest = next((parent for parent in target.resolve().parents if parent.exists()), target)
    return tempfile.TemporaryDirectory(prefix=".nnertk-", suffix=".partial", dir=nearest)


def check_writable(target: Path) -> None:
    """Fail before slow work, rather than after it."""
    if not is_stream(target) and not is_special(target):
        with write_errors(target):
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


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path for building a file or folder, which replaces `target` only if the block succeeds."""
    with write_errors(target), _scratch_beside(target) as scratch:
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
    if not is_stream(output) and output.is_file() and any(p.exists() and p.samefile(output) for p in inputs):
        raise InputError(output, "the output is also an input", "Write to another file.")


def refuse_output_inside(output: Path, inputs: Iterable[Path]) -> None:
    if folders := [path for path in inputs if path.is_dir() and output.resolve().is_relative_to(path.resolve())]:
        raise InputError(output, f"the output would lie in the input folder {folders[0]}", "Write it elsewhere.")
