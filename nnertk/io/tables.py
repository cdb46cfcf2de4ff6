"""Tables, and users' text made safe for a spreadsheet or a terminal."""

import csv
import io
from collections.abc import Iterable

import regex

_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\p{Cs}]")


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that it cannot drive the terminal."""
    return str(_UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text))


def spreadsheet_safe(text: str) -> str:
    """The text, with a quote before it if a spreadsheet would run it as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def spreadsheet_rows(rows: Iterable[Iterable[object]], delimiter: str) -> str:
    text = io.StringIO()
    safe = ([spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(safe)
    return text.getvalue()
