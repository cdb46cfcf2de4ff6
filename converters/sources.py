"""The files behind a path: itself, a folder's, or an archive's members, which are read in place."""

import gzip
import io
import re
import shutil
import tarfile
import weakref
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate, islice
from pathlib import Path, PurePosixPath
from tempfile import gettempdir
from typing import IO, cast

from nnertk.errors import InputError, first_line
from nnertk.io import reading
from nnertk.io.scratch import scratch_file
from nnertk.io.staging import write_errors

MAX_FILE_BYTES = 2**30
"""For a file that is read whole. Line-based formats stream, and have no limit."""
MAX_ARCHIVE_BYTES = 4 * 2**30
"""For an archive's members together, unpacked."""
HEAD_BYTES = 2**16

_TAR_ENDINGS = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_MOST_BYTES_HELD = 2**26
"""A larger member is not kept in memory, but read from its archive each time."""

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    """The whole path, for messages."""
    relative: PurePosixPath
    """The path below the folder or archive that the user named, without `.gz`."""
    open: Opener
    beside: "Callable[[str], Source | None]"
    """Finds a file of the same folder by its name, in any letter case."""
    named: bool = False
    """Whether the user named this very file."""

    @property
    def stem(self) -> str:
        return self.relative.stem

    @property
    def folders(self) -> list[str]:
        """The names of the folders that it lies in, nearest first, in lower case."""
        return [part.lower() for part in reversed(Path(self.name).absolute().parts[:-1])]

    @property
    def head(self) -> str:
        """The first bytes, with LF for every line end, for telling formats apart."""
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
        with self.open() as stream:
            yield from reading.numbered_lines(stream, self.name)


@lru_cache(maxsize=1)
def _head(source: Source) -> str:
    with source.open() as stream:
        return with_line_feeds(stream.read(HEAD_BYTES).decode("utf-8-sig", "replace"))


def file_of(place: str) -> str:
    """The file in a record's place, such as `a.json:3, item 2` or `a.parquet, row 7`."""
    return re.sub(r"(:[0-9]+)?(, [a-z]+ [0-9]+)*$", "", place, count=1)


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def strip_ending(name: str, endings: Iterable[str]) -> str:
    return next((name[: -len(ending)] for ending in endings if name.lower().endswith(ending)), name)


def list_sources(path: Path) -> list[Source]:
    """Every file of a path, in name order. Archives inside a folder are opened; hidden files are not."""
    if not path.is_dir():
        if not reading.is_stream(path) and not path.exists():
            raise InputError(path, "no such file or folder", "Check the path.")
        return _expand(path, PurePosixPath(path.name), named=True)
    files = (
        (file, PurePosixPath(*file.parts[len(path.parts) :])) for file in reading.files_below(path) if file.is_file()
    )
    return [source for file, relative in files for source in _expand(file, relative, False)]


def _without_gz(path: PurePosixPath) -> PurePosixPath:
    return path.with_suffix("") if reading.is_gzipped(path) else path


def _file(path: Path, relative: PurePosixPath, named: bool = False) -> Source:
    def beside(name: str) -> Source | None:
        found = path.with_name(name)
        if not found.is_file():
            found = next((p for p in path.parent.iterdir() if p.name.lower() == name.lower()), found)
        return _file(found, relative.with_name(name)) if found.is_file() else None

    if reading.is_stream(path) or not path.is_file():
        return Source(reading.input_name(path), relative, _spooled(path), beside, named)
    return Source(str(path), _without_gz(relative), partial(reading.open_input, path), beside, named)


def _spooled(pipe: Path) -> Opener:
    """A way to read a pipe more than once, from a temporary file, since its format is told first."""
    stack = ExitStack()
    path = stack.enter_context(scratch_file())
    with reading.open_input(pipe) as stream, write_errors(gettempdir()), path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    opener = partial(reading.open_input, path)
    weakref.finalize(opener, stack.close)
    return opener


def _expand(path: Path, relative: PurePosixPath, named: bool) -> list[Source]:
    if not path.name.lower().endswith((".zip", *_TAR_ENDINGS)):
        return [_file(path, relative, named)]
    members: dict[PurePosixPath, tuple[int, bytes | None]] = {}
    with _archive_errors(path):
        if any(total > MAX_ARCHIVE_BYTES for total in accumulate(size for _, size, _ in _members(path))):
            cause = f"the archive unpacks to more than the limit of {MAX_ARCHIVE_BYTES // 2**30} GB"
            raise InputError(path, cause, "Unpack the part that you need, and name its folder.")
        for number, (name, size, open_member) in enumerate(_members(path)):
            if not any(map(reading.is_hidden, PurePosixPath(name).parts)):
                data = None if size > _MOST_BYTES_HELD else open_member().read()
                members[PurePosixPath(name)] = number, data
    by_name: dict[str, Source] = {}

    def beside(member: PurePosixPath, name: str) -> Source | None:
        return by_name.get(str(member.with_name(name)).lower())

    sources = []
    for member, (number, data) in sorted(members.items()):
        opener = partial(_open_member, path, number, data, f"{path}/{member}")
        sources.append(Source(f"{path}/{member}", _without_gz(member), opener, partial(beside, member)))
        by_name[str(member).lower()] = sources[-1]
    return sources


def _members(path: Path) -> Generator[tuple[str, int, Callable[[], IO[bytes]]], None, None]:
    """Each regular member's name and size, and a function that opens it. Links are not followed."""
    if path.name.lower().endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            for info in archive.infolist():
                if not info.is_dir():
                    yield info.filename, info.file_size, partial(archive.open, info)
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile():
                    yield member.name, member.size, cast(Callable[[], IO[bytes]], partial(tar.extractfile, member))


@contextmanager
def _open_member(archive: Path, number: int, data: bytes | None, name: str) -> Iterator[IO[bytes]]:
    with _archive_errors(name), closing(_members(archive)) as members:
        stream = next(islice(members, number, None))[2]() if data is None else io.BytesIO(data)
        yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if reading.is_gzipped(name) else stream


@contextmanager
def _archive_errors(place: object) -> Iterator[None]:
    with reading.read_errors(place):
        try:
            yield
        except (tarfile.TarError, zipfile.BadZipFile, RuntimeError) as error:
            cause = f"the archive is damaged, or is not one ({first_line(error).rstrip(':')})"
            raise InputError(place, cause, "Download or copy it again.") from None
