"""Records as the rows of a table: one for each mention, or one for each text."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from nnertk.data import Record
from nnertk.data.raw import as_raw
from nnertk.errors import InputError, first_few, plural
from nnertk.io.destination import first_bytes
from nnertk.io.mention_sentences import mention_sentences
from nnertk.io.parquet import parquet_columns
from nnertk.io.reading import is_pipe, open_input
from nnertk.io.signatures import PARQUET
from nnertk.io.tables import printable, spreadsheet_safe
from nnertk.io.user_columns import UserColumns

Rows = list[tuple[Any, ...]]

_LONGEST_HEADER_BYTES = 2**20


class Table(NamedTuple):
    name: str
    columns: Mapping[str, str]
    """The name and Arrow type of each of nnertk's own."""
    rows: Callable[[Record], Rows]
    """Their cells."""
    keeps_lines: bool = False
    """Whether those cells may hold line breaks."""
    user_columns: UserColumns | None = None
    """None if the table takes none of the user's."""
    has_all_rows: bool = True
    """Whether every record has a row."""

    @property
    def user_names(self) -> list[str]:
        return self.user_columns.names if self.user_columns else []

    def user_cells(self, record: Record) -> list[str | None]:
        """They end each of the record's rows."""
        return self.user_columns.cells(record) if self.user_columns else []

    def with_columns_of(self, records: Iterable[Record], tagged_field: str = "") -> "Table":
        return self._replace(user_columns=UserColumns.find(records, self.columns, tagged_field))

    def is_held_by(self, path: Path) -> bool:
        """Whether the file is such a table. `refuse_to_lose_columns` checks the user's columns, once they are known."""
        header = _header_of(path)
        columns = list(self.columns)
        if not self.user_columns:
            return header == columns
        return header[: len(columns)] == columns or header == _COLUMNS_OF_RELEASE_0_2

    def refuse_to_lose_columns(self, path: Path) -> None:
        """Refuse to replace a table that has a column which this one lacks. It may hold a person's review."""
        if is_pipe(path) or not path.is_file() or not self.is_held_by(path):
            return
        written = {_spelled(name) for name in self.user_names}
        lost = [name for name in _header_of(path)[len(self.columns) :] if _spelled(name) not in written]
        if lost:
            cause = f"this has {plural(len(lost), 'column')} that the new table would lack: {first_few(lost)}"
            raise InputError(path, cause, "Choose another path for -o, or remove it.")


def _spelled(name: str) -> str:
    """A column's name, the same whether or not it has been made safe for a spreadsheet."""
    return spreadsheet_safe(printable(name)).lstrip("'")


def _header_of(path: Path) -> list[str]:
    head = first_bytes(path)
    if head.startswith(PARQUET[:4]):
        return parquet_columns(path)
    first_line = head.partition(b"\n")[0]
    delimiter = "\t" if b"\t" in first_line.partition(b",")[0] else ","
    with suppress(InputError, csv.Error), open_input(path) as stream:
        text = stream.read(_LONGEST_HEADER_BYTES).decode("utf-8-sig", "replace")
        return next(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), [])
    return []


def mention_rows(record: Record) -> Rows:
    rows: Rows = []
    for entity, sentence in zip(record.entities or (), mention_sentences(record), strict=True):
        offsets = (entity.char_start, entity.char_end, entity.start, entity.end)
        rows.append((record.document_name, record.place, entity.type, entity.text, entity.score, *offsets, sentence))
    return rows


def mention_rows_or_blank(record: Record) -> Rows:
    """A text with no mention has one row, with only its document and source."""
    blanks = [None] * (len(_MENTION_COLUMNS) - 2)
    return mention_rows(record) or [(record.document_name, record.place, *blanks)]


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
    "sentence": "string",
}
_COLUMNS_OF_RELEASE_0_2 = [name for name in _MENTION_COLUMNS if name != "sentence"]
_TEXT_COLUMNS = {"doc_id": "string", "source": "string", "entropy": "float64", "text": "string", "mentions": "string"}

MENTIONS = Table(
    "a table of mentions", _MENTION_COLUMNS, mention_rows, user_columns=UserColumns({}), has_all_rows=False
)
CHOSEN_TEXTS = Table("a table of chosen texts", _TEXT_COLUMNS, text_rows, keeps_lines=True)


def mention_table(all_rows: bool) -> Table:
    """With `all_rows`, a text with no mention has a row too."""
    return MENTIONS._replace(rows=mention_rows_or_blank, has_all_rows=True) if all_rows else MENTIONS
