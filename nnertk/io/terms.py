"""A term list: a term on each line, and after a tab or a comma its type.

A header may name more columns. A line is a regular expression only if it has one in the column `regex`, and no term.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from nnertk.data import Entity
from nnertk.errors import InputError, normalize_name, plural
from nnertk.io.reading import input_name, read_lines

RULE_KEY = "rule"
"""The key of an entity that names the line which found it."""

_SAMPLE_LINES = 1_000
_HEADER_LINES = 5
_TERM_NAMES = ("term", "terms", "name", "text", "phrase", "pattern", "word", "mention", "entity", "synonym")
_TYPE_NAMES = ("type", "types", "label", "category", "class", "tag", "entitytype", "entity")
_REGEX_NAMES = ("regex", "regexp", "regularexpression")
_RESERVED_KEYS = frozenset({*Entity.__struct_fields__, RULE_KEY})
_OPEN_REPEAT = re.compile(r"(?<!\\)\{[0-9]*$")
_PATTERN_SHAPE = "For a regular expression, name the columns term, type and regex, and leave the line's term empty."
_SHAPE = "Write a term on each line, then a tab and its type."
_MOST_LINES_IN_A_ROW = 50
_COMMA_IN_A_NAME = re.compile(r"[0-9]['\u2032]*(?:[A-Za-z]|alpha|beta)?,[0-9]|(?:^|[\s(-])[NOSnop]'?,[NOSnop]'*-")
"""As in 1,25-dihydroxyvitamin, 2',3'-dideoxy, 20,000 Leagues and N,N-dimethyl."""

_Line = tuple[int, str]
Columns = Sequence[tuple[str, str]]
"""The name and the value of each of a line's other cells."""


class Term(NamedTuple):
    text: str
    type: str | None
    place: str
    is_pattern: bool = False
    columns: Columns = ()


class _Layout(NamedTuple):
    term: int = 0
    type: int | None = 1
    width: int = 2
    header: int = 0
    """The number of the header's line, or 0."""
    titles: Sequence[str] = ()
    """The header's cells."""

    @property
    def regex(self) -> int | None:
        """The column of regular expressions."""
        named = (index for index, title in enumerate(self.titles) if normalize_name(title) in _REGEX_NAMES)
        return next((index for index in named if index != self.term), None)

    def other_columns(self) -> dict[int, str]:
        """The key that a match gets for each other column that has a title, by the column's index."""
        own = (self.term, self.type, self.regex)
        keys: dict[int, str] = {}
        for index, title in enumerate(self.titles):
            if index in own or not title:
                continue
            key = f"source_{title}" if title in _RESERVED_KEYS else title
            while key.casefold() in map(str.casefold, keys.values()):
                key = f"{key}_{index + 1}"
            keys[index] = key
        return keys


class _TermRow(NamedTuple):
    number: int
    """Of its first line."""
    text: str
    cells: list[str]


def read_terms(path: Path, report: Callable[[str], None]) -> Iterator[Term]:
    """Streams. A term with no type has None."""
    name = input_name(path)
    lines = read_lines(path)
    sample = list(islice(lines, _SAMPLE_LINES))
    delimiter = _delimiter(sample, path)
    first_rows = list(_rows(sample, delimiter))
    layout = _layout([(row.number, row.cells) for row in first_rows])
    if layout.header:
        titles = sum(row.number < layout.header for row in first_rows)
        above = f", and left out {plural(titles, 'line')} above it" if titles else ""
        report(f"{name}: read line {layout.header} as the header{above}.")
    if layout.titles and normalize_name(layout.titles[layout.term]) in _REGEX_NAMES:
        report(f"{name}: read the column '{layout.titles[layout.term]}' as literal terms. {_PATTERN_SHAPE}")
    regex_column = layout.regex
    other_columns = layout.other_columns()
    lines_with_both = []
    commas = _Commas([row for row in first_rows if row.number > layout.header])
    for row in _rows(chain(sample, lines), delimiter):
        if row.number <= layout.header:
            continue
        place = f"{name}:{row.number}"
        cells = row.cells + [""] * layout.width
        pattern = "" if regex_column is None else cells[regex_column]
        is_pattern = bool(pattern) and not cells[layout.term]
        if is_pattern:
            _check_pattern_is_whole(pattern, row, layout, delimiter, place)
        elif pattern:
            lines_with_both.append(row.number)
        if any(row.cells[layout.width :]):
            remedy = "Quote a term that holds the separator, or name the columns term and type in a header."
            raise InputError(place, f"the line has {len(row.cells)} cells, not {layout.width}", remedy)
        if delimiter == "," and (layout.term, layout.type) == (0, 1) and commas.may_be_in_the_term(row):
            cause = f"this may be one term with no type, or the term {row.cells[0]!r} of type {row.cells[1]!r}"
            raise InputError(place, cause, "Put quotes around the term, or part terms from types with tabs.")
        text = cells[layout.term] or pattern
        if not text:
            raise InputError(place, "the line has no term", _SHAPE)
        type_ = "" if layout.type is None else cells[layout.type]
        columns = [(key, cells[index]) for index, key in other_columns.items()]
        yield Term(text, type_ or None, place, is_pattern, columns)
    if lines_with_both:
        note = f"read only the literal term of {plural(len(lines_with_both), 'line')} with a regex too"
        report(f"{name}:{lines_with_both[0]}: {note}. {_PATTERN_SHAPE}")


