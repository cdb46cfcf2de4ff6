"""The values of a user's column: as the text of a cell, and as the one Parquet type that holds them all."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import msgspec

_DECIMAL_DIGITS = 38
_EXACT_IN_A_FLOAT = 2**53


def as_text(value: Any) -> str | None:
    """The value as a spreadsheet reads it, with nothing rounded. Lists and objects are JSON, and bytes are base64."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | dict | list | tuple):
        return msgspec.json.encode(value, enc_hook=str).decode()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Decimal):
        return format(value, "f")
    return str(value)


_PARSERS: dict[str, Callable[[str], Any]] = {
    "string": str,
    "bool": lambda text: text == "true",
    "int64": int,
    "uint64": int,
    "float64": float,
    "decimal": Decimal,
    "date32": date.fromisoformat,
    "time64[us]": time.fromisoformat,
    "timestamp[us]": datetime.fromisoformat,
    "instant": datetime.fromisoformat,
}
"""By the name of a type. That is Arrow's, but for a decimal, and an instant, which is a time with a zone."""
_PLAIN_TYPES = {bool: "bool", int: "int64", float: "float64", Decimal: "decimal", date: "date32", time: "time64[us]"}


@dataclass
class CellType:
    """The type of a column, which widens with each value that is added. Values of unlike types make it text."""

    names: set[str] = field(default_factory=set)
    least: int = 0
    greatest: int = 0
    """The range of its integers."""
    decimal_places: int = 0
    whole_digits: int = 0

    def add(self, value: Any) -> None:
        if value is None:
            return
        self.names.add(_type_name(value))
        if isinstance(value, int):
            self.least = min(self.least, value)
            self.greatest = max(self.greatest, value)
        elif isinstance(value, Decimal):
            self.decimal_places = max(self.decimal_places, -int(value.as_tuple().exponent))
            self.whole_digits = max(self.whole_digits, value.adjusted() + 1)

    @property
    def name(self) -> str:
        """A key of `_PARSERS`."""
        if self.names == {"int64"}:
            return self._integer_name
        if self.names == {"int64", "float64"} and max(-self.least, self.greatest) <= _EXACT_IN_A_FLOAT:
            return "float64"
        if self.names == {"date32", "timestamp[us]"}:
            return "timestamp[us]"
        if len(self.names) == 1 and self.whole_digits + self.decimal_places <= _DECIMAL_DIGITS:
            return next(iter(self.names))
        return "string"

    @property
    def _integer_name(self) -> str:
        if self.least >= -(2**63) and self.greatest < 2**63:
            return "int64"
        if self.least >= 0 and self.greatest < 2**64:
            return "uint64"
        return "string"

    @property
    def parser(self) -> Callable[[str], Any]:
        """Gives back the value from its `as_text`."""
        return _PARSERS[self.name]

    def arrow_type(self) -> Any:
        import pyarrow

        if self.name == "decimal":
            return pyarrow.decimal128(_DECIMAL_DIGITS, self.decimal_places)
        if self.name == "instant":
            return pyarrow.timestamp("us", "UTC")
        return pyarrow.type_for_alias(self.name)


def _type_name(value: Any) -> str:
    if isinstance(value, datetime):
        return "timestamp[us]" if value.tzinfo is None else "instant"
    return _PLAIN_TYPES.get(type(value), "string")
