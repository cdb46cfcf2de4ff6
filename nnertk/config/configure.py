"""Settings from their sources, in order: defaults, preset, config file, flags."""

import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

import msgspec

from nnertk.config.feature_groups import parse_groups
from nnertk.config.plugins import plugin_names
from nnertk.config.settings import BASE_BATCH_TOKENS, BUILT_IN_MODELS, KEYS, RATE_KEYS, Settings
from nnertk.errors import InputError, suggest

_TABLES = tomllib.loads(files("nnertk.config").joinpath("presets.toml").read_text(encoding="utf-8"))
PRESETS = [name for name in _TABLES["presets"] if not name.startswith("_")]
_TEXT_KEYS = ("encoder", "vectors", "embeddings", "clusters", "features")
_SHAPE_KEYS = {
    *(key for key, about in KEYS.items() if about.group in ("embedding", "features")),
    *("model", "encoder", "word_layer", "hidden_dim", "layers", "memory", "span_layer", "span_dim"),
    *("mixed_layers", "standardize", "pooling", "window"),
    *("members", "encoders", "generator_dim", "query", "bidirectional", "biaffine_dim", "language_model_dim"),
} - {"rare_word_dropout", "min_count"}
"""What a trained model's weights depend on."""
_TUNING_KEYS = ("tuned_layers", "transformer_learning_rate", "transformer_warmup", "checkpointing")
"""Whoever sets one means the transformer to be trained."""
_DEV_KEYS = ("mention_penalty", "prune_margin")
_RUN_GROUPS = ("loop", "raw", "optimizer")
_RUN_KEYS = ("seed", "precision", "transformer_warmup", "max_length", "label_recall", *RATE_KEYS, *_DEV_KEYS)
"""With those groups, what a model that is trained further does not inherit."""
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


def configure(
    choices: Iterable[Choice] = (),
    preset: str | None = None,
    earlier: Mapping[str, Any] | None = None,
    *,
    small_corpus: bool = False,
    sources: Collection[str] = (),
) -> Settings:
    """The settings for training. Later choices win.

    `earlier` has the values of a model that is trained further. `sources` has "raw" and "teacher" if the run has those.
    """
    if preset is not None and preset not in PRESETS:
        raise InputError(f"--preset {preset}", "there is no such preset", suggest(preset, PRESETS))
    checked = [checked_choice(choice) for choice in choices]
    values = (_preset(preset) if preset else {}) | {choice.key: choice.value for choice in checked}
    if not values.keys().isdisjoint({*RATE_KEYS, "batch_size", "accumulate"}):  # The user has sized the steps.
        values.setdefault("batch_tokens", BASE_BATCH_TOKENS)
    if any(choice.key in _TUNING_KEYS for choice in checked) and not any(choice.key == "freeze" for choice in checked):
        values["freeze"] = False
    values = {**(earlier or {}), **values}
    settings = Settings.from_dict(values)
    _refuse_unused(checked, settings)
    # A small corpus's defaults are for a frozen transformer.
    conditions = {"init"} if earlier else {"small"} if small_corpus and values.get("freeze", True) else set()
    conditions.update(sources)
    for name, defaults in _TABLES["defaults"].items():
        if {settings.model, settings.encoder_kind, settings.optimizer.name, *conditions}.issuperset(name.split()):
            values = defaults | values
            settings = Settings.from_dict(values)
    if settings.transformer.frozen and (tuned := [choice for choice in checked if choice.key == "tuned_layers"]):
        raise InputError(tuned[0].place, "a frozen transformer has no tuned layers", "Leave out one of the two.")
    parse_groups(settings.features.groups)
    if settings.optimizer.name == "lbfgs" and settings.encoder != "features":
        raise InputError("optimizer=lbfgs", "it trains --encoder features only", "Use --set optimizer=adamw.")
    # What a preset is for is not dropped in silence. The user's own choices are refused above.
    essential = {"passage": settings.lstm.passage, "members": settings.segmental.networks > 1}
    essential["word_layer"] = settings.lstm.word_layer != "lstm"
    _refuse_unused([Choice(key, None, f"--preset {preset}") for key, is_on in essential.items() if is_on], settings)
    if settings.spans.span_layer == "ends" and settings.spans.biaffine_dim:
        raise InputError("span_layer=ends", "it has no biaffine term", "Use --set biaffine_dim=0.")
    if settings.language_model_dim and not earlier and "raw" not in sources:
        raise InputError("language_model_dim", "the language model has no text to learn from", "Give train --raw.")
    sizes = settings.embedding
    if settings.encoder == "lstm" and not (sizes.word_dim or sizes.shape_dim or sizes.char_dim or sizes.pos_dim):
        remedy = "Raise word_dim, shape_dim, char_dim or pos_dim above 0."
        raise InputError("settings", "every input is switched off", remedy)
    return settings


