"""Outputs that appear whole or not at all, and that remove nothing but what nnertk wrote."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from zlib import crc32

from filelock import FileLock

from nnertk.errors import InputError
from nnertk.io.reading import checksum, is_special, is_stream, open_input

_LOCK = "lock"
_DRAFT = "draft"
_READY = "ready"
_REPLACED = "replaced"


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


def check_writable(target: Path) -> None:
    """Fail before slow work, rather than after it. Clears what a killed run left."""
    if not is_stream(target) and not is_special(target):
        with write_errors(target), scratch_folder(target.resolve()):
            pass


def has_signature(path: Path, signature: bytes) -> bool:
    """Whether this is a file with these bytes near its start."""
    if not path.is_file():
        return False
    with open_input(path) as stream:
        return signature in stream.read(200)


def not_ours_error(path: Path) -> InputError:
    cause = "this would be replaced, and nnertk did not write it, or it has been changed since"
    return InputError(path, cause, "Move or remove it, or choose another path for -o.")


@contextmanager
def staged(target: Path, earlier_files: Collection[str] = ()) -> Iterator[Path]:
    """A path for building a file or folder, which takes the place of `target` only if the block succeeds.

    A folder that exists loses the `earlier_files`, an earlier output's, and keeps every other file where it is.
    """
    final = target.resolve()
    with write_errors(target), scratch_folder(final) as scratch:
        draft = scratch / _DRAFT
        yield draft
        for file in filter(Path.is_file, (draft, *draft.rglob("*"))):
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())  # Some file systems report a full disk no sooner.
        if draft.is_dir() and final.is_dir():
            _swap_files(scratch, target, earlier_files)
        else:
            final.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(final)


def _swap_files(scratch: Path, folder: Path, earlier_files: Collection[str]) -> None:
    """Move all the old files out, and then all the new ones in, so that the two never lie side by side."""
    new = _file_names(scratch / _DRAFT)
    for name in sorted(new.difference(earlier_files)):
        if os.path.lexists(folder / name) and checksum(folder / name) != checksum(scratch / _DRAFT / name):
            raise not_ours_error(folder / name)
    _move_files(folder, scratch / _REPLACED, [name for name in new.union(earlier_files) if (folder / name).is_file()])
    (scratch / _DRAFT).rename(scratch / _READY)
    _move_files(scratch / _READY, folder, new)
    for parent in {(folder / name).parent for name in earlier_files} - {folder}:
        with suppress(OSError):  # It holds a new file, or one of the user's.
            parent.rmdir()


def _file_names(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _move_files(source: Path, target: Path, names: Iterable[str]) -> None:
    for name in sorted(names):
        if not os.path.lexists(target / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).rename(target / name)


@contextmanager
def scratch_folder(target: Path) -> Iterator[Path]:
    """A hidden folder on the target's file system. Its lock tells a living run's from one that was killed."""
    home = next(path for path in (target, *target.parents) if path.is_dir() or (path != target and path.exists()))
    # Files of one name in two folders that do not exist yet share a home, and must not clear each other's drafts.
    name = target.name if target == home else target.relative_to(home).as_posix()
    prefix = f".nnertk-{crc32(os.fsencode(name)):08x}-"
    for lock_file in home.glob(f"{prefix}*.partial/{_LOCK}"):
        with suppress(OSError, NotImplementedError), FileLock(lock_file, timeout=0):
            _settle(lock_file.parent, target)
    scratch = Path(tempfile.mkdtemp(".partial", prefix, home))
    with ExitStack() as stack:
        stack.callback(_settle, scratch, target)
        with suppress(NotImplementedError):  # The file system has no locks, so its leftovers stay.
            stack.enter_context(FileLock(scratch / _LOCK))
        yield scratch


def _settle(scratch: Path, target: Path) -> None:
    """Finish a swap that had moved every old file out, or else undo it. Then remove the scratch folder."""
    source = scratch / _READY if (scratch / _READY).exists() else scratch / _REPLACED
    _move_files(source, target, _file_names(source))
    shutil.rmtree(scratch, ignore_errors=True)
