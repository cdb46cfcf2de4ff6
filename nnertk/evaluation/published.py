"""The corpus statistics that others have published, for telling which version of a corpus a file is."""

import re
import tomllib
from importlib.resources import files
from typing import NamedTuple

from nnertk.errors import InputError, normalize_name
from nnertk.evaluation.statistics import Statistics

_TABLES = tomllib.loads(files("nnertk.evaluation").joinpath("published.toml").read_text(encoding="utf-8"))
_ROWS = {table: corpora.pop("rows") for table, corpora in _TABLES.items()}


class Column(NamedTuple):
    table: str
    corpus: str
    part: str
    cells: dict[str, float]
    """By the keys of `Statistics.as_dict`."""

    @property
    def name(self) -> str:
        return f"{self.table} {self.corpus} {self.part}"


COLUMNS = [
    Column(table, corpus, part, dict(zip(_ROWS[table], cells, strict=True)))
    for table, corpora in _TABLES.items()
    for corpus, parts in corpora.items()
    for part, cells in parts.items()
]


def columns_named(names: str) -> list[Column]:
    """The columns that have every name of a list such as `wang-lu-2018,ace2005`. Names may be shortened."""
    words = [word for name in re.split(r"[\s,:/]+", names) if (word := normalize_name(name))]
    found = [c for c in COLUMNS if all(any(normalize_name(name).startswith(word) for name in c[:3]) for word in words)]
    if not found:
        tables = "; ".join(f"{table} ({', '.join(corpora)})" for table, corpora in _TABLES.items())
        remedy = f"Name a table, a corpus or a part, with commas between them. The tables: {tables}."
        raise InputError(f"--against {names}", "no published column has this name", remedy)
    return found


def nearest(statistics: Statistics, columns: list[Column]) -> Column:
    """The column whose counts of sentences and mentions differ least, relatively. Every table has those."""

    def distance(column: Column) -> float:
        return sum(abs(getattr(statistics, key) / column.cells[key] - 1) for key in ("sentences", "mentions"))

    return min(columns, key=distance)


def recognize(sentences: int, mentions: int) -> str | None:
    """The name of the column that has exactly these counts."""
    return next((c.name for c in COLUMNS if (c.cells["sentences"], c.cells["mentions"]) == (sentences, mentions)), None)