def going_on(
    earlier: Settings, choices: Iterable[Choice] = (), preset: str | None = None, sources: Collection[str] = ()
) -> Settings:
    """The settings for training an earlier model further. They are its own, but for those of the run itself."""
    checked, old = [checked_choice(choice) for choice in choices], earlier.as_dict()
    if earlier.encoder.startswith("folder "):  # The model keeps only the name of its encoder's folder.
        checked = [c for c in checked if c.key != "encoder" or f"folder {Path(c.value).name}" != earlier.encoder]
    wanted = [*from_mapping(_preset(preset), f"--preset {preset}")] if preset and preset in PRESETS else []
    for key, value, place in {choice.key: choice for choice in (*wanted, *checked)}.values():
        if key in _SHAPE_KEYS and value != old[key] and earlier.uses(key):
            remedy = "Leave it out, or train without --init."
            raise InputError(place, f"the model of --init has {key}={old[key]}, and that cannot change", remedy)
    kept = {key: value for key, value in old.items() if KEYS[key].group not in _RUN_GROUPS and key not in _RUN_KEYS}
    kind = [Choice(key, old[key], "--init") for key in ("model", "encoder")]
    settings = configure([*kind, *checked], preset, kept, sources=sources)
    if settings.mention_penalty != "auto" and all(choice.key != "mention_penalty" for choice in checked):
        settings = settings.changed(mention_penalty=earlier.mention_penalty)
    newly_frozen = settings.has_transformer and settings.transformer.frozen and not earlier.transformer.frozen
    if newly_frozen or settings.transformer.cache:
        remedy = "Leave out freeze and embeddings. To train less, set tuned_layers."
        raise InputError("--init", "its transformer cannot be frozen now, or read from a cache", remedy)
    return settings


def for_training(
    choices: Sequence[Choice], preset: str | None, earlier: Settings | None, *, has_raw: bool, has_teacher: bool
) -> tuple[Settings, Settings | None]:
    """A run's settings, and for a new model those that take their place if the corpus turns out to be small."""
    sources = [name for name, is_given in (("raw", has_raw), ("teacher", has_teacher)) if is_given]
    if earlier:
        return going_on(earlier, choices, preset, sources), None
    return configure(choices, preset, sources=sources), configure(choices, preset, small_corpus=True, sources=sources)


def for_decoding(settings: Settings, choices: Iterable[Choice]) -> Settings:
    """A trained model's settings, with changes that need no retraining."""
    checked = [checked_choice(choice) for choice in choices]
    _refuse_unused(checked, settings)
    allowed = [key for key in KEYS if KEYS[key].about.decoding and settings.uses(key)]
    for key, value, place in checked:
        if value == "auto" and key in _DEV_KEYS:
            raise InputError(place, f"'{key}' is tuned only in training", "Give a number.")
        if key not in allowed:
            remedy = f"Train again to change it. When predicting, these can be set: {', '.join(allowed)}."
            raise InputError(place, f"'{key}' is fixed by training", remedy)
    return settings.changed(**{choice.key: choice.value for choice in checked})


def _preset(name: str) -> dict[str, Any]:
    values = dict(_TABLES["presets"][name])
    parent = values.pop("extends", None)
    return _preset(parent) | values if parent else values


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


def _refuse_unused(choices: list[Choice], settings: Settings) -> None:
    if unused := [choice for choice in choices if not settings.uses(choice.key)]:
        key, _, place = unused[0]
        about = KEYS[key].about
        if about.unless in (settings.model, settings.encoder_kind):
            raise InputError(place, f"'{key}' would have no effect with {_flag(about.unless)}", "Leave it out.")
        needs = " or ".join(map(_flag, about.only))
        raise InputError(place, f"'{key}' would have no effect: it needs {needs}", "Leave it out.")


def _flag(part: str) -> str:
    return _FLAGS.get(part, f"--model {part}")
