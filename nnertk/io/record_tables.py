"""Records as the rows of a table: one for each mention, or one for each text."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from nnertk.data import Record, Span
from nnertk.data.raw import as_raw
from nnertk.data.records import FRAGMENT_KEYS
from nnertk.errors import InputError, first_few, plural
from nnertk.io.cell_types import as_text
from nnertk.io.destination import first_bytes
from nnertk.io.json import encode_json
from nnertk.io.mention_sentences import mention_sentences
from nnertk.io.parquet import parquet_columns
from nnertk.io.reading import is_pipe, open_input
from nnertk.io.signatures import PARQUET
from nnertk.io.tables import printable, spreadsheet_safe
from nnertk.io.user_columns import MOST_COLUMNS, UserColumns

Rows = list[tuple[Any, ...]]

_LONGEST_HEADER_BYTES = 2**20


class Table(NamedTuple):
    name: str
    columns: Mapping[str, str]
    """The name and Arrow type of each of nnertk's own."""
    fixed_rows: Callable[[Record], Rows]
    """Their cells, but for those of `entity_keys`."""
    keeps_lines: bool = False
    """Whether those cells may hold line breaks."""
    user_columns: UserColumns | None = None
    """None if the table takes none of the user's."""
    has_all_rows: bool = True
    """Whether every record has a row."""
    entity_keys: tuple[str, ...] = ()
    """The keys of `Entity.extra` that have a column. Those end `columns`."""

    def with_entity_keys(self, keys: Iterable[str]) -> "Table":
        """A table of mentions with a column for each of these keys too, such as `mention_id` for `id`."""
        columns = dict(self.columns)
        entity_keys = list(self.entity_keys)
        taken = {name.casefold() for name in columns}
        for key in dict.fromkeys(keys):
            if key in self.entity_keys:
                continue
            name = f"mention_{key}"
            while name.casefold() in taken:
                name = f"{name}_{len(columns) + 1}"
            taken.add(name.casefold())
            columns[name] = "string"
            entity_keys.append(key)
        return self._replace(columns=columns, entity_keys=tuple(entity_keys))

    def rows(self, record: Record) -> Rows:
        """The cells of `columns`."""
        rows = self.fixed_rows(record)
        if not self.entity_keys or not rows:
            return rows
        extras = [entity.extra for entity in record.entities or ()] or [{}]
        cells = [tuple(as_text(extra.get(key)) for key in self.entity_keys) for extra in extras]
        return [row + more for row, more in zip(rows, cells, strict=True)]

    @property
    def user_names(self) -> list[str]:
        return self.user_columns.names if self.user_columns else []

    def user_cells(self, record: Record) -> list[str | None]:
        """They end each of the record's rows."""
        return self.user_columns.cells(record) if self.user_columns else []

    def with_columns_of(self, records: Iterable[Record], tagged_field: str = "") -> "Table":
        return self._replace(user_columns=UserColumns.find(records, self.columns, tagged_field))

    def with_all_columns_of(self, tagged: Iterable[Record], tagged_field: str = "") -> "Table":
        """For records that have their final entities, whose other keys get columns too."""
        keys: dict[str, None] = {}

        def noting_keys() -> Iterator[Record]:
            for record in tagged:
                keys.update((key, None) for entity in record.entities or () for key in entity.extra)
                if len(keys) > MOST_COLUMNS:
                    cause = f"the entities have more than {MOST_COLUMNS:,} different keys, and each would be a column"
                    raise InputError(record.place, cause, "Write JSONL, or put those keys inside one object.")
                yield record

        found = UserColumns.find(noting_keys(), (), tagged_field)
        table = self.with_entity_keys(keys)
        return table._replace(user_columns=found.named_beside(table.columns))

    def is_held_by(self, path: Path) -> bool:
        """Whether the file is such a table. `refuse_to_lose_columns` checks the user's columns, once they are known."""
        header = _header_of(path)
        if not self.user_columns:
            return header == list(self.columns)
        return header[: len(_COLUMNS_BEFORE_GAPS)] == _COLUMNS_BEFORE_GAPS or header == _COLUMNS_OF_RELEASE_0_2

    def refuse_to_lose_columns(self, path: Path) -> None:
        """Refuse to replace a table that has a column which this one lacks. It may hold a person's review."""
        if is_pipe(path) or not path.is_file() or not self.is_held_by(path):
            return
        written = {_spelled(name) for name in (*self.columns, *self.user_names)}
        lost = [name for name in _header_of(path) if _spelled(name) not in written]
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
        fragments = (_as_cell(entity.char_fragments), _as_cell(entity.fragments))
        source = (record.document_name, record.place)
        rows.append((*source, entity.type, entity.text, entity.score, *offsets, sentence, *fragments))
    return rows


def _as_cell(fragments: list[Span] | None) -> str | None:
    return encode_json(fragments).decode() if fragments else None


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
    "char_fragments": "string",
    "fragments": "string",
}
_COLUMNS_BEFORE_GAPS = [name for name in _MENTION_COLUMNS if name not in FRAGMENT_KEYS]
_COLUMNS_OF_RELEASE_0_2 = [name for name in _COLUMNS_BEFORE_GAPS if name != "sentence"]
_TEXT_COLUMNS = {"doc_id": "string", "source": "string", "entropy": "float64", "text": "string", "mentions": "string"}

MENTIONS = Table(
    "a table of mentions", _MENTION_COLUMNS, mention_rows, user_columns=UserColumns({}), has_all_rows=False
)
CHOSEN_TEXTS = Table("a table of chosen texts", _TEXT_COLUMNS, text_rows, keeps_lines=True)


def mention_table(all_rows: bool) -> Table:
    """With `all_rows`, a text with no mention has a row too."""
    return MENTIONS._replace(fixed_rows=mention_rows_or_blank, has_all_rows=True) if all_rows else MENTIONS
