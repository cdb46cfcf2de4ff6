"""The values of NumPy, pandas and Arrow as Python's own. None of those libraries is imported."""

from datetime import datetime
from typing import Any

_BUILT_IN = (str, int, float, bool, type(None), datetime)


def python_value(value: Any) -> Any:
    """The value with arrays as lists and scalars as Python's, at any depth. What is not known is left as it is."""
    kind = type(value)
    if kind in _BUILT_IN:
        return value
    if isinstance(value, dict):
        return {python_value(key): python_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [python_value(item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if kind.__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime):
        return value.isoformat()
    if hasattr(kind, "as_py"):
        return python_value(value.as_py())
    if hasattr(kind, "tolist"):
        is_time = getattr(getattr(value, "dtype", None), "kind", "") in ("M", "m")  # `tolist` may give nanoseconds.
        plain = (value.astype(str) if is_time else value).tolist()
        return float(plain) if type(plain) is kind else python_value(plain)  # A long double gives itself.
    return value
