"""Models and formats that other packages add through entry points. docs/architecture.md shows how."""

from importlib.metadata import entry_points
from typing import Any, Literal

from nnertk.errors import InputError, first_line

Kind = Literal["models", "formats"]


def plugin_names(kind: Kind) -> list[str]:
    """The installed names. No plugin is imported."""
    return sorted(entry_points(group=f"nnertk.{kind}").names)


def load_plugin(kind: Kind, name: str) -> Any:
    """The object that the entry point names."""
    if name not in plugin_names(kind):
        raise InputError(name, f"this is not one of the installed {kind}", "Install the package that adds it.")
    point = entry_points(group=f"nnertk.{kind}")[name]
    try:
        return point.load()
    except Exception as error:  # Importing another package runs its code, which can fail in any way.
        cause = f"{point.value} cannot be loaded ({first_line(error)})"
        raise InputError(name, cause, "Upgrade or uninstall the package that adds it.") from error
