"""Libraries that only some files or flags need."""

from importlib import import_module
from typing import Any

from nnertk.errors import InputError


def import_extra(module: str, extra: str, place: object) -> Any:
    """The module, or a message with the line that installs it."""
    try:
        return import_module(module)
    except ImportError:
        cause = f"this needs {module.partition('.')[0]}"
        raise InputError(place, cause, f"Install it: pip install 'nnertk[{extra}]'") from None
