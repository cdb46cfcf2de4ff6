"""Records as the rows of a table: one for each mention, or one for each text."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nnertk.data import Record
from nnertk.data.raw import as_raw
from nnertk.io.destination import first_bytes
from nnertk.io.parquet import parquet_columns
from nnertk.io.signatures import PARQUET

Rows = list[tuple[Any, ...]]


class Table(NamedTuple):
    name: str
    columns: Mapping[str, str]
    """Each one's name and Arrow type."""
    rows: Callable[[Record], Rows]
    keeps_lines: bool = False
    """Whether a cell may hold line breaks."""

    def is_held_by(self, path: Path) -> bool:
        """Whether the file is a table with these columns and no others."""
        head = first_bytes(path)
        if head.startswith(PARQUET[:4]):
            return parquet_columns(path) == list(self.columns)
        header = head.decode(errors="replace").splitlines()[0]
        return re.split("[,\t]", header) == list(self.columns)


def mention_rows(record: Record) -> Rows:
    names = record.document_name, record.place
    return [(*names, e.type, e.text, e.score, e.char_start, e.char_end, e.start, e.end) for e in record.entities or ()]


def text_rows(record: Record) -> Rows:
    text = as_raw(record).text if record.text is None else record.text
    mentions = "; ".join(f"{entity.text} ({entity.type})" for entity in record.entities or ())
    return [(record.document_name, record.place, record.extra.get("entropy"), text, mentions)]


_MENTION_COLUMNS = {
    "document": "string",
    "source": "string",
    "type": "string",
    "text": "string",
    "score": "float64",
    "char_start": "int64",
    "char_end": "int64",
    "start": "int64",
    "end": "int64",
}
_TEXT_COLUMNS = {"doc_id": "string", "source": "string", "entropy": "float64", "text": "string", "mentions": "string"}

MENTIONS = Table("a table of mentions", _MENTION_COLUMNS, mention_rows)
CHOSEN_TEXTS = Table("a table of chosen texts", _TEXT_COLUMNS, text_rows, keeps_lines=True)
