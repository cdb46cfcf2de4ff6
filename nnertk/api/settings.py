"""The forms that `settings` may take. They stand apart, so that a function with none imports no settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nnertk.api.arguments import as_names
from nnertk.config.configure import Choice, from_flags, from_mapping
from nnertk.io.config_files import from_file
from nnertk.io.datasets import StrPath

SettingValues = Mapping[str, Any] | Sequence[str]
"""`{"epochs": 5}`, or `["epochs=5"]` as `--set` takes them."""


def as_choices(settings: SettingValues | None, config: StrPath | None = None) -> list[Choice]:
    """The settings of the file `config`, and then those that override them."""
    choices = from_file(Path(config)) if config else []
    if isinstance(settings, Mapping):
        return choices + from_mapping(settings)
    return choices + from_flags(as_names(settings or ()))


def as_mapping(settings: SettingValues | None) -> dict[str, Any]:
    return {choice.key: choice.value for choice in as_choices(settings)}
