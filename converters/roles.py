"""`--field` for a format that has only some of the roles."""

from collections.abc import Sequence

from nnertk.errors import InputError
from nnertk.io.fields import Fields


def names_by_role(fields: Fields, roles: Sequence[str], format_name: str) -> dict[str, list[str]]:
    """The names given for each of the roles. Any other role is refused, since it would have no effect."""
    names: dict[str, list[str]] = {role: [] for role in roles}
    for role, name in fields:
        if role not in names:
            remedy = f"Leave it out, or use {' or '.join(roles)}."
            raise InputError(f"--field {role}={name}", f"{format_name} has no role '{role}'", remedy)
        names[role].append(name)
    return names
