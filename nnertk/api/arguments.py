"""The forms that arguments of the public functions may take, and their checks."""

import os
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from nnertk.errors import InputError, suggest
from nnertk.io.datasets import Data, StrPath, path_of
from nnertk.io.reading import input_name
from nnertk.io.texts import InputFormat, InputOptions

Member = TypeVar("Member", bound=StrEnum)

Paths = StrPath | Iterable[StrPath]
"""One path, or several."""
FieldNames = Mapping[str, str | int | Sequence[str | int]] | Sequence[str]
"""`{"text": "body"}`, or `["text=body"]` as `--field` takes them."""


def as_paths(given: Paths, name: str) -> list[Path]:
    """At least one path."""
    if isinstance(given, str | os.PathLike):
        return [Path(given)]
    paths = [Path(path) for path in given]
    if not paths:
        raise InputError(name, "no file is named", "Give a path, or a list of paths.")
    return paths


def as_names(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def files_among(*inputs: Data | None) -> list[Path]:
    """The inputs that are files, and not records."""
    return [path for data in inputs if data is not None and (path := path_of(data))]


def name_of(data: Data, role: str) -> str:
    """What a message or a page calls an input: its file's name, or else its role."""
    path = path_of(data)
    return input_name(path) if path else role


def as_member(value: str, choices: type[Member], name: str) -> Member:
    """The choice that `value` names, in any letter case."""
    spelling = str(value).lower()
    try:
        return choices(spelling)
    except ValueError:
        raise InputError(f"{name}={value!r}", f"there is no such {name}", suggest(spelling, choices)) from None


def as_optional_member(value: str | None, choices: type[Member], name: str) -> Member | None:
    return as_member(value, choices, name) if value else None


def skips_errors(on_error: str) -> bool:
    if on_error not in ("fail", "skip"):
        raise InputError(f"on_error={on_error!r}", "there is no such choice", "Choose from: fail, skip.")
    return on_error == "skip"


def check_range(name: str, value: int | None, least: int, most: int | None = None) -> None:
    if value is not None and (value < least or (most is not None and value > most)):
        remedy = f"Give {least:,} or more." if most is None else f"Give a number from {least:,} to {most:,}."
        raise InputError(f"{name}={value}", "this is out of range", remedy)


def field_assignments(fields: FieldNames | None) -> list[str]:
    """Each field as `ROLE=NAME`. A role with several names is repeated."""
    if not isinstance(fields, Mapping):
        return as_names(fields or ())
    assignments = []
    for role, names in fields.items():
        for name in names if isinstance(names, list | tuple) else [names]:
            assignments.append(f"{role}={name}")
    return assignments


def input_options(format: str | None, fields: FieldNames | None, header: bool | None) -> InputOptions:
    return InputOptions.parse(as_optional_member(format, InputFormat, "format"), field_assignments(fields), header)
