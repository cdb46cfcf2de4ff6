"""The score that a tool gives a guess, under whatever name. A mention that has one is not gold."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from math import isfinite
from typing import Any
from unicodedata import normalize

from nnertk.errors import normalize_name

_NAMES = ("score", "confidence", "confidencescore", "probability", "prob", "proba", "conf")


@lru_cache(maxsize=1024)
def is_score_name(name: str) -> bool:
    """Whether a key, attribute or column is named for a score, or for a list of them."""
    singular = normalize_name(name).replace("ties", "ty").removesuffix("s")
    for prefix in ("entity", "span", "ner", "tag", "label", "prediction", "pred", "model"):
        singular = singular.removeprefix(prefix)
    return singular in _NAMES


def as_score(value: Any) -> float | None:
    """A number, or its spelling as in "0.51", "0,51" or "51%". None for anything else, such as "high"."""
    if isinstance(value, str):
        value = normalize("NFKC", value).strip().replace(",", ".").replace(" %", "%").replace("%", "e-2")
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            score = float(value)
            return score if isfinite(score) else None
    return None


def score_in(members: Mapping[str, Any]) -> float | None:
    """The score among a mention's keys or attributes."""
    scores = (as_score(value) for name, value in members.items() if is_score_name(name))
    return next((score for score in scores if score is not None), None)


def least_score(values: Iterable[Any]) -> float | None:
    """A mention's score from those of its tokens."""
    return min((score for score in map(as_score, values) if score is not None), default=None)
