"""The first bytes of binary tables, by which none is mistaken for text in a wrong encoding."""

from nnertk.errors import InputError

PARQUET = b"PAR1\x15"
"""A text may start with PAR1, which is a protein, so the first byte of Parquet's own data is included."""
ARROW_FILE = b"ARROW1\0\0"
ARROW_STREAM = b"\xff\xff\xff\xff"
ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"

_AS_TABLE = "`nnertk predict` reads it, with --field text=COLUMN. For annotations, write JSONL with `nnertk convert`."
_BINARY = {
    PARQUET: ("a Parquet file", _AS_TABLE),
    ARROW_FILE: ("an Arrow file", _AS_TABLE),
    ARROW_STREAM: ("an Arrow file", _AS_TABLE),
    ZIP: ("an Excel workbook or another zip archive", _AS_TABLE),
    _OLD_OFFICE: ("an old or encrypted Office file", "Save it as CSV, or as .xlsx with no password."),
}


def refuse_binary(head: bytes, name: str) -> None:
    """Refuse a file that starts as a binary table does, where text is needed."""
    for signature, (kind, remedy) in _BINARY.items():
        if head.startswith(signature):
            raise InputError(name, f"this is {kind}, not text", remedy)
