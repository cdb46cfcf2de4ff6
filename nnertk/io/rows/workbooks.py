"""The sheets of an Excel workbook and their rows, through openpyxl."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

from nnertk.errors import InputError, first_line
from nnertk.io import signatures
from nnertk.io.extras import import_extra
from nnertk.io.rows import Cells, Row, is_blank, within_limit
from nnertk.io.rows.headers import HEADER_ROWS
from nnertk.io.source import Source

MAX_UNPACKED_BYTES = 2**30
"""The rows stream, but a workbook's texts are in one table, which is read whole."""


class Sheet:
    def __init__(self, worksheet: Any, workbook_name: str) -> None:
        worksheet.reset_dimensions()  # Some programs state too small a size, and the rest would be cut off.
        self._worksheet = worksheet
        self.title: str = worksheet.title
        self.is_visible: bool = worksheet.sheet_state == "visible"
        self.name = workbook_name
        """For messages. It includes the title, if the workbook has several sheets."""
        self.first_rows = list(islice((cells for cells in self._cells() if not is_blank(cells)), HEADER_ROWS))

    def rows(self) -> Iterator[Row]:
        """Each is at least as wide as the first rows, since empty cells at a row's end are not saved."""
        width = max(map(len, self.first_rows))
        for number, cells in enumerate(self._cells(), 1):
            padding = [None] * (width - len(cells))
            yield number, within_limit([*cells, *padding], f"{self.name}:{number}")

    def _cells(self) -> Iterator[Cells]:
        from openpyxl.utils.escape import unescape

        with _workbook_errors(self.name):
            for values in self._worksheet.iter_rows(values_only=True):
                yield [_whole_characters(unescape(value)) if isinstance(value, str) else value for value in values]


def is_workbook(source: Source) -> bool:
    """Archives are opened before they are sources, so any other zip is taken for a workbook."""
    return source.first_bytes.startswith(signatures.ZIP)


@contextmanager
def open_sheets(source: Source) -> Iterator[list[Sheet]]:
    """The sheets that are not empty, hidden ones included. Their rows can be read inside the block."""
    with source.open_seekable() as stream, closing(_load(stream, source.name)) as workbook:
        sheets = [Sheet(worksheet, source.name) for worksheet in workbook.worksheets]
        filled = [sheet for sheet in sheets if sheet.first_rows]
        if len(filled) > 1:
            for sheet in filled:
                sheet.name = f"{source.name}[{sheet.title}]"
        yield filled


def _load(stream: IO[bytes], name: str) -> Any:
    openpyxl = import_extra("openpyxl", "tables", name)
    with _workbook_errors(name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of styles, which are not read.
        with zipfile.ZipFile(stream) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                cause = f"the workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**30} GB"
                raise InputError(name, cause, "Save it as CSV, which has no limit.")
        return openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)


@contextmanager
def _workbook_errors(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        cause = f"this is not an .xlsx workbook, or it is damaged ({first_line(error)})"
        raise InputError(name, cause, "Save it again as .xlsx or CSV. If it is an archive, unpack it.") from None


def _whole_characters(text: str) -> str:
    """Escapes such as `_x000D_` count UTF-16 units, so two of them may be one character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