def _check_pattern_is_whole(pattern: str, row: _TermRow, layout: _Layout, delimiter: str, place: str) -> None:
    """Refuse a regular expression that the separator may have cut, as a comma cuts `a{2,3}`."""
    if delimiter == "\t":
        return
    is_cut = len(row.cells) > layout.width
    if f"{pattern}{delimiter}" in row.text:  # It is not quoted, and a cell follows.
        is_cut = is_cut or delimiter == "|" or bool(_OPEN_REPEAT.search(pattern))
    if is_cut:
        cause = f"the regular expression may go on past the separator '{delimiter}'"
        raise InputError(place, cause, "Put quotes around it, or part the columns with tabs.")


class _Commas:
    """Tells a line whose comma may belong to its term, by how the first rows are written."""

    def __init__(self, rows: list[_TermRow]) -> None:
        typed = [row for row in rows if len(row.cells) > 1 and row.cells[1]]
        tight = Counter(row.cells[1].casefold() for row in typed if ", " not in row.text)
        self._types = set(tight)
        self._is_tight = max(tight.values(), default=0) > 1 and 2 * tight.total() > len(typed)
        self._has_numbered_types = 2 * sum(row.cells[1].isdecimal() for row in typed) > len(typed)

    def may_be_in_the_term(self, row: _TermRow) -> bool:
        if len(row.cells) != 2 or not row.cells[1] or '"' in row.text:
            return False
        if ", " in row.text:  # Washington, D.C.
            return self._is_tight and row.cells[1].casefold() not in self._types
        return bool(_COMMA_IN_A_NAME.search(row.text)) and not (self._has_numbered_types and row.cells[1].isdecimal())


def _delimiter(sample: list[_Line], path: Path) -> str:
    """A tab, if any line has one. Terms may hold commas, so another must part most lines, or the file be a CSV."""
    tables = {delimiter: list(_rows(sample, delimiter)) for delimiter in ";|,"}
    counts = {delimiter: sum(len(row.cells) > 1 for row in rows) for delimiter, rows in tables.items()}
    best = max(counts, key=counts.__getitem__)
    half = len(tables[best]) / 2
    after_tabs = [row.text.rpartition("\t")[2] for row in tables[best] if "\t" in row.text]
    # A few tabs may lie inside the terms of another separator's lines.
    are_stray = len(after_tabs) < half < counts[best] and all(best in rest for rest in after_tabs)
    if after_tabs and not are_stray:
        return "\t"
    if counts[best] > half:
        return best
    if ".csv" not in map(str.lower, path.suffixes):
        return "\t"
    return best if counts[best] else ","


def _rows(lines: Iterable[_Line], delimiter: str) -> Iterator[_TermRow]:
    """The rows that are not blank. A quoted cell may run over lines; a quote that opens none is part of its term."""
    lines = iter(lines)
    ahead: deque[_Line] = deque()
    while line := ahead.popleft() if ahead else next(lines, None):
        number, text = line
        if not text.strip(" \t,;"):
            continue
        cells = _cells([text], delimiter)
        if cells is None:
            ahead.extend(islice(lines, _MOST_LINES_IN_A_ROW - len(ahead)))
            texts = [text, *(later for _, later in ahead)]
            if length := _lines_in_row(texts, delimiter):
                cells = _cells(texts[:length], delimiter)
                text = "\n".join(texts[:length])
                for _ in range(length - 1):
                    ahead.popleft()
        yield _TermRow(number, text, [cell.strip() for cell in cells or text.split(delimiter)])


def _lines_in_row(lines: list[str], delimiter: str) -> int:
    """How many lines the first row takes, or 0 if its quotes are not a cell's. No cell holds a tab and a line break."""
    for length in range(2, len(lines) + 1):
        if cells := _cells(lines[:length], delimiter):
            return 0 if any("\t" in cell and "\n" in cell for cell in cells) else length
    return 0


def _cells(lines: list[str], delimiter: str) -> list[str] | None:
    """The first row's cells, or None if its quotes do not close well within these lines."""
    try:
        return next(csv.reader(["\n".join(lines)], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _layout(rows: list[tuple[int, list[str]]]) -> _Layout:
    """By the header, if there is one. It names the types' column with a word that is no type further down."""
    for position, (number, cells) in enumerate(rows[:_HEADER_LINES]):
        names = list(map(normalize_name, cells))
        if position == 0 and names in (["term"], ["terms"]):
            return _Layout(header=number)
        type_ = next((names.index(name) for name in _TYPE_NAMES if name in names), None)
        if type_ is None or any(row[type_ : type_ + 1] == [cells[type_]] for other, row in rows if other != number):
            continue
        term = next((names.index(name) for name in _TERM_NAMES if name in names and names.index(name) != type_), None)
        if term is not None and not any(len(row) > 1 and row[1] for _, row in rows[:position]):
            return _Layout(term, type_, len(names), number, cells)
        if position == 0 and type_ == 1:
            return _Layout(0, 1, len(names), number, cells)
    return _Layout()
