"""NLTK, without the two seconds that it spends on importing SciPy and scikit-learn, which it can do without."""

import sys
from functools import cache
from importlib import import_module
from threading import Lock, get_ident
from types import SimpleNamespace
from typing import Any

_LOCK = Lock()


def import_nltk() -> Any:
    """The program's own `nltk` if it has one, and otherwise a private copy. A later `import nltk` gets the whole."""
    with _LOCK:
        return import_module("nltk") if "nltk" in sys.modules else _private_copy()


@cache
def _private_copy() -> Any:
    def find_spec(name: str, *_: object) -> None:
        """An import hook, which makes the two look uninstalled, and to this thread alone."""
        if get_ident() == thread and name.partition(".")[0] in ("scipy", "sklearn"):
            raise ModuleNotFoundError(name=name)

    thread, hook = get_ident(), SimpleNamespace(find_spec=find_spec)
    sys.meta_path.insert(0, hook)
    try:
        return import_module("nltk")
    finally:
        sys.meta_path.remove(hook)
        for name in [*sys.modules]:
            if name.partition(".")[0] == "nltk":
                del sys.modules[name]
