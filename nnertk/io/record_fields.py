"""An object with the user's own keys, given the keys of a record. `--field` says which is which."""

import math
from collections.abc import Mapping
from typing import Any

from nnertk.errors import InputError, first_few

ROLES = ("text", "id", "tokens")

_CONTENT_KEYS = ("text", "tokens", "pos", "offsets", "entities", "nnertk")


def with_fields(value: Any, fields: Mapping[str, str], place: str) -> Any:
    """The object with a record's keys. A key of the user's that has one of their names gets `source_` in front."""
    if not fields or not isinstance(value, dict):
        return value
    keys = {}
    found = {}
    for role, name in fields.items():
        keys[role], found[role] = _look_up(value, name, role, place)

    record: dict[str, Any] = {}
    if "id" in found:
        record["doc_id"] = _as_id(found["id"], place)
    if "text" in found:
        record["text"] = str(_scalar(found["text"], "text", place))
    if "tokens" in found:
        record["tokens"] = found["tokens"]

    # The id also stays under its old key.
    moved = {key for role, key in keys.items() if role != "id" or key == "doc_id"}
    reserved = set(record)
    if "text" in found or "tokens" in found:
        reserved.update(_CONTENT_KEYS)
    for key, item in value.items():
        if key in moved:
            continue
        new_key = key
        while new_key in reserved or (new_key != key and new_key in value):
            new_key = f"source_{new_key}"
        record[new_key] = item
    return record


def without_nested(value: dict[str, Any], name: str) -> dict[str, Any]:
    """A copy without the field `a.b`, if that is the key `b` inside `a`. Otherwise the object itself."""
    outer, _, inner = name.partition(".")
    if not inner or not isinstance(value.get(outer), dict):
        return value
    rest = {key: item for key, item in value[outer].items() if key.strip().casefold() != inner.casefold()}
    return value | {outer: without_nested(rest, inner)}


def _look_up(value: dict[str, Any], name: str, role: str, place: str) -> tuple[str, Any]:
    """The key, in any letter case if need be, and its value. `a.b` is the key `b` inside `a`."""
    if name in value:
        return name, value[name]
    for key in value:
        if key.strip().casefold() == name.casefold():
            return key, value[key]
    outer, _, inner = name.partition(".")
    if inner and isinstance(value.get(outer), dict):
        _, found = _look_up(value[outer], inner, role, place)
        return name, found
    remedy = f"Give --field {role}= one of its keys: {first_few(list(value), 12) or 'it has none'}."
    raise InputError(place, f"there is no key '{name}'", remedy)


def _scalar(value: Any, role: str, place: str) -> Any:
    """The value, or "" for an empty cell, however the format spells that."""
    if isinstance(value, dict | list | tuple):
        kind = "an object" if isinstance(value, dict) else "a list"
        remedy = f"Name another key or column with --field {role}=NAME."
        raise InputError(place, f"the {role} is {kind}, not one value", remedy)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return value


def _as_id(value: Any, place: str) -> str | int:
    value = _scalar(value, "id", place)
    if isinstance(value, float) and value.is_integer():  # As pandas saves whole numbers, if one is missing.
        return int(value)
    return value if type(value) is int else str(value)
