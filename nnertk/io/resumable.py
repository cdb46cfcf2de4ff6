"""A job's output, written a block at a time. A file appears only when it is whole."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import msgspec
import orjson

from nnertk.errors import InputError, plural
from nnertk.io.json import encode_json, read_json
from nnertk.io.reading import is_gzipped, is_special, is_stream
from nnertk.io.staging import staged, write_errors
from nnertk.io.work_folder import locked_work_folder, refuse_changes
from nnertk.io.writing import compressing, open_output

_DRAFT, _STATE, _FINISHED = "nnertk.output", "nnertk.progress", "nnertk.finished"


class Totals(msgspec.Struct):
    records: int = 0
    skipped: int = 0
    mentions: int = 0


class _State(msgspec.Struct, rename={"fingerprint": "depends_on", "totals": "tally"}):
    fingerprint: dict[str, Any]
    totals: Totals
    size: int


class Output:
    """An output to a pipe, where nothing can be taken back."""

    def __init__(self, stream: IO[bytes], totals: Totals) -> None:
        self.totals, self._stream = totals, stream

    @contextmanager
    def block(self) -> Iterator[IO[bytes]]:
        """A stream for one block. When that ends, its bytes and `totals` are kept together."""
        yield self._stream
        self._stream.flush()


class _Resumable(Output):
    def __init__(self, stream: IO[bytes], state: _State, state_file: Path, gzipped: bool) -> None:
        super().__init__(stream, state.totals)
        self._state, self._state_file, self._gzipped = state, state_file, gzipped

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
    resume: bool,
    report: Callable[[str], None],
    finish: Callable[[IO[bytes], IO[bytes]], None] | None = None,
) -> Iterator[Output]:
    """The output, whose `totals` say how much an earlier run did.

    `finish` reads all the blocks and writes the file, for a format that cannot be added to. A pipe cannot have one.
    """
    if not can_resume(target) or target.is_dir():
        with open_output(target) as stream:
            yield Output(stream, Totals())
        return
    with locked_work_folder(target, [_STATE], [_DRAFT, _FINISHED]) as folder, write_errors(target):
        draft, state_file = folder / _DRAFT, folder / _STATE
        state = _State(orjson.loads(encode_json(fingerprint)), Totals(), 0)
        if resume and state_file.exists() and draft.exists():
            state = _resumed(target, folder, state)
            report(f"Resuming after {plural(state.totals.records + state.totals.skipped, 'record')}.")
        elif resume or state_file.exists():
            report("There is nothing to resume, so the job starts." if resume else "Replacing an unfinished job.")
            state_file.unlink(missing_ok=True)
        try:
            with draft.open("r+b" if state.size else "wb") as stream:
                stream.truncate(stream.seek(state.size))
                yield _Resumable(stream, state, state_file, is_gzipped(target))
            if finish:
                with draft.open("rb") as blocks, (folder / _FINISHED).open("wb") as stream:
                    finish(blocks, stream)
                    stream.flush()
                    os.fsync(stream.fileno())
        except BaseException:
            if state_file.exists() and _read_state(folder).totals.records:
                report(f"The work so far is kept in {folder}. Add --resume to go on.")
            else:
                state_file.unlink(missing_ok=True)
            raise
        (folder / _FINISHED if finish else draft).replace(target.resolve())
        state_file.unlink()


def _read_state(folder: Path) -> _State:
    try:
        return read_json(folder / _STATE, _State)
    except ValueError:
        raise _damaged(folder) from None


def _resumed(target: Path, folder: Path, fresh: _State) -> _State:
    state = _read_state(folder)
    refuse_changes(target, state.fingerprint, fresh.fingerprint)
    if (folder / _DRAFT).stat().st_size < state.size:
        raise _damaged(folder)
    if not state.totals.records:  # The draft holds at most a header, which the job writes with its first record.
        state.size = 0
    return state


def _damaged(folder: Path) -> InputError:
    return InputError(folder, "the unfinished work here is damaged", "Leave out --resume to start again.")
