"""An LLM's replies on disk, so that no request is paid for twice."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from weakref import finalize

import msgspec

from nnertk.errors import InputError, first_line
from nnertk.taggers.llm_prompt import Reply

_BUSY_SECONDS = 60


class ReplyCache:
    """By a digest of the request. Each reply is committed as it arrives. Threads and processes may share one file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = Lock()
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))  # It holds words of the texts.
            self._database = sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            finalize(self, self._database.close)
            self._database.execute("CREATE TABLE IF NOT EXISTS replies (request TEXT PRIMARY KEY, reply BLOB)")

    def get(self, digest: str) -> Reply | None:
        with self._lock, self._explained():
            row = self._database.execute("SELECT reply FROM replies WHERE request = ?", [digest]).fetchone()
            return msgspec.json.decode(row[0], type=Reply) if row else None

    def put(self, digest: str, reply: Reply) -> None:
        with self._lock, self._explained():
            self._database.execute("REPLACE INTO replies VALUES (?, ?)", [digest, msgspec.json.encode(reply)])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            cause = f"the cache of the LLM's replies cannot be used ({first_line(error)})"
            raise InputError(self._path, cause, 'Name another file in the TOML file, with cache = "PATH".') from None
