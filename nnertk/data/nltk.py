"""NLTK, without the two seconds that it spends on importing SciPy and scikit-learn, which it can do without."""

import sys
from functools import cache
from importlib import import_module
from threading import Lock, get_ident
from typing import Any

_LOCK = Lock()


class _HideOptionalPackages:
    """An import hook, which makes them look uninstalled to the thread that made it."""

    def __init__(self) -> None:
        self._thread = get_ident()

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if get_ident() == self._thread and name.partition(".")[0] in ("scipy", "sklearn"):
            raise ModuleNotFoundError(name=name)


def import_nltk() -> Any:
    """The program's own `nltk` if it has one, and otherwise a private copy. A later `import nltk` gets the whole."""
    with _LOCK:
        return import_module("nltk") if "nltk" in sys.modules else _private_copy()


@cache
def _private_copy() -> Any:
    sys.meta_path.insert(0, hook := _HideOptionalPackages())
    try:
        return import_module("nltk")
    finally:
        sys.meta_path.remove(hook)
        for name in [*sys.modules]:
            if name.partition(".")[0] == "nltk":
                del sys.modules[name]
