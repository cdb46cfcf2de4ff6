"""A term list: a term on each line, and after a tab or a comma its type."""

import csv
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from nnertk.errors import InputError, normalize_name, plural
from nnertk.io.reading import input_name, read_lines

_SAMPLE_LINES, _HEADER_LINES = 1_000, 5
_TERM_NAMES = ("term", "terms", "name", "text", "phrase", "pattern", "word", "mention", "entity", "synonym")
_TYPE_NAMES = ("type", "types", "label", "category", "class", "tag", "entitytype", "entity")
_SHAPE = "Write a term on each line, then a tab and its type."


class Term(NamedTuple):
    text: str
    type: str | None
    place: str


class _Layout(NamedTuple):
    term: int = 0
    type: int | None = 1
    width: int = 2
    header: int = 0
    """The number of the header's line, or 0."""


def read_terms(path: Path, report: Callable[[str], None]) -> Iterator[Term]:
    """Streams. A term with no type has None."""
    name, lines = input_name(path), ((number, line) for number, line in read_lines(path) if line.strip(" \t,;"))
    sample = [*islice(lines, _SAMPLE_LINES)]
    delimiter = _delimiter([line for _, line in sample], path)
    layout = _layout([(number, _cells(line, delimiter)) for number, line in sample])
    if layout.header:
        titles = sum(number < layout.header for number, _ in sample)
        above = f", and left out {plural(titles, 'line')} above it" if titles else ""
        report(f"{name}: read line {layout.header} as the header{above}.")
    for number, line in chain(sample, lines):
        if number <= layout.header:
            continue
        cells, place = _cells(line, delimiter), f"{name}:{number}"
        if any(cells[layout.width :]):
            remedy = "Quote a term that holds the separator, or name the columns term and type in a header."
            raise InputError(place, f"the line has {len(cells)} cells, not {layout.width}", remedy)
        cells += [""] * layout.width
        if not cells[layout.term]:
            raise InputError(place, "the line has no term", _SHAPE)
        yield Term(cells[layout.term], None if layout.type is None else cells[layout.type] or None, place)


def _delimiter(lines: list[str], path: Path) -> str | None:
    """A tab, if any line has one. Terms may hold commas, so another must part most lines, or the file be a CSV."""
    counts = {delimiter: sum(len(_cells(line, delimiter)) > 1 for line in lines) for delimiter in ";|,"}
    best = max(counts, key=counts.__getitem__)
    after_tabs = [line.rpartition("\t")[2] for line in lines if "\t" in line]
    # A few tabs may lie inside the terms of another separator's lines.
    are_stray = len(after_tabs) < len(lines) / 2 < counts[best] and all(best in rest for rest in after_tabs)
    if after_tabs and not are_stray:
        return "\t"
    if counts[best] > len(lines) / 2:
        return best
    return (best if counts[best] else ",") if ".csv" in map(str.lower, path.suffixes) else None


def _cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return [line.strip()]
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # The quote is part of the term.
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def _layout(rows: list[tuple[int, list[str]]]) -> _Layout:
    """By the header, if there is one. It names the types' column with a word that is no type further down."""
    for position, (number, cells) in enumerate(rows[:_HEADER_LINES]):
        names = [*map(normalize_name, cells)]
        if position == 0 and names in (["term"], ["terms"]):
            return _Layout(header=number)
        type_ = next((names.index(name) for name in _TYPE_NAMES if name in names), None)
        if type_ is None or any(own[type_ : type_ + 1] == [cells[type_]] for other, own in rows if other != number):
            continue
        term = next((names.index(name) for name in _TERM_NAMES if name in names and names.index(name) != type_), None)
        if term is not None and not any(len(own) > 1 and own[1] for _, own in rows[:position]):
            return _Layout(term, type_, len(names), number)
        if position == 0 and type_ == 1:
            return _Layout(0, 1, len(names), number)
    return _Layout()
