"""Tables, and users' text made safe for a spreadsheet or a terminal."""

import csv
import io
from collections.abc import Iterable

import regex

_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\p{Cs}]")
_NOT_LAYOUT = regex.compile(r"(?![\t\r\n])[\p{Cc}\p{Cs}]")
_NUMBER_OR_DASH = regex.compile(r"[+-][0-9.,]+([eE][+-]?[0-9]+|%)?|-")


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that it cannot drive the terminal."""
    return str(_UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text))


def spreadsheet_safe(text: str, keeps_lines: bool = False) -> str:
    """The text, with a quote before it if a spreadsheet would run it as a formula."""
    text = _NOT_LAYOUT.sub(lambda match: printable(match[0]), text) if keeps_lines else printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def spreadsheet_rows(rows: Iterable[Iterable[object]], delimiter: str, keeps_lines: bool = False) -> str:
    """With `keeps_lines`, a cell keeps its line breaks, tabs and direction marks, since it holds a whole text."""
    text = io.StringIO()
    safe = ([spreadsheet_safe(cell, keeps_lines) if isinstance(cell, str) else cell for cell in row] for row in rows)
    line_end = "\r\n" if keeps_lines else "\n"  # The writer quotes a cell that holds a character of this.
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows(safe)
    return text.getvalue()


def row_ending(cells: Iterable[str | None], delimiter: str, keeps_lines: bool) -> str:
    """The user's cells, each after a delimiter, and a line feed. A number keeps its sign, since it runs nothing."""
    ending = ""
    for cell in cells:
        text = cell or ""
        if not _NUMBER_OR_DASH.fullmatch(text):
            text = spreadsheet_safe(text, keeps_lines)
        if any(mark in text for mark in (delimiter, '"', "\r", "\n")):
            text = '"' + text.replace('"', '""') + '"'
        ending += delimiter + text
    return ending + "\n"
