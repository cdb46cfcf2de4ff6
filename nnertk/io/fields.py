"""`--field ROLE=NAME`: the JSON key or the column that holds each part of a record."""

import shlex
from collections.abc import Iterable, Sequence

from nnertk.data import Account
from nnertk.errors import InputError, first_few, suggest

ROLES = ("text", "id", "tokens", "tags", "entities", "start", "end", "type", "sentence")

Fields = tuple[tuple[str, str], ...]
"""Roles and names, in the user's order. A role may repeat, as `tags` does for nested layers."""


def parse_fields(assignments: Iterable[str], roles: Sequence[str] = ROLES) -> Fields:
    fields = []
    for assignment in assignments:
        role, _, name = (part.strip() for part in assignment.partition("="))
        if not name:
            raise InputError(f"--field {assignment}", "there is no name", "Write it as in --field text=body.")
        if role.lower() not in roles:
            raise InputError(f"--field {assignment}", f"there is no role '{role}' here", suggest(role, roles))
        fields.append((role.lower(), name))
    return tuple(fields)


def field_flags(fields: Iterable[tuple[str, str | None]]) -> list[str]:
    """The arguments that give these fields. A role with no name is left out."""
    flags = []
    for role, name in fields:
        if name:
            flags += ["--field", f"{role}={name}"]
    return flags


def note_flags(flags: Sequence[str], account: Account) -> None:
    """Add what was detected in a file to a conversion's account, ready to paste into a shell."""
    if flags:
        account.note(f"files read as if with: {shlex.join(flags)}")


def find_column(name: str, header: Sequence[str], place: str) -> int:
    """The index of the column with this header, in any letter case if need be, or with this number from 1."""
    if name in header:
        return header.index(name)
    folded = [cell.strip().casefold() for cell in header]
    if name.casefold() in folded:
        return folded.index(name.casefold())
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(header):
        return int(name) - 1
    remedy = f"Give --field a number from 1 to {len(header)}, or one of: {first_few(header, 12)}."
    raise InputError(place, f"there is no column '{name}'", remedy)
