"""The user's other columns and keys, which follow nnertk's own in a table of mentions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from nnertk.data import Record
from nnertk.data.partial import KEY
from nnertk.errors import InputError
from nnertk.io.cell_types import CellType, as_text
from nnertk.io.record_fields import without_nested

MOST_COLUMNS = 16_000
"""About what a spreadsheet opens. JSON with a new key in each record would otherwise give a table of quadratic size."""


class UserColumn(NamedTuple):
    name: str
    """In the output."""
    type: CellType


class UserColumns(NamedTuple):
    by_key: Mapping[str, UserColumn]
    """By their keys in `Record.extra`, in the order in which the input first has them."""
    tagged_field: str = ""
    """The `--field` that is tagged. If it lies in an object, it is left out, or each row would hold the whole text."""

    @classmethod
    def find(cls, records: Iterable[Record], own_names: Iterable[str], tagged_field: str = "") -> "UserColumns":
        """The columns that any of the records has. One that has an `own_names` gets `source_` in front."""
        types: defaultdict[str, CellType] = defaultdict(CellType)
        for record in records:
            for key, value in record.extra.items():
                if key != KEY:
                    types[key].add(value)
            if len(types) > MOST_COLUMNS:
                cause = f"the records have more than {MOST_COLUMNS:,} different keys, and each would be a column"
                raise InputError(record.place, cause, "Write JSONL, or put those keys inside one object.")
        return cls({key: UserColumn(key, types[key]) for key in types}, tagged_field).named_beside(own_names)

    def named_beside(self, own_names: Iterable[str]) -> "UserColumns":
        """The same columns, none of which has one of these names."""
        names = _free_names(list(self.by_key), {name.casefold() for name in own_names})
        return self._replace(by_key={key: column._replace(name=names[key]) for key, column in self.by_key.items()})

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.by_key.values()]

    def cells(self, record: Record) -> list[str | None]:
        """The record's value in each column, as text."""
        for key in record.extra:
            if key not in self.by_key and key != KEY:
                cause = f"the table has begun, and has no column for '{key}', which the pipe's first records lacked"
                raise InputError(record.place, cause, "Read from a file, or write to one, or write JSONL.")
        values = without_nested(record.extra, self.tagged_field)
        return [as_text(values.get(key)) for key in self.by_key]


def _free_names(keys: list[str], own_names: set[str]) -> dict[str, str]:
    """A name for each key. Letter case does not tell names apart, as it does not in SQL or in Excel's tables."""
    taken = own_names | {key.casefold() for key in keys}
    names = {}
    for key in keys:
        name = key
        if key.casefold() in own_names:
            while name.casefold() in taken:
                name = f"source_{name}"
            taken.add(name.casefold())
        names[key] = name
    return names
