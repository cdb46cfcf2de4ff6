"""Reading a stream twice without holding it in memory, since a table's header depends on all its rows."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, TypeVar

from nnertk.io.reading import is_pipe
from nnertk.io.staging import write_errors

Value = TypeVar("Value")

SEEN_BEFORE_A_PIPE = 1_000
"""If the output is a pipe, it starts after this many records, since the stream may never end."""


@contextmanager
def look_ahead(values: Iterable[Value], output: Path) -> Iterator[tuple[Iterator[Value], Iterator[Value]]]:
    """The values that can be seen before writing `output`, and then all the values. Read them in that order.

    Those that were seen wait in a temporary file, which has no name and which only this process writes.
    """
    unread = iter(values)
    ahead = islice(unread, SEEN_BEFORE_A_PIPE if is_pipe(output) else None)
    with write_errors(tempfile.gettempdir()):
        file = tempfile.TemporaryFile()  # noqa: SIM115
    with file:
        yield _saving(ahead, file), chain(_saved(file), unread)


def _saving(values: Iterable[Value], file: IO[bytes]) -> Iterator[Value]:
    with write_errors(tempfile.gettempdir()):
        for value in values:
            pickle.dump(value, file)
            yield value
        file.flush()


def _saved(file: IO[bytes]) -> Iterator[Value]:
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)
