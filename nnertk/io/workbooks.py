"""The records of an Excel workbook, through openpyxl."""

import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

from nnertk.data import Record
from nnertk.errors import InputError, first_few, first_line, plural
from nnertk.io.extras import import_extra
from nnertk.io.rows import HEADER_ROWS, Cells, Columns, Item, is_blank, sheet_items

MAX_UNPACKED_BYTES = 2**30
"""The rows stream, but a workbook's texts are in one table, which is read whole."""


def workbook_items(stream: IO[bytes], name: str, columns: Columns, report: Callable[[str], None]) -> Iterator[Item]:
    """The records of each visible sheet that has the named column, or else of the first sheet."""
    with closing(_open(stream, name)) as book:
        tops = {sheet: _first_rows(sheet, name) for sheet in book.worksheets}
        filled = [sheet for sheet, top in tops.items() if top]
        visible = [sheet for sheet in filled if sheet.sheet_state == "visible"]
        chosen = [sheet for sheet in visible if columns.find_header(tops[sheet]) is not None] or visible[:1]
        if others := [sheet.title for sheet in filled if sheet not in chosen]:
            report(f"Left out sheets of {name} that are hidden or have no '{columns.content}': {first_few(others)}.")
        for sheet in chosen:
            place = f"{name}[{sheet.title}]" if len(filled) > 1 else name
            empty = 0
            for item in sheet_items(_rows(sheet, name, max(map(len, tops[sheet]))), place, columns, report):
                empty += isinstance(item, Record) and item.text == ""
                yield item
            if empty:
                report(f"{place} has {plural(empty, 'row')} with no text. A formula has none until Excel saves it.")


@contextmanager
def _workbook_errors(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        cause = f"this is not an .xlsx workbook, or it is damaged ({first_line(error)})"
        raise InputError(name, cause, "Save it again as .xlsx or CSV. If it is an archive, unpack it.") from None


def _open(stream: IO[bytes], name: str) -> Any:
    openpyxl = import_extra("openpyxl", "tables", name)
    with _workbook_errors(name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of styles, which are not read.
        with zipfile.ZipFile(stream) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                cause = f"the workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GB"
                raise InputError(name, cause, "Save it as CSV, which has no limit.")
        return openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)


def _first_rows(sheet: Any, name: str) -> list[Cells]:
    return [*islice((cells for _, cells in _rows(sheet, name) if not is_blank(cells)), HEADER_ROWS)]


def _rows(sheet: Any, name: str, width: int = 0) -> Iterator[tuple[int, Cells]]:
    """The rows, with at least `width` cells each, since empty cells at a row's end are not saved."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs state too small a size, and the rest would be cut off.
    with _workbook_errors(name):
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = [_whole_characters(unescape(value)) if isinstance(value, str) else value for value in values]
            yield number, cells + [None] * (width - len(cells))


def _whole_characters(text: str) -> str:
    """Escapes such as `_x000D_` count UTF-16 units, so two of them may be one character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
