"""JSON, through orjson. msgspec takes over for integers past 64 bits, which orjson would round or refuse."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import orjson

from nnertk.data.validation import lone_surrogate_error, too_deep_error
from nnertk.errors import InputError

Shape = TypeVar("Shape")

MEND_IT = "Mend it, or export it again."

_LONG_NUMBER = re.compile("[0-9][0-9]{18}")  # `re` finds a first character faster than a repeat.
_LONE_SURROGATE = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}(?!\\ud[c-f])", re.IGNORECASE)


def decode_json(
    text: str, name: str, first_line: int = 1, remedy: str = "Each line must hold one whole JSON object."
) -> Any:
    """The value of a user's JSON, which starts on `first_line` of the file `name`."""
    if _LONG_NUMBER.search(text):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(text)
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        line = first_line + text.rstrip().count("\n", 0, error.pos)
        place = f"{name}:{line}"
        if _LONE_SURROGATE.search(text):
            raise lone_surrogate_error(place) from None
        if "depth" in error.msg:
            raise too_deep_error(place) from None
        raise InputError(place, f"broken JSON: {error.msg} (column {error.colno})", remedy) from None


def read_json(path: Path, shape: type[Shape]) -> Shape:
    """A file that nnertk wrote, validated. Damage is a `ValueError`."""
    return msgspec.convert(orjson.loads(path.read_bytes()), shape)


def encode_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, msgspec.to_builtins, orjson.OPT_PASSTHROUGH_SUBCLASS)
    except TypeError:  # A big integer, or a key that is a number.
        return msgspec.json.encode(value)


def indented_json(value: Any) -> bytes:
    """A whole file, for people to read."""
    return msgspec.json.format(encode_json(value)) + b"\n"
