"""Libraries that only some files or flags need."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from nnertk.errors import InputError
from nnertk.io.telemetry import import_onnxruntime

FULL_INSTALL = "Install nnertk with all that it depends on: pip install ."


def import_extra(module: str, extra: str, place: object) -> Any:
    """The module, or a message with the line that installs it."""
    try:
        return import_onnxruntime() if module == "onnxruntime" else import_module(module)
    except ImportError:
        cause = f"this needs {module.partition('.')[0]}"
        raise InputError(place, cause, f"Install it: pip install 'nnertk[{extra}]'") from None


def require_torch(place: object) -> None:
    if not find_spec("torch"):
        raise InputError(place, "this needs torch", f"{FULL_INSTALL} Without it, only exported models run.")
