"""`Source`: a file, a pipe or an archive's member, as every command that takes users' data opens it."""

import io
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO

from nnertk.errors import InputError
from nnertk.io import reading
from nnertk.io.archives import Opener, is_archive, member_openers
from nnertk.io.peeking import peek
from nnertk.io.scratch import scratch_file
from nnertk.io.staging import write_errors

MAX_FILE_BYTES = 2**30
"""For a file that is read whole. Rows stream, so a file of them has no limit."""
HEAD_BYTES = 2**16


@dataclass(frozen=True, eq=False)
class Source:
    """Bytes with a name. The modules of `nnertk.io.rows` read one as JSON, delimited text, Arrow or a workbook."""

    name: str
    """The whole path, for messages."""
    relative: PurePosixPath
    """The path below the folder or archive that the user named, without `.gz`."""
    open: Opener
    """Gives the bytes from their start, decompressed."""
    beside: "Callable[[str], Source | None]" = lambda name: None
    """Finds a file of the same folder by its name, in any letter case."""
    named: bool = False
    """Whether the user named this very file."""
    peeked: bytes | None = None
    """The first bytes of a pipe that streams, and so can be opened only once."""

    @property
    def stem(self) -> str:
        return self.relative.stem

    @property
    def ending(self) -> str:
        """Such as `.csv`: in lower case, and before any `.gz`."""
        return self.relative.suffix.lower()

    @property
    def folders(self) -> list[str]:
        """The names of the folders that it lies in, nearest first, in lower case."""
        return [part.lower() for part in reversed(Path(self.name).absolute().parts[:-1])]

    @property
    def first_bytes(self) -> bytes:
        """Its start, for telling formats apart."""
        return _first_bytes(self)

    @property
    def head(self) -> str:
        """The first bytes as text, with LF for every line end."""
        return _head(self)

    def without(self, *endings: str) -> str:
        """Its name without the first ending that it has. Ids hold dots, so no other suffix is cut."""
        return strip_ending(self.relative.name, endings)

    def ends_with(self, *endings: str) -> bool:
        return self.relative.name.lower().endswith(endings)

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            if reading.is_longer_than(stream, MAX_FILE_BYTES):
                cause = f"the file is larger than the limit of {MAX_FILE_BYTES // 2**30} GB"
                raise InputError(self.name, cause, "Split it into several files.")
            return stream.read()

    def read_text(self) -> str:
        return reading.decode_utf8(self.read_bytes(), self.name)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line without its line end, numbered from 1."""
        with self.open() as stream:
            yield from reading.numbered_lines(stream, self.name)

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """For a format that is read out of order. A pipe or compressed data is first copied to a temporary file."""
        with self.open() as stream:
            if type(stream) in (io.BufferedReader, io.BytesIO) and stream.seekable():
                yield stream
                return
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
                yield copy


@lru_cache(maxsize=1)
def _first_bytes(source: Source) -> bytes:
    if source.peeked is not None:
        return source.peeked
    with source.open() as stream:
        return stream.read(HEAD_BYTES)


@lru_cache(maxsize=1)
def _head(source: Source) -> str:
    return with_line_feeds(source.first_bytes.decode("utf-8-sig", "replace"))


def list_sources(path: Path) -> list[Source]:
    """Every file of a path, in name order. Archives inside a folder are opened, and hidden files left out.

    Each source can be read any number of times, so a pipe is copied to a temporary file.
    """
    if not reading.is_stream(path) and not path.exists():
        raise InputError(path, "no such file or folder", "Check the path.")
    if not path.is_dir():
        return _sources_in_file(path, PurePosixPath(path.name), named=True)
    sources = []
    for file in reading.files_below(path):
        if file.is_file():
            relative = PurePosixPath(*file.parts[len(path.parts) :])
            sources += _sources_in_file(file, relative, named=False)
    return sources


@contextmanager
def stream_sources(file: Path) -> Iterator[list[Source]]:
    """The file, or an archive's members, for one reading. A pipe is not copied, but read as it arrives."""
    relative = PurePosixPath(file.name)
    if not reading.is_pipe(file):
        yield _sources_in_file(file, relative, named=True)
        return
    with reading.open_input(file) as stream:
        peeked, rewound = peek(stream)
        name = reading.input_name(file)
        yield [Source(name, _without_gz(relative), lambda: nullcontext(rewound), named=True, peeked=peeked)]


def _sources_in_file(path: Path, relative: PurePosixPath, named: bool) -> list[Source]:
    if is_archive(path):
        return _member_sources(path)
    return [_file_source(path, relative, named)]


def _file_source(path: Path, relative: PurePosixPath, named: bool = False) -> Source:
    def beside(name: str) -> Source | None:
        found = path.with_name(name)
        if not found.is_file():
            found = next((other for other in path.parent.iterdir() if other.name.lower() == name.lower()), found)
        return _file_source(found, relative.with_name(name)) if found.is_file() else None

    opener = _copy_of_pipe(path) if reading.is_pipe(path) else partial(reading.open_input, path)
    return Source(reading.input_name(path), _without_gz(relative), opener, beside, named)


def _copy_of_pipe(pipe: Path) -> Opener:
    """Opens a temporary copy, which lasts for as long as the opener does."""
    stack = ExitStack()
    path = stack.enter_context(scratch_file())
    with reading.open_input(pipe) as stream, write_errors(tempfile.gettempdir()), path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    opener = partial(reading.open_input, path)
    weakref.finalize(opener, stack.close)
    return opener


def _member_sources(archive: Path) -> list[Source]:
    by_name: dict[str, Source] = {}

    def beside(member: PurePosixPath, name: str) -> Source | None:
        return by_name.get(str(member.with_name(name)).lower())

    openers = member_openers(archive)
    sources = []
    for member in sorted(openers):
        source = Source(f"{archive}/{member}", _without_gz(member), openers[member], partial(beside, member))
        sources.append(source)
        by_name[str(member).lower()] = source
    return sources


def _without_gz(path: PurePosixPath) -> PurePosixPath:
    return path.with_suffix("") if reading.is_gzipped(path) else path


def file_of(place: str) -> str:
    """The file in a record's place, such as `a.json:3, item 2` or `a.parquet, row 7`."""
    return re.sub(r"(:[0-9]+)?(, [a-z]+ [0-9]+)*$", "", place, count=1)


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def strip_ending(name: str, endings: Iterable[str]) -> str:
    for ending in endings:
        if name.lower().endswith(ending):
            return name[: -len(ending)]
    return name
