"""The rows of a CSV or TSV file, as a stream."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO

from nnertk.errors import InputError
from nnertk.io import reading
from nnertk.io.rows import HEADER_ROWS, Columns, Row, is_blank

_DELIMITERS = "\t,;|"
_NO_DELIMITER = "\0"
"""For a table of one column, whose commas are part of its texts."""
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 2**20


def delimited_rows(stream: IO[bytes], name: str, columns: Columns) -> Iterator[Row]:
    """Each row, with the number of its first line. Line ends inside a cell stay as they are."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * reading.MAX_LINE_BYTES + 2))
    text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")
    lines = iter(partial(text.readline, reading.MAX_LINE_BYTES + 1), "")
    sample, size = [], 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARACTERS:
            break
    delimiter = _delimiter(sample, name, columns)
    for number, cells in _rows(chain(sample, lines), delimiter, _is_padded(sample, delimiter, columns), name):
        try:
            if not isinstance(cells, InputError):  # Bytes that are not UTF-8 spoil only their own row.
                reading.decode_utf8(" ".join(cells).encode(errors="surrogateescape"), name, number)
            yield number, cells
        except InputError as error:
            yield number, error


def _delimiter(sample: list[str], name: str, columns: Columns) -> str:
    """The one that parts the named column from others, or else the one that gives the first rows the same width."""
    tables = {delimiter: _first_rows(sample, delimiter, is_padded=True) for delimiter in _DELIMITERS}
    headers = {delimiter: columns.find_header(rows) for delimiter, rows in tables.items()}
    if named := {key: len(tables[key][index]) for key, index in headers.items() if index is not None}:
        best = max(named, key=named.__getitem__)
        return best if named[best] > 1 else _NO_DELIMITER
    widths = {key: [*map(len, rows)] for key, rows in tables.items() if any(len(cells) > 1 for cells in rows)}
    even = [delimiter for delimiter in widths if len(set(widths[delimiter])) == 1]
    if even[:1] == ["\t"] or len(even) == 1:
        return even[0]
    if not widths:
        return _NO_DELIMITER
    if columns.content == "1" or (even and columns.content.isdecimal()):
        remedy = "Give the table a header, and name the column. For a text a line, use --from lines."
        raise InputError(name, "the first rows do not show what the delimiter is", remedy)
    return max(widths, key=lambda delimiter: sum(width > 1 for width in widths[delimiter]))


def _is_padded(sample: list[str], delimiter: str, columns: Columns) -> bool:
    """Whether the header has a space after each delimiter. Otherwise a cell's first spaces are part of its text."""
    rows = _first_rows(sample, delimiter, is_padded=False) or [[]]
    later_cells = rows[columns.find_header(rows) or 0][1:]
    return bool(later_cells) and all(cell.startswith(" ") for cell in later_cells)


def _first_rows(sample: list[str], delimiter: str, is_padded: bool) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(sample, delimiter=delimiter, skipinitialspace=is_padded)
        rows.extend(islice((cells for cells in reader if not is_blank(cells)), HEADER_ROWS))
    return rows


def _rows(lines: Iterator[str], delimiter: str, is_padded: bool, name: str) -> Iterator[Row]:
    """A stray quote spoils only its own line: the lines that it swallowed are read again."""
    again: deque[str] = deque()
    taken: list[str] = []
    number, last_fault = 1, 0

    def row_lines() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            if (size := size + len(line)) > reading.MAX_LINE_BYTES:
                cause = f"the row is longer than the limit of {reading.MAX_LINE_BYTES // 2**20} MB"
                raise InputError(f"{name}:{number}", cause, "No later row is read. Close its quote, or split it.")
            yield line

    while True:
        try:
            reader = csv.reader(row_lines(), delimiter=delimiter, skipinitialspace=is_padded, strict=True)
            if (cells := next(reader, None)) is None:
                return
            yield number, cells
        except csv.Error:
            end = number + len(taken) - 1
            if end > last_fault:  # Lines that fail a second time in the same place are given up, to keep time linear.
                again.extendleft(reversed(taken[1:]))
                del taken[1:]
            last_fault = end
            if delimiter == "\t" and len(taken) == 1:  # Many programs write TSV with no quoting at all.
                yield number, taken[0].rstrip("\r\n").split("\t")
            else:
                extent = f", which spoils the lines up to {end}" if len(taken) > 1 else ""
                cause = f"a cell starts with a quote and does not end with one{extent}"
                yield number, InputError(f"{name}:{number}", cause, 'Quote the whole cell, with "" for each " in it.')
        number += len(taken)
        taken.clear()
