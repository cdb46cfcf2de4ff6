"""Binary tables, known by their first bytes, so that none is mistaken for text in a wrong encoding."""

from nnertk.errors import InputError

PARQUET, ZIP = b"PAR1\x15", b"PK\x03\x04"
"""A text may start with PAR1, which is a protein, so the first byte of Parquet's own data is included."""

_AS_TABLE = "`nnertk predict` reads it, with --field text=COLUMN. For annotations, write JSONL with `nnertk convert`."
_BINARY = {
    PARQUET: ("a Parquet file", _AS_TABLE),
    ZIP: ("an Excel workbook or another zip archive", "Save the sheet as CSV, or unpack the archive."),
    b"\xd0\xcf\x11\xe0": ("an old or encrypted Office file", "Save it as CSV, or as .xlsx with no password."),
    b"ARROW1\0\0": ("an Arrow file", "Save it as Parquet or JSONL."),
}


def refuse_binary(head: bytes, name: str) -> None:
    """Refuse a file that starts as a binary table does, where text is needed."""
    for signature, (kind, remedy) in _BINARY.items():
        if head.startswith(signature):
            raise InputError(name, f"this is {kind}, not text", remedy)
