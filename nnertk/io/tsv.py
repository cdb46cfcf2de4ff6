"""Predictions as a table with a row for each mention, which opens safely in a spreadsheet."""

from nnertk.data.records import Record
from nnertk.io.escaping import spreadsheet_rows

HEADER = b"document\tsource\ttype\ttext\tscore\tchar_start\tchar_end\tstart\tend\n"


def encode_rows(record: Record) -> bytes:
    names, entities = (record.document_name, record.place), record.entities or ()
    rows = ((*names, e.type, e.text, e.score, e.char_start, e.char_end, e.start, e.end) for e in entities)
    return spreadsheet_rows(rows, "\t").encode()
