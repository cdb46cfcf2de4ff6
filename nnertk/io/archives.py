"""The members of a zip or tar archive. They are read in place, and never unpacked."""

import gzip
import io
import tarfile
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from nnertk.errors import InputError, first_line
from nnertk.io import reading

MAX_ARCHIVE_BYTES = 4 * 2**30
"""For an archive's members together, unpacked."""

_ENDINGS = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_MOST_BYTES_HELD = 2**26
"""A larger member is not kept in memory, but read from its archive each time."""

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_ENDINGS)


def member_openers(archive: Path) -> dict[PurePosixPath, Opener]:
    """For each member that is not hidden, a function that opens it any number of times."""
    openers: dict[PurePosixPath, Opener] = {}
    with _archive_errors(archive):
        _check_size(archive)
        for index, member in enumerate(_members(archive)):
            path = PurePosixPath(member.name)
            if any(map(reading.is_hidden, path.parts)):
                continue
            data = member.open().read() if member.size <= _MOST_BYTES_HELD else None
            openers[path] = partial(_open_member, archive, index, data, f"{archive}/{path}")
    return openers


def _check_size(archive: Path) -> None:
    total = 0
    for member in _members(archive):
        total += member.size
        if total > MAX_ARCHIVE_BYTES:
            cause = f"the archive unpacks to more than the limit of {MAX_ARCHIVE_BYTES // 2**30} GB"
            raise InputError(archive, cause, "Unpack the part that you need, and name its folder.")


def _members(archive: Path) -> Generator[_Member, None, None]:
    """The regular files, in the archive's order. Links are not followed."""
    if archive.name.lower().endswith(".zip"):
        with zipfile.ZipFile(archive) as zip_file:
            for info in zip_file.infolist():
                if not info.is_dir():
                    yield _Member(info.filename, info.file_size, partial(zip_file.open, info))
    else:
        with tarfile.open(archive) as tar_file:
            for member in tar_file:
                if member.isfile():
                    open_member = cast(Callable[[], IO[bytes]], partial(tar_file.extractfile, member))
                    yield _Member(member.name, member.size, open_member)


@contextmanager
def _open_member(archive: Path, index: int, data: bytes | None, name: str) -> Iterator[IO[bytes]]:
    with _archive_errors(name), closing(_members(archive)) as members:
        if data is None:
            member = next(islice(members, index, None))
            stream = member.open()
        else:
            stream = io.BytesIO(data)
        if reading.is_gzipped(name):
            stream = cast(IO[bytes], gzip.GzipFile(fileobj=stream))
        yield stream


@contextmanager
def _archive_errors(place: object) -> Iterator[None]:
    with reading.read_errors(place):
        try:
            yield
        except (tarfile.TarError, zipfile.BadZipFile, RuntimeError) as error:
            cause = f"the archive is damaged, or is not one ({first_line(error).rstrip(':')})"
            raise InputError(place, cause, "Download or copy it again.") from None
