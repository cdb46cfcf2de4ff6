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
    """A column of a paper's table of statistics: one part of one corpus."""

    table: str
    corpus: str
    part: str
    cells: dict[str, float]
    """The published figures, by the keys of `Statistics.as_dict`."""

    @property
    def name(self) -> str:
        return f"{self.table} {self.corpus} {self.part}"

    def answers_to(self, prefix: str) -> bool:
        """Whether the normalised name of its table, corpus or part starts with `prefix`."""
        return any(normalize_name(name).startswith(prefix) for name in (self.table, self.corpus, self.part))


COLUMNS = [
    Column(table, corpus, part, dict(zip(_ROWS[table], cells, strict=True)))
    for table, corpora in _TABLES.items()
    for corpus, parts in corpora.items()
    for part, cells in parts.items()
]


def columns_named(names: str) -> list[Column]:
    """The columns that have every name of a list such as `wang-lu-2018,ace2005`. Names may be shortened."""
    prefixes = [normalize_name(name) for name in re.split(r"[\s,:/]+", names)]
    found = [column for column in COLUMNS if all(column.answers_to(prefix) for prefix in prefixes)]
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
    for column in COLUMNS:
        if column.cells["sentences"] == sentences and column.cells["mentions"] == mentions:
            return column.name
    return None
