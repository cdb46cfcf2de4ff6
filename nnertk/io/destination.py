"""An output that knows what it must not harm: the inputs, a model, or a file that holds something else."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from nnertk.errors import InputError
from nnertk.io.peeking import peek
from nnertk.io.reading import is_stream, open_input, read_errors
from nnertk.io.staging import check_writable
from nnertk.io.texts import ending_of
from nnertk.io.writing import open_output, refuse_to_overwrite_input

FORMAT_ENDINGS = frozenset(
    """.jsonl .json .ndjson .csv .tsv .parquet .arrow .feather .xlsx .xlsm .xls .ods .conll .conllu .iob .iob2 .spacy
    .ann .pubtator .xml .html .htm .md .tex .pdf .png .svg .toml .zip .tar .tgz .bz2 .xz .zst""".split()  # noqa: SIM905
)
"""The endings that say what a file holds."""

_PLACEHOLDER = re.compile(rb"[\w .]{1,80}\s*")
"""A whole file of a few plain words, which can hold no annotation."""


class Kind(NamedTuple):
    """A kind of output."""

    name: str
    """As in "the output is a page"."""
    is_held_by: Callable[[Path], bool]
    """Whether a file or folder that exists is an earlier output of this kind. It may raise a reason of its own."""
    endings: tuple[str, ...] = ()
    """The endings that say this kind, the usual one first."""
    misleading: Collection[str] = FORMAT_ENDINGS
    """The endings that are refused, but for `endings`."""
    is_folder: bool = False


def first_bytes(path: Path) -> bytes:
    """A file's first line or so, after any whitespace. It is empty only if the file is blank."""
    with suppress(InputError), open_input(path) as stream:
        return peek(stream)[0]
    with read_errors(path), path.open("rb") as stream:  # Its name says gzip, and it is not.
        return peek(stream)[0]


def starts_with(pattern: bytes) -> Callable[[Path], bool]:
    """A test of a file's first bytes, for `Kind.is_held_by`."""
    return lambda path: bool(re.match(pattern, first_bytes(path)))


class Protected(NamedTuple):
    """A file or folder that the output may neither be nor lie in. It need not exist yet."""

    path: Path
    harm: str
    """As in "the output would replace a part of the model"."""


@dataclass(frozen=True)
class Destination:
    """Where a command writes. Make one with `checked`, before any slow work."""

    path: Path

    @classmethod
    def checked(
        cls, path: Path, kind: Kind, inputs: Iterable[Path] = (), protected: Iterable[Protected] = ()
    ) -> "Destination":
        """Refuse a path that cannot be written, or at which the output would mislead or lose something.

        Args:
            path: A file or folder, or `-`.
            kind: What will be written.
            inputs: Every file that the command reads, those that settings name included.
            protected: Whatever else must stay as it is.
        """
        if not is_stream(path):
            _refuse_protected(path, protected)
        refuse_to_overwrite_input(path, inputs)
        if kind.is_folder:
            _check_folder(path, kind)
        elif not is_stream(path):
            _check_file(path, kind)
        return cls(path)

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """A stream whose file appears when the block succeeds."""
        return open_output(self.path)


def _refuse_protected(path: Path, protected: Iterable[Protected]) -> None:
    resolved = path.resolve()
    for other, harm in protected:
        is_same = other.exists() and path.exists() and path.samefile(other)
        if is_same or resolved.is_relative_to(other.resolve()):
            raise InputError(path, f"the output would {harm}", "Write it elsewhere.")


def _check_folder(path: Path, kind: Kind) -> None:
    if is_stream(path):
        raise InputError("standard output", f"the output is {kind.name}, which is a folder", "Give -o a folder.")
    check_writable(path)
    if path.exists() and not (path.is_dir() and (not any(path.iterdir()) or kind.is_held_by(path))):
        raise _holds_another_error(path, kind)


def _check_file(path: Path, kind: Kind) -> None:
    if path.is_dir():
        raise InputError(path, "this is a folder", "Name a file to write.")
    ending = ending_of(path)
    if ending in kind.misleading and ending not in kind.endings:
        remedy = f"Name it {' or '.join(kind.endings[:2])}." if kind.endings else "Give it another name."
        raise InputError(path, f"the name says {ending}, and the output is {kind.name}", remedy)
    check_writable(path)
    head = first_bytes(path) if path.is_file() else b""
    if not head or kind.is_held_by(path):
        return
    is_placeholder = _PLACEHOLDER.fullmatch(head) and path.stat().st_size == len(head)
    if not (is_placeholder and ending in kind.endings):
        raise _holds_another_error(path, kind)


def _holds_another_error(path: Path, kind: Kind) -> InputError:
    return InputError(path, f"this exists, and is not {kind.name}", "Choose another path for -o, or remove it.")
