"""A temporary file of which even a killed process leaves nothing, since it may hold the user's text."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nnertk.io.staging import scratch_folder, write_errors

_DESCRIPTORS = Path("/proc/self/fd")


@contextmanager
def scratch_file() -> Iterator[Path]:
    """An empty file, for code that needs a path. Where a stream will do, use `tempfile.TemporaryFile`.

    On Linux it has no name in any folder, and the path leads to this process's descriptor. Other systems have no such
    path, so there it lies in a private folder, which the next call removes if this process was killed.
    """

    with write_errors(tempfile.gettempdir()):
        if _DESCRIPTORS.is_dir():
            with tempfile.TemporaryFile() as file:
                yield _DESCRIPTORS / str(file.fileno())
        else:
            with scratch_folder(Path(tempfile.gettempdir(), "nnertk-scratch")) as folder:
                path = folder / "scratch"
                path.touch()
                yield path
