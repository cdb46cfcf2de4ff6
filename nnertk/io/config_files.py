"""TOML files: settings and plans."""

import tomllib
from pathlib import Path
from typing import Any

from nnertk.config.configure import Choice, from_mapping
from nnertk.errors import InputError
from nnertk.io.reading import decode_utf8, open_input


def from_file(path: Path) -> list[Choice]:
    return from_mapping(read_toml(path), str(path))


def read_toml(path: Path) -> dict[str, Any]:
    with open_input(path) as stream:
        text = decode_utf8(stream.read(), str(path))
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        remedy = 'Write one `key = value` a line, with text in quotes: model = "local".'
        raise InputError(path, f"broken TOML: {error}", remedy) from None
