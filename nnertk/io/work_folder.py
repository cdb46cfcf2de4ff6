"""The folder beside an output in which a long run keeps its work, so that it can be resumed."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nnertk.errors import InputError, first_few
from nnertk.io.staging import write_errors

_LOCK = "nnertk.lock"
_DRAFTS = ".nnertk-*.partial"


def work_folder(target: Path) -> Path:
    target = target.resolve()
    return target.with_name(f"{target.name}.partial")


@contextmanager
def locked_work_folder(target: Path, kept: Sequence[str], others: Sequence[str] = ()) -> Iterator[Path]:
    """The work folder, for this process alone. It is removed at the end, unless it holds one of the `kept` files."""
    folder = work_folder(target)
    if folder.exists() and not _holds_only(folder, {*kept, *others, _LOCK}):
        raise InputError(folder, "nnertk needs this name for its unfinished work", "Move it, or choose another -o.")
    lock = FileLock(folder / _LOCK, timeout=0)
    with write_errors(target):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(target, "another process is writing this", "Give each its own -o.") from None
    try:
        for litter in folder.glob(_DRAFTS):  # The drafts of a process that was killed.
            shutil.rmtree(litter)
        yield folder
    finally:
        lock.release()
        if not any((folder / name).exists() for name in kept):
            shutil.rmtree(folder, ignore_errors=True)


def _holds_only(folder: Path, names: set[str]) -> bool:
    """Whether it is a folder with nothing but these files and drafts."""
    return folder.is_dir() and all(path.name in names or path.match(_DRAFTS) for path in folder.iterdir())


def refuse_changes(target: Path, then: Mapping[str, Any], now: Mapping[str, Any], flag: str = "--resume") -> None:
    """Refuse to resume if what the run depends on has changed."""
    if changed := [key for key in {**then, **now} if then.get(key) != now.get(key)]:
        cause = f"cannot resume, since these are not as they were: {first_few(changed, 6)}"
        raise InputError(target, cause, f"Put them back, or leave out {flag} to start again.")
