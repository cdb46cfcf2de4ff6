"""From the `model.json` of any released format to today's. A folder is never rewritten: this runs at each load."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson

from nnertk.decoding.calibration import logit

Values = dict[str, Any]

_SETTINGS_SINCE_FORMAT_1 = {
    "prune_margin": "none",
    "passage": 0,
    "memory": False,
    "members": 1,
    "mixed_layers": 1,
    "standardize": False,
    "tuned_layers": "all",
    "biaffine_dim": 0,
    "calibrate": False,
    "language_model_dim": 0,
    "lowercase_share": 0.0,
}
"""The values that were in effect for a model that does not name them."""
_RENAMED_WEIGHTS = {"encoder.readers.": "encoder.networks."}
_PLATT_EDGE = 1e-6
"""Format 3 kept probabilities this far from 0 and 1, and then mapped their log odds by a straight line."""


def migrate(values: Values, folder: Path) -> None:
    """Change the values in place. `format_version` goes on naming the format that the folder has."""
    for last_version, migration in _MIGRATIONS:
        if values["format_version"] <= last_version:
            migration(values, folder)


def current_weight_name(name: str) -> str:
    """For every format, since `calibrate` copies a model's weights as they are."""
    for old, new in _RENAMED_WEIGHTS.items():
        if name.startswith(old):
            return new + name.removeprefix(old)
    return name


def _add_tokenizer_version(values: Values, _: Path) -> None:
    values["tokenizer_version"] = 1


def _add_settings(values: Values, _: Path) -> None:
    values["settings"] = _SETTINGS_SINCE_FORMAT_1 | values["settings"] | {"retokenize": values["own_tokens"]}


def _add_dev_scores(values: Values, folder: Path) -> None:
    """The best epoch's scores are the model's, unless its rule was changed afterwards, or may have been."""
    log = folder / "log.jsonl"
    has_thresholds = bool((values.get("calibration") or {}).get("thresholds"))
    if has_thresholds or values.get("export") or values["settings"].get("mention_penalty") or not log.exists():
        return
    for epoch in map(orjson.loads, log.read_bytes().splitlines()):
        if epoch["best_so_far"] and epoch["dev"]:
            values["dev"] = {"file": values["data"]["dev"]["name"], "total": epoch["dev"]}


def _move_threshold(values: Values, _: Path) -> None:
    """A threshold used to be on the network's scale, which is now `auto_threshold`'s alone."""
    settings = values["settings"]
    settings["auto_threshold"] = settings["merge_threshold" if settings["model"] == "local" else "threshold"]
    settings["threshold"] = "auto"
    settings["merge_threshold"] = "auto"


def _drop_raw_minutes(values: Values, _: Path) -> None:
    values["settings"].pop("raw_minutes", None)


def _platt_to_curves(values: Values, _: Path) -> None:
    """One line served all types. A type's threshold was a probability, and one over 1 left the type out."""
    if not (platt := values.get("calibration")):
        return
    edge = math.log((1 - _PLATT_EDGE) / _PLATT_EDGE)
    line = [platt["intercept"] - platt["slope"] * edge, platt["intercept"] + platt["slope"] * edge]
    calibration = {"knots": [-edge, edge], "curves": dict.fromkeys(values["types"], line), "reads_complements": False}
    if thresholds := platt.get("thresholds"):
        values["left_out"] = [type_ for type_, threshold in thresholds.items() if threshold > 1]
        calibration["thresholds"] = {type_: float(logit(p)) for type_, p in thresholds.items() if p <= 1}
        calibration["search_threshold"] = max(0.0, min(1.0, *thresholds.values()) - _PLATT_EDGE)
    values["calibration"] = calibration


_MIGRATIONS: list[tuple[int, Callable[[Values, Path], None]]] = [
    (2, _add_tokenizer_version),
    (3, _add_settings),
    (3, _add_dev_scores),
    (3, _move_threshold),
    (3, _platt_to_curves),
    (3, _drop_raw_minutes),
]
"""In order, each with the last format that needs it."""
