"""A job's output, written a block at a time. A file appears only when it is whole."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import orjson

from nnertk.errors import InputError, plural
from nnertk.io.json import encode_json, read_json
from nnertk.io.reading import BUFFER_BYTES, is_gzipped, is_special, is_stream
from nnertk.io.scratch import scratch_file
from nnertk.io.staging import staged, write_errors
from nnertk.io.work_folder import locked_work_folder, refuse_changes
from nnertk.io.writing import compressing, open_output

DRAFT = "nnertk.output"
RECORDS_DRAFT = "nnertk.tagged.jsonl"
"""Named for what it is, since a user may convert it by hand."""
_STATE = "nnertk.progress"


class Finish(NamedTuple):
    """The last step of a job whose format cannot be added to."""

    draft: str
    """`DRAFT` or `RECORDS_DRAFT`."""
    write: Callable[[Path], None]
    """Writes the output, whole or not at all, from the file of all the blocks."""


class Resume(Enum):
    NEVER = auto()
    IF_THE_SAME = auto()
    """Go on with the same job. Replace any other."""
    IF_NONE_SKIPPED = auto()
    """As `IF_THE_SAME`, for a job that may not leave out a bad record."""
    OR_FAIL = auto()


class Totals(msgspec.Struct):
    records: int = 0
    skipped: int = 0
    mentions: int = 0
    without_mentions: int = 0


class _State(msgspec.Struct):
    fingerprint: dict[str, Any]
    totals: Totals
    size: int


class Output:
    """An output to a pipe, where nothing can be taken back."""

    def __init__(self, stream: IO[bytes], totals: Totals) -> None:
        self.totals = totals
        self._stream = stream

    @contextmanager
    def block(self) -> Iterator[IO[bytes]]:
        """A stream for one block. When that ends, its bytes and `totals` are kept together."""
        yield self._stream
        self._stream.flush()


class _Resumable(Output):
    def __init__(self, stream: IO[bytes], state: _State, state_file: Path, gzipped: bool) -> None:
        super().__init__(stream, state.totals)
        self._state = state
        self._state_file = state_file
        self._gzipped = gzipped

    @contextmanager
    def block(self) -> Iterator[IO[bytes]]:
        """Each block of a .gz file is a member of its own, so the file can be cut back to any block's end."""
        stream = self._stream
        with compressing(stream) if self._gzipped else nullcontext(stream) as sink:
            yield sink
        stream.flush()
        os.fsync(stream.fileno())
        self._state.size = stream.tell()
        with staged(self._state_file) as draft:
            draft.write_bytes(encode_json(self._state))


def can_resume(target: Path) -> bool:
    return not is_stream(target) and not is_special(target)


@contextmanager
def open_job(
    target: Path,
    fingerprint: Mapping[str, Any],
    resume: Resume,
    report: Callable[[str], None],
    finish: Finish | None = None,
) -> Iterator[Output]:
    """The output, whose `totals` say how much an earlier run did. The work is kept until `finish` has succeeded."""
    if not can_resume(target):
        with _open_pipe(target, finish) as stream:
            yield Output(stream, Totals())
        return
    with locked_work_folder(target, [_STATE], [DRAFT, RECORDS_DRAFT]) as folder, write_errors(target):
        draft = folder / (finish.draft if finish else DRAFT)
        state_file = folder / _STATE
        fresh = _State(orjson.loads(encode_json(fingerprint)), Totals(), 0)
        if state := _state_to_resume(target, draft, fresh, resume):
            report(f"Resuming after {plural(state.totals.records + state.totals.skipped, 'record')}.")
        elif resume is Resume.OR_FAIL:
            report("There is nothing to resume, so the job starts.")
        elif state_file.exists():
            report("Replacing an unfinished job.")
        if not state:
            for name in (_STATE, DRAFT, RECORDS_DRAFT):
                (folder / name).unlink(missing_ok=True)
            state = fresh
        try:
            with draft.open("r+b" if state.size else "wb", BUFFER_BYTES) as stream:
                stream.truncate(stream.seek(state.size))
                yield _Resumable(stream, state, state_file, is_gzipped(target) and not finish)
            if finish:
                finish.write(draft)
            else:
                draft.replace(target.resolve())
        except BaseException:
            if state_file.exists() and _read_state(folder).totals.records:
                kept = f"The work so far is kept in {draft}, and the same command goes on with it."
                report(f"{kept} Add --resume to have it stop if it cannot.")
            else:
                state_file.unlink(missing_ok=True)
            raise
        state_file.unlink()


@contextmanager
def _open_pipe(target: Path, finish: Finish | None) -> Iterator[IO[bytes]]:
    if not finish:
        with open_output(target) as stream:
            yield stream
        return
    with scratch_file() as draft:
        with draft.open("wb") as stream:
            yield stream
        finish.write(draft)


def _state_to_resume(target: Path, draft: Path, fresh: _State, resume: Resume) -> _State | None:
    if resume is Resume.NEVER or not (draft.parent / _STATE).exists() or not draft.exists():
        return None
    if resume is Resume.OR_FAIL:
        return _resumed(target, draft, fresh)
    with suppress(InputError):
        state = _resumed(target, draft, fresh)
        if resume is Resume.IF_THE_SAME or not state.totals.skipped:
            return state
    return None


def _read_state(folder: Path) -> _State:
    try:
        return read_json(folder / _STATE, _State)
    except ValueError:
        raise _damaged(folder) from None


def _resumed(target: Path, draft: Path, fresh: _State) -> _State:
    state = _read_state(draft.parent)
    refuse_changes(target, state.fingerprint, fresh.fingerprint)
    if draft.stat().st_size < state.size:
        raise _damaged(draft.parent)
    if not state.totals.records:  # The draft holds at most a header, which the job writes with its first record.
        state.size = 0
    return state


def _damaged(folder: Path) -> InputError:
    return InputError(folder, "the unfinished work here is damaged", "Leave out --resume to start again.")
