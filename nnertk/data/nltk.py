"""One module of NLTK, without the seconds that importing all the others takes, and SciPy and scikit-learn with them."""

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from threading import Lock, get_ident
from types import SimpleNamespace
from typing import Any

_LOCK = Lock()


def import_nltk(module: str) -> Any:
    """From the program's own `nltk` if it has one, and otherwise a private copy. A later `import nltk` is whole."""
    with _LOCK:
        return import_module(f"nltk.{module}") if "nltk" in sys.modules else _private_copy(module)


@cache
def _private_copy(module: str) -> Any:
    def hide(name: str, *_: object) -> None:
        """An import hook, which makes the two look uninstalled, and to this thread alone."""
        if get_ident() == thread and name.partition(".")[0] in ("scipy", "sklearn"):
            raise ModuleNotFoundError(name=name)

    thread, hook = get_ident(), SimpleNamespace(find_spec=hide)
    sys.meta_path.insert(0, hook)
    try:
        if module.startswith("tokenize."):  # These need nothing from their packages' own code, which imports the rest.
            for package in ("nltk", "nltk.tokenize"):
                if spec := find_spec(package):
                    sys.modules[package] = module_from_spec(spec)
        return import_module(f"nltk.{module}")
    finally:
        sys.meta_path.remove(hook)
        for name in [*sys.modules]:
            if name.partition(".")[0] == "nltk":
                del sys.modules[name]
