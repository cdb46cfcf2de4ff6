"""A detected layout of columns, as the flags that would give the same records."""

from contextlib import suppress

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.columns.layout import Layout
from nnertk.errors import InputError
from nnertk.io.fields import Fields, field_flags
from nnertk.io.source import Source


def layout_flags(source: Source, layout: Layout, given: Fields) -> list[str]:
    """The fullest flags under which the file has this layout, or none.

    Naming a column can change more than its role. For one, blank lines end no sentence once the ids are named.
    """
    tokens = _fields("tokens", (layout.token,), layout)
    tags = _fields("tags", layout.tags, layout)
    if layout.hipe and "tags" not in dict(given):  # Naming them would keep the fine types.
        tags = ()
    sentences = _fields("sentence", layout.sentence, layout)
    documents = _fields("id", () if layout.id is None else (layout.id,), layout)
    for fields in (tokens + tags + sentences + documents, tokens + tags + documents, tags, tokens):
        with suppress(InputError):
            if fields and _reads_alike(layout_of(source, fields), layout):
                return field_flags(fields)
    return []


def _fields(role: str, columns: tuple[int, ...], layout: Layout) -> Fields:
    return tuple((role, _column_name(column, layout.header[1])) for column in columns)


def _column_name(column: int, header: list[str]) -> str:
    """Its name in the header if that is unique, and otherwise its number."""
    name = header[column] if column < len(header) else ""
    return name if name and header.count(name) == 1 else str(column + 1)


def _reads_alike(one: Layout, other: Layout) -> bool:
    return one._replace(format="", ambiguity="") == other._replace(format="", ambiguity="")
