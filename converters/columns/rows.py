"""The lines of a column file, split into cells."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress

from nnertk.errors import InputError
from nnertk.io.rows.delimited import split_delimited

WHITESPACE = ""
"""The delimiter of CoNLL: tabs in a line that has any, and otherwise spaces. Nothing is quoted."""

ColumnRow = tuple[int, list[str]]
"""A line's number and cells, without the empty ones at its end. A blank line has none."""


def split_rows(lines: Iterable[tuple[int, str]], delimiter: str, name: str, width: int = 0) -> Iterator[ColumnRow]:
    """The rows of lines numbered from 1. A line that starts with a space and falls short of `width` has no token."""
    if delimiter == WHITESPACE:
        return ((number, _split_conll(line, width)) for number, line in lines)
    if delimiter == "\t":
        return ((number, _trimmed(_split_tsv(line))) for number, line in lines)
    return _csv_rows(lines, delimiter, name)


def cell_at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def column_of(table: Iterable[list[str]], column: int) -> list[str]:
    return [cells[column] if column < len(cells) else "" for cells in table]


def _split_conll(line: str, width: int) -> list[str]:
    """Other whitespace than tabs and spaces may be part of a token."""
    line = line.rstrip(" \t")
    if not line or line.isspace():
        return []
    if "\t" in line:
        return [cell.strip(" ") for cell in line.split("\t")] if " " in line else line.split("\t")
    cells = [cell for cell in line.split(" ") if cell]
    return ["", *cells] if line[0] == " " and len(cells) == width - 1 else cells


def _split_tsv(line: str) -> list[str]:
    """A spreadsheet quotes its cells and a script does not, so a quotation mark that opens no cell is a token."""
    cells = line.split("\t")
    if '"' in line:
        with suppress(csv.Error):
            unquoted = next(csv.reader([line], delimiter="\t", strict=True))
            if len(unquoted) == len(cells):
                return unquoted
    return cells


def _csv_rows(lines: Iterable[tuple[int, str]], delimiter: str, name: str) -> Iterator[ColumnRow]:
    """A stray quote stops the reading, since its row's place in a sentence cannot be known."""
    for number, cells in split_delimited((f"{line}\n" for _, line in lines), delimiter, True, name):
        if isinstance(cells, InputError):
            raise cells
        yield number, _trimmed(cells)


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
