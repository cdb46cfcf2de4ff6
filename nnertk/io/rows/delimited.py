"""The rows of CSV and TSV, as a stream."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice

from nnertk.errors import InputError
from nnertk.io import reading
from nnertk.io.rows import Row, is_blank, within_limit
from nnertk.io.rows.headers import HEADER_ROWS, find_header
from nnertk.io.source import Source

_DELIMITERS = "\t,;|"
_NO_DELIMITER = "\0"
"""For a table of one column, whose commas are part of its texts."""
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 2**20


def delimited_rows(source: Source, column: str) -> Iterator[Row]:
    """Each row, numbered by its first line. `column`, a name or a number, helps to find the delimiter."""
    with source.open() as stream, closing(io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")) as text:
        lines = iter(partial(text.readline, reading.MAX_LINE_BYTES + 1), "")
        sample = _take_sample(lines)
        delimiter = _detect_delimiter(sample, column, source.name)
        is_padded = _is_padded(sample, delimiter, column)
        for number, cells in split_delimited(chain(sample, lines), delimiter, is_padded, source.name):
            if isinstance(cells, InputError):
                yield number, cells
                continue
            try:
                reading.decode_utf8(" ".join(cells).encode(errors="surrogateescape"), source.name, number)
            except InputError as error:  # Bytes that are not UTF-8 spoil only their own row.
                yield number, error
            else:
                yield number, within_limit(cells, f"{source.name}:{number}")


def split_delimited(
    lines: Iterable[str], delimiter: str, is_padded: bool, name: str
) -> Iterator[tuple[int, list[str] | InputError]]:
    """The rows of lines that have their line ends. Inside a quoted cell, those stay as they are.

    A stray quote spoils only its own line: the lines that it swallowed are read again.
    """
    unread = iter(lines)
    to_read_again: deque[str] = deque()
    row_lines: list[str] = []
    number = 1
    last_fault = 0

    def feed() -> Iterator[str]:
        size = 0
        while line := to_read_again.popleft() if to_read_again else next(unread, ""):
            size = size + len(line) if row_lines else len(line)
            row_lines.append(line)
            if size > reading.MAX_LINE_BYTES:
                remedy = "No later row is read. Close its quote, or split it."
                raise reading.too_long_error(f"{name}:{number}", "row", remedy)
            if size > csv.field_size_limit():  # The limit is the whole process's, so it is raised only if need be.
                csv.field_size_limit(size)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=is_padded, strict=True):
                yield number, cells
                number += len(row_lines)
                row_lines.clear()
            return
        except csv.Error:
            last_line = number + len(row_lines) - 1
            if last_line > last_fault:  # Lines that fail twice in the same place are given up, to keep time linear.
                to_read_again.extendleft(reversed(row_lines[1:]))
                del row_lines[1:]
            last_fault = last_line
        if len(row_lines) > 1:
            yield number, unclosed_quote_error(f"{name}:{number}", f", which spoils the lines up to {last_line}")
        elif delimiter == "\t":  # Many programs write TSV with no quoting at all.
            yield number, row_lines[0].rstrip("\r\n").split("\t")
        else:
            yield number, unclosed_quote_error(f"{name}:{number}")
        number += len(row_lines)
        row_lines.clear()


def unclosed_quote_error(place: str, extent: str = "") -> InputError:
    remedy = 'Quote the whole cell, with "" for each " in it. A lone quotation mark is written as """".'
    return InputError(place, f"a quoted cell is not closed where it should be{extent}", remedy)


def _take_sample(lines: Iterator[str]) -> list[str]:
    sample = []
    size = 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS:
            break
    return sample


def _detect_delimiter(sample: list[str], column: str, name: str) -> str:
    """The one that parts the named column from others, or else the one that gives the first rows the same width."""
    header_widths = {}
    row_widths = {}
    for delimiter in _DELIMITERS:
        rows = _first_rows(sample, delimiter, is_padded=True)
        header = find_header(rows, column)
        if header is not None:
            header_widths[delimiter] = len(rows[header])
        if any(len(cells) > 1 for cells in rows):
            row_widths[delimiter] = [len(cells) for cells in rows]

    if header_widths:
        widest = max(header_widths, key=lambda delimiter: header_widths[delimiter])
        return widest if header_widths[widest] > 1 else _NO_DELIMITER
    if not row_widths:
        return _NO_DELIMITER
    even = [delimiter for delimiter, widths in row_widths.items() if len(set(widths)) == 1]
    if "\t" in even or len(even) == 1:
        return even[0]
    if column == "1" or (even and column.isdecimal()):
        remedy = "Give the table a header, and name the column. For a text a line, use --from lines."
        raise InputError(name, "the first rows do not show what the delimiter is", remedy)
    return max(row_widths, key=lambda delimiter: sum(width > 1 for width in row_widths[delimiter]))


def _is_padded(sample: list[str], delimiter: str, column: str) -> bool:
    """Whether the header has a space after each delimiter. Otherwise a cell's first spaces are part of its text."""
    rows = _first_rows(sample, delimiter, is_padded=False)
    if not rows:
        return False
    header = rows[find_header(rows, column) or 0]
    return len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])


def _first_rows(sample: list[str], delimiter: str, is_padded: bool) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(sample, delimiter=delimiter, skipinitialspace=is_padded)
        rows.extend(islice((cells for cells in reader if not is_blank(cells)), HEADER_ROWS))
    return rows
