"""A run's settings from their sources. Later ones win: defaults, an earlier model, a preset, the user's choices."""

import tomllib
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from nnertk.config.configure import Choice, checked_choice, from_mapping, refuse_unused
from nnertk.config.defaults import Situation, conditional_defaults
from nnertk.config.feature_groups import parse_groups
from nnertk.config.settings import BASE_BATCH_TOKENS, KEYS, RATE_KEYS, Settings
from nnertk.errors import InputError, suggest

_PRESETS = tomllib.loads(files("nnertk.config").joinpath("presets.toml").read_text(encoding="utf-8"))
PRESETS = [name for name in _PRESETS if not name.startswith("_")]

_BASE = Settings().as_dict()
_STEP_KEYS = (*RATE_KEYS, "batch_size", "accumulate")
_TRANSFORMER_TRAINING_KEYS = ("tuned_layers", "transformer_learning_rate")
_SHAPE_KEYS = {
    *(key for key, about in KEYS.items() if about.group in ("embedding", "features")),
    *("model", "encoder", "retokenize", "word_layer", "hidden_dim", "layers", "memory", "span_layer", "span_dim"),
    *("mixed_layers", "standardize", "pooling", "window"),
    *("members", "encoders", "generator_dim", "query", "bidirectional", "biaffine_dim", "language_model_dim"),
} - {"rare_word_dropout", "min_count"}
"""What a trained model's weights depend on."""
_RUN_KEYS = {
    *(key for key, about in KEYS.items() if about.group in ("loop", "raw", "optimizer")),
    *("seed", "precision", "transformer_warmup", "max_length", "label_recall", "mention_penalty", "prune_margin"),
    *("gap_window", "swap_share", *RATE_KEYS),
}
"""What a model that is trained further does not inherit."""


class Resolved(NamedTuple):
    settings: Settings
    origins: dict[str, str]
    """Why each setting has its value, for those that are not at their base default."""

    def changed(self, origin: str, **values: Any) -> "Resolved":
        before = self.settings.as_dict()
        changes = {key: origin for key, value in values.items() if value != before[key]}
        return Resolved(self.settings.changed(**values), self.origins | changes)


def configure(choices: Iterable[Choice] = (), preset: str | None = None) -> Settings:
    """The settings for a new model of a large corpus, with no raw text and no teacher."""
    return resolve(choices, preset, Situation()).settings


def resolve(
    choices: Iterable[Choice], preset: str | None, situation: Situation, base: Settings | None = None
) -> Resolved:
    """`base` has the settings of the model of `--init`. Only values count, so naming a default changes nothing."""
    chosen = [checked_choice(choice) for choice in choices]
    from_preset = _preset_choices(preset)
    inherited = []
    if base:
        chosen = _without_base_encoder(chosen, base)
        _refuse_new_shape([*from_preset, *chosen], base)
        inherited = [Choice(key, value, "--init") for key, value in base.as_dict().items() if key not in _RUN_KEYS]
    given = _by_key([*inherited, *from_preset, *chosen])
    refuse_unused(chosen, Settings.from_dict(_values(given)))
    given |= _by_key(_unfreezing(chosen))

    defaults = {
        key: Choice(key, value, f"default for {reason}")
        for reason, values in conditional_defaults(_values(given), situation)
        for key, value in values.items()
    }
    if base and base.mention_penalty and "mention_penalty" not in defaults:
        defaults["mention_penalty"] = Choice("mention_penalty", base.mention_penalty, "--init")
    defaults |= _by_key(_fixed_batches(given, _BASE | _values(defaults)))

    final = defaults | given  # A default fills in only what no model, preset or user has set.
    settings = Settings.from_dict(_values(final))
    _check(settings, chosen, preset, situation)
    if base:
        _check_transformer_of_base(settings, base)
    values = settings.as_dict()
    return Resolved(settings, {key: choice.place for key, choice in final.items() if values[key] != _BASE[key]})


def _by_key(choices: Iterable[Choice]) -> dict[str, Choice]:
    return {choice.key: choice for choice in choices}


def _values(choices: dict[str, Choice]) -> dict[str, Any]:
    return {key: choice.value for key, choice in choices.items()}


