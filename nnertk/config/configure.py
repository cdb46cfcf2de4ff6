"""Settings from their sources, in order: defaults, preset, config file, flags."""

import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

import msgspec

from nnertk.config.feature_groups import parse_groups
from nnertk.config.settings import Settings, about
from nnertk.errors import InputError, suggest

_TABLES = tomllib.loads(files("nnertk.config").joinpath("presets.toml").read_text(encoding="utf-8"))
PRESETS = [name for name in _TABLES["presets"] if not name.startswith("_")]
_TEXTS = ("encoder", "vectors", "embeddings", "clusters", "features")
_FLAGS = {"lstm": "--encoder lstm", "features": "--encoder features", "transformer": "a transformer as --encoder"}


class Choice(NamedTuple):
    """A setting that the user gave, and where."""

    key: str
    value: Any
    place: str


def from_flags(assignments: Iterable[str]) -> list[Choice]:
    """`KEY=VALUE` pairs. Text needs no quotes."""
    choices = []
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment}", "there is no value", "Write it as --set KEY=VALUE.")
        choices.append(Choice(key, text if key in _TEXTS else _value(text), f"--set {assignment}"))
    return choices


def from_mapping(values: Mapping[str, Any]) -> list[Choice]:
    plain = {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}
    return [Choice(key, value, f"{key}={value}") for key, value in plain.items()]


def _value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def configure(choices: Iterable[Choice] = (), preset: str | None = None) -> Settings:
    """The settings for training. Later choices win."""
    if preset is not None and preset not in PRESETS:
        raise InputError(f"--preset {preset}", "there is no such preset", suggest(preset, PRESETS))
    checked = [checked_choice(choice) for choice in choices]
    values = (_preset(preset) if preset else {}) | {choice.key: choice.value for choice in checked}
    _refuse_unused(checked, Settings(**values))
    for name, defaults in _TABLES["defaults"].items():
        if _parts(Settings(**values)).issuperset(name.split()):
            values = defaults | values
    settings = msgspec.convert(values, Settings)
    parse_groups(settings.features)
    if settings.optimizer == "lbfgs" and settings.encoder != "features":
        raise InputError("optimizer=lbfgs", "it trains --encoder features only", "Use --set optimizer=adamw.")
    # What a preset is for is not dropped in silence. The user's own choices are refused above.
    changed = (key for key in ("passage", "members") if getattr(settings, key) != getattr(Settings(), key))
    _refuse_unused([Choice(key, None, f"--preset {preset}") for key in changed], settings)
    sizes = (settings.word_dim, settings.shape_dim, settings.char_dim, settings.pos_dim)
    if not any(sizes) and settings.encoder == "lstm":
        remedy = "Raise word_dim, shape_dim, char_dim or pos_dim above 0."
        raise InputError("settings", "every input is switched off", remedy)
    return settings


def for_decoding(settings: Settings, choices: Iterable[Choice]) -> Settings:
    """A trained model's settings, with changes that need no retraining."""
    checked = [checked_choice(choice) for choice in choices]
    _refuse_unused(checked, settings)
    allowed = [key for key in Settings.__struct_fields__ if about(key)["decoding"] and is_used(key, settings)]
    for key, value, place in checked:
        if value == "auto" and key in ("mention_penalty", "prune_margin"):
            raise InputError(place, f"'{key}' is tuned only in training", "Give a number.")
        if key not in allowed:
            remedy = f"Train again to change it. When predicting, these can be set: {', '.join(allowed)}."
            raise InputError(place, f"'{key}' is fixed by training", remedy)
    return msgspec.structs.replace(settings, **{choice.key: choice.value for choice in checked})


def _preset(name: str) -> dict[str, Any]:
    values = dict(_TABLES["presets"][name])
    parent = values.pop("extends", None)
    return _preset(parent) | values if parent else values


def checked_choice(choice: Choice) -> Choice:
    key, value, place = choice
    if key not in Settings.__struct_fields__:
        raise InputError(place, f"there is no setting '{key}'", suggest(key, Settings.__struct_fields__))
    kind = Settings.__annotations__[key]
    words = _literals(kind)
    if words and isinstance(value, str):
        value = value.lower().replace("_", "-")
    if key == "features" and isinstance(value, list):
        value = ",".join(map(str, value))
    try:
        return Choice(key, msgspec.convert(value, kind), place)
    except msgspec.ValidationError as error:
        remedy = f"{key}: {about(key)['description']}"
        if words:
            remedy += f" It takes {', '.join(map(str, words))}{'' if _is_literal(kind) else ' or a number'}."
        raise InputError(place, f"{value!r} is not a valid {key} ({error})", remedy) from None


def _is_literal(kind: Any) -> bool:
    return get_origin(get_args(kind)[0]) is Literal


def _literals(kind: Any) -> list[Any]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [word for part in get_args(kind) for word in _literals(part)]


def _parts(settings: Settings) -> set[str]:
    return {settings.model, "transformer" if settings.has_transformer else settings.encoder, settings.optimizer}


def is_used(key: str, settings: Settings) -> bool:
    parts, only = _parts(settings), about(key)["only"]
    return about(key)["unless"] not in parts and (not only or not parts.isdisjoint(only))


def _refuse_unused(choices: list[Choice], settings: Settings) -> None:
    for key, _, place in choices:
        if (unless := about(key)["unless"]) in _parts(settings):
            raise InputError(place, f"'{key}' would have no effect with {_FLAGS[unless]}", "Leave it out.")
        if not is_used(key, settings):
            needs = " or ".join(_FLAGS.get(only, f"--model {only}") for only in about(key)["only"])
            raise InputError(place, f"'{key}' would have no effect: it needs {needs}", "Leave it out.")
