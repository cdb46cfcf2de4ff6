"""How a column file is read: its delimiter, its header, and the role of each column."""

import re
from typing import NamedTuple

from nnertk.converters.columns.rows import WHITESPACE, ColumnRow, cell_at
from nnertk.converters.columns.tags import (
    OUTSIDE,
    PREFIXED,
    join_types,
)

DOCUMENT_START = "-DOCSTART-"


class Layout(NamedTuple):
    """How to read a file. Columns count from 0."""

    delimiter: str = WHITESPACE
    header: ColumnRow = (0, [])
    width: int = 2
    """Of a usual row."""
    token: int = 0
    tags: tuple[int, ...] = ()
    """A column for each layer. Empty when the file is not of this kind."""
    open_ended: bool = True
    """Every cell from the first tag on is a tag, so a row may have more or fewer of them."""
    spelling: re.Pattern[str] = PREFIXED
    outside: frozenset[str] = OUTSIDE
    spaced: bool = False
    """Spaces part the cells, and so also the words of a type."""
    types: int | None = None
    """The column of types, where the tags are only letters."""
    scores: int | None = None
    """The column of a tagger's score for each tag."""
    pos: int | None = None
    chunks: tuple[int, ...] = ()
    sentence: tuple[int, ...] = ()
    """A new value in one of these columns starts a sentence."""
    blank_lines: bool = True
    """A blank line ends a sentence. In a table with a named column of ids, it is only an empty row."""
    id: int | None = None
    hipe: bool = False
    misc: int | None = None
    """HIPE's column of flags."""
    numbered: bool = False
    """The first column holds numbers, and not the tokens."""
    numbered_spans: bool = False
    """The tag columns number the mentions, as in `1:PERSON`."""
    characters: bool = False
    """A row is a character, and one with an empty token is a space."""
    ambiguity: str = ""
    """Why the tag columns cannot be taken for layers unless the user says so."""
    format: str = ""
    """The name under which the file is detected, if it is."""


def tag_cells(cells: list[str], layout: Layout) -> list[str]:
    """A row's cells that should be tags. Fewer than the layout has, if the row ends early."""
    first = layout.tags[0]
    if layout.types is not None:
        letter = cell_at(cells, first)
        if letter and letter not in layout.outside:
            return [f"{letter}-{cell_at(cells, layout.types)}"]
    if layout.spaced and len(cells) > first + 1:
        if cells[first - 2 : first] == ["-X-", "_"]:  # Label Studio writes one tag, whatever its words look like.
            return [" ".join(cells[first:])]
        if layout.open_ended:
            return join_types(cells[first:])
        surplus = len(cells) - layout.width
        if len(layout.tags) == 1 and surplus > 0:
            return join_types(cells[first : first + surplus + 1])[:1]
    return cells[first:] if layout.open_ended else [cells[column] for column in layout.tags if column < len(cells)]
