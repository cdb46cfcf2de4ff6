"""CSV files and workbooks of texts that nobody has annotated. They are read as `predict` reads them."""

from collections.abc import Iterator
from contextlib import closing, suppress

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.json.items import looks_like_json
from nnertk.converters.json.keys import START, end_key, is_sure_name
from nnertk.converters.json.rows import has_rows, row_keys
from nnertk.converters.json.tables import table_rows
from nnertk.data import Account, Record
from nnertk.errors import InputError, normalize_name
from nnertk.io.fields import Fields
from nnertk.io.row_records import Columns, delimited_items, workbook_items
from nnertk.io.rows import Item
from nnertk.io.rows.workbooks import is_workbook
from nnertk.io.source import Source


def is_text_table(source: Source, fields: Fields = ()) -> bool:
    """Whether it is a table with no tags or lists of mentions, and a column `text` or one that `--field` names."""
    roles = {role for role, _ in fields}
    if not roles <= {"text", "id"} or looks_like_json(source):
        return False
    is_named_text = "text" in roles and source.named
    if not (is_named_text or is_workbook(source) or source.ends_with(".csv", ".tsv")):
        return False
    if has_rows(source, row_keys(fields)) or layout_of(source).format:
        return False
    return "text" in roles or _has_text_column(source)


def _has_text_column(source: Source) -> bool:
    with suppress(InputError), closing(table_rows(source, ("text",), Account())) as rows:
        first = next(rows, None)
        return first is not None and "text" in map(str.casefold, first.keys)
    return False


def read_text_table(source: Source, fields: Fields, prefix: str, account: Account) -> Iterator[Record]:
    """A raw record for each row, with its other cells. `prefix` starts the name of one that has no id."""
    columns = Columns(dict(fields))
    read = workbook_items if is_workbook(source) else delimited_items
    for number, item in enumerate(account.until_fault(read(source, columns, account.note)), 1):
        for record in account.attempt(_record, item, "text" in columns.fields, account):
            if record.doc_id in (None, ""):
                record.doc_id = f"{prefix}{number}"
            yield record


def _record(item: Item, is_text_named: bool, account: Account) -> Iterator[Record]:
    """A row that may be annotated in some other way is refused, unless the user asked for its text."""
    if isinstance(item, InputError):
        raise item
    column = _annotation_column(item)
    if column and not is_text_named:
        remedy = 'Write them as a list, as in [[0, 7, "GPE"]]. Or give --field text=NAME to read only the texts.'
        raise InputError(item.place, f'"{column}" looks like mentions, but none can be read from it', remedy)
    if column:
        account.note(f'records with "{column}", which is not read as mentions')
    yield item


def _annotation_column(record: Record) -> str | None:
    for key, value in record.extra.items():
        if value in (None, "", "[]"):
            continue
        is_start = START.fullmatch(normalize_name(key)) and end_key(key, record.extra) and str(value).isdecimal()
        if is_start or is_sure_name(key):
            return key.removeprefix("source_")
    return None