def _preset_choices(name: str | None) -> list[Choice]:
    if name is None:
        return []
    if name not in PRESETS:
        raise InputError(f"--preset {name}", "there is no such preset", suggest(name, PRESETS))
    return from_mapping(_preset_values(name), f"--preset {name}")


def _preset_values(name: str) -> dict[str, Any]:
    values = dict(_PRESETS[name])
    parent = values.pop("extends", None)
    return _preset_values(parent) | values if parent else values


def _unfreezing(chosen: Sequence[Choice]) -> list[Choice]:
    """A number of tuned layers, or a rate for the transformer, means that it is trained, unless `freeze` is set."""
    latest = _by_key(chosen)
    if "freeze" not in latest:
        for key in _TRANSFORMER_TRAINING_KEYS:
            if key in latest and latest[key].value != _BASE[key]:
                return [Choice("freeze", False, f"{latest[key].place} trains the transformer")]
    return []


def _fixed_batches(given: dict[str, Choice], defaults: dict[str, Any]) -> list[Choice]:
    """On a large corpus, `batch_tokens=auto` scales the steps. It must not scale those that were sized by hand."""
    for key in _STEP_KEYS:
        if key in given and given[key].value != defaults[key]:
            return [Choice("batch_tokens", BASE_BATCH_TOKENS, f"{given[key].place} sizes the steps")]
    return []


def _without_base_encoder(chosen: list[Choice], base: Settings) -> list[Choice]:
    """A model keeps only the name of its encoder's folder, so a path to that folder is no change."""
    return [c for c in chosen if c.key != "encoder" or f"folder {Path(c.value).name}" != base.encoder]


def _refuse_new_shape(choices: Sequence[Choice], base: Settings) -> None:
    old = base.as_dict()
    for key, value, place in _by_key(choices).values():
        if key in _SHAPE_KEYS and value != old[key] and base.uses(key):
            remedy = "Leave it out, or train without --init."
            raise InputError(place, f"the model of --init has {key}={old[key]}, and that cannot change", remedy)


def _check_transformer_of_base(settings: Settings, base: Settings) -> None:
    is_newly_frozen = settings.has_transformer and settings.transformer.frozen and not base.transformer.frozen
    if is_newly_frozen or settings.transformer.cache:
        remedy = "Leave out freeze and embeddings. To train less, set tuned_layers."
        raise InputError("--init", "its transformer cannot be frozen now, or read from a cache", remedy)


def _check(settings: Settings, chosen: Sequence[Choice], preset: str | None, situation: Situation) -> None:
    """Refuse settings that do not go together."""
    tuned_layers = _by_key(chosen).get("tuned_layers")
    if settings.transformer.frozen and tuned_layers and tuned_layers.value != "all":
        raise InputError(tuned_layers.place, "a frozen transformer has no tuned layers", "Leave out one of the two.")
    parse_groups(settings.features.groups)
    if settings.optimizer.name == "lbfgs" and settings.encoder != "features":
        raise InputError("optimizer=lbfgs", "it trains --encoder features only", "Use --set optimizer=adamw.")
    # What a preset is for is not dropped in silence.
    values = settings.as_dict()
    essential = [key for key in ("passage", "members", "word_layer") if values[key] != _BASE[key]]
    refuse_unused([Choice(key, values[key], f"--preset {preset}") for key in essential], settings)
    if settings.spans.span_layer == "ends" and settings.spans.biaffine_dim:
        raise InputError("span_layer=ends", "it has no biaffine term", "Use --set biaffine_dim=0.")
    for key in ("lowercase_share", "swap_share"):
        if settings.transformer.cache and values[key]:
            raise InputError(key, "the cache has each sentence only as it stands", "Leave out embeddings, or it.")
    if settings.language_model_dim and not (situation.has_init or situation.has_raw):
        raise InputError("language_model_dim", "the language model has no text to learn from", "Give train --raw.")
    if settings.encoder == "lstm" and not (settings.embedding.reads_forms or settings.embedding.pos_dim):
        remedy = "Raise word_dim, shape_dim, char_dim or pos_dim above 0."
        raise InputError("settings", "every input is switched off", remedy)
