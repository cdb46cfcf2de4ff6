"""A workbook with a token a row. Each sheet is read as the CSV file that it would be saved as."""

import csv
import io
from functools import lru_cache, partial

from nnertk.errors import InputError
from nnertk.io.rows import cell_text
from nnertk.io.rows.workbooks import Sheet, open_sheets
from nnertk.io.source import Source

SHEETS_LEFT_OUT = "sheets that are hidden or have no records, left out"


@lru_cache(maxsize=1)
def sheets_as_csv(workbook: Source) -> tuple[list[Source], list[str]]:
    """A source for each visible sheet, and the names of the hidden ones."""
    visible = []
    hidden = []
    with open_sheets(workbook) as sheets:
        for sheet in sheets:
            if not sheet.is_visible:
                hidden.append(sheet.name)
                continue
            relative = workbook.relative
            if len(sheets) > 1:
                relative = relative.with_name(f"{relative.stem}[{sheet.title}].xlsx")
            visible.append(Source(sheet.name, relative, partial(io.BytesIO, _as_csv(sheet))))
    return visible, hidden


def _as_csv(sheet: Sheet) -> bytes:
    """One line a row, so that a message's line is the row's number. A line break in a cell becomes a space."""
    text = io.StringIO()
    writer = csv.writer(text)
    for _, cells in sheet.rows():
        if isinstance(cells, InputError):
            raise cells
        writer.writerow(" ".join(cell_text(cell).splitlines()) for cell in cells)
    return text.getvalue().encode()
