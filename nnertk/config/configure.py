"""The settings that a user chooses, each checked and with the place where it was given."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

import msgspec

from nnertk.config.plugins import plugin_names
from nnertk.config.settings import BUILT_IN_MODELS, KEYS, Settings
from nnertk.errors import InputError, suggest

_TEXT_KEYS = ("encoder", "vectors", "embeddings", "clusters", "features")
_DEV_KEYS = ("mention_penalty", "gap_penalty", "prune_margin")
_FLAGS = {"lstm": "--encoder lstm", "features": "--encoder features", "transformer": "a transformer as --encoder"}


class Choice(NamedTuple):
    """A setting that the user gave, and where."""

    key: str
    value: Any
    place: str


def from_flags(assignments: Iterable[str]) -> list[Choice]:
    """The choices in `KEY=VALUE` pairs. Text needs no quotes."""
    choices = []
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment}", "there is no value", "Write it as --set KEY=VALUE.")
        choices.append(Choice(key, text if key in _TEXT_KEYS else _value(text), f"--set {assignment}"))
    return choices


def from_mapping(values: Mapping[str, Any], place: str | None = None) -> list[Choice]:
    plain = {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}
    return [Choice(key, value, place or f"{key}={value}") for key, value in plain.items()]


def _value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def for_decoding(settings: Settings, choices: Iterable[Choice]) -> Settings:
    """A trained model's settings, with changes that need no retraining."""
    checked = [checked_choice(choice) for choice in choices]
    refuse_unused(checked, settings)
    allowed = [key for key in KEYS if KEYS[key].about.decoding and settings.uses(key)]
    for key, value, place in checked:
        if value == "auto" and key in _DEV_KEYS:
            raise InputError(place, f"'{key}' is tuned only in training", "Give a number.")
        if key not in allowed:
            remedy = f"Train again to change it. When predicting, these can be set: {', '.join(allowed)}."
            raise InputError(place, f"'{key}' is fixed by training", remedy)
    return settings.changed(**{choice.key: choice.value for choice in checked})


def checked_choice(choice: Choice) -> Choice:
    """The choice with its value validated, and converted to the setting's type."""
    key, value, place = choice
    if key not in KEYS:
        raise InputError(place, f"there is no setting '{key}'", suggest(key, KEYS))
    kind: Any = Literal[*BUILT_IN_MODELS, *plugin_names("models")] if key == "model" else KEYS[key].type
    words = _literals(kind)
    if words and isinstance(value, str):
        value = value.lower().replace("_", "-")
    if key == "features" and isinstance(value, list):
        value = ",".join(map(str, value))
    try:
        return Choice(key, msgspec.convert(value, kind), place)
    except msgspec.ValidationError as error:
        remedy = f"{key}: {KEYS[key].about.description}"
        if words:
            takes_numbers = get_origin(getattr(kind, "__origin__", None)) is Union
            remedy += f" It takes {', '.join(map(str, words))}{' or a number' if takes_numbers else ''}."
        raise InputError(place, f"{value!r} is not a valid {key} ({error})", remedy) from None


def _literals(kind: Any) -> list[Any]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [word for part in get_args(kind) for word in _literals(part)]


def refuse_unused(choices: Iterable[Choice], settings: Settings) -> None:
    if unused := [choice for choice in choices if not settings.uses(choice.key)]:
        key, _, place = unused[0]
        about = KEYS[key].about
        if about.unless in (settings.model, settings.encoder_kind):
            raise InputError(place, f"'{key}' would have no effect with {_flag(about.unless)}", "Leave it out.")
        needs = " or ".join(map(_flag, about.only))
        raise InputError(place, f"'{key}' would have no effect: it needs {needs}", "Leave it out.")


def _flag(part: str) -> str:
    return _FLAGS.get(part, f"--model {part}")
