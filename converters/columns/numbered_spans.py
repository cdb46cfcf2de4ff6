"""CoNLL-U Plus's numbered spans, as in RONEC: `1:PERSON` on a mention's first word, and `1` on its others."""

import re

from nnertk.converters.columns.rows import ColumnRow, cell_at, column_of
from nnertk.converters.columns.samples import Table, most
from nnertk.converters.options import Options
from nnertk.converters.standoff.mentions import token_entities
from nnertk.data import Account, Entity, Record, Span
from nnertk.errors import InputError

OUTSIDE_SPANS = frozenset({"*", "_"})

_PART = re.compile(r"([0-9]+)(?::([^\W\d].*))?")


def holds_numbered_spans(table: Table, column: int) -> bool:
    parts = [part for cell in column_of(table, column) if cell not in OUTSIDE_SPANS for part in cell.split(";")]
    matches = [_PART.fullmatch(part) for part in parts]
    return any(match and match[2] for match in matches) and most(map(bool, matches))


def numbered_entities(
    record: Record, rows: list[ColumnRow], column: int, name: str, options: Options, account: Account
) -> list[Entity]:
    """The mentions of one column. A word may be in several, as in `1;2:GPE`, and a mention may have gaps."""
    types: dict[str, str] = {}
    words: dict[str, list[Span]] = {}
    for index, (number, cells) in enumerate(rows):
        cell = cell_at(cells, column)
        if cell in OUTSIDE_SPANS:
            continue
        for part in cell.split(";"):
            match = _PART.fullmatch(part)
            if match is None or not (match[2] or match[1] in types):
                remedy = "Write 1:TYPE on a mention's first word, 1 on its others, and * outside."
                raise InputError(f"{name}:{number}", f"{cell[:80]!r} neither starts nor continues a mention", remedy)
            types.setdefault(match[1], match[2])
            words.setdefault(match[1], []).append((index, index + 1))
    entities = []
    for key, runs in words.items():
        entities += token_entities(runs, Entity(type=types[key]), record, options, account)
    return entities
