"""What is measured of a run, and kept in its result.json."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import Struct


class Result(Struct):
    test: dict[str, Any]
    """What `evaluate --json` prints."""
    dev: dict[str, Any] | None
    words_a_second: float
    training_seconds: float
    settings: dict[str, Any]
    """As they were in decoding, with every `auto` settled."""
    data: dict[str, str | None]
    """The SHA-256 of each part, and of the vectors or clusters."""
    machine: dict[str, str]


class Measure(NamedTuple):
    title: str
    of: Callable[[Result], float | None]


def _scores(prefix: str, suffix: str, counts: Callable[[Result], dict[str, Any] | None]) -> dict[str, Measure]:
    def measure(key: str, title: str) -> Measure:
        return Measure(title + suffix, lambda result: (counts(result) or {}).get(key))

    titles = {"precision": "precision", "recall": "recall", "f1": "F1"}
    return {prefix + key: measure(key, title) for key, title in titles.items()}


MEASURES = (
    _scores("", "", lambda result: result.test)
    | _scores("dev_", ", dev", lambda result: result.dev)
    | _scores("overlap_", ", overlap", lambda result: result.test["by_sentence"]["with_overlap"])
    | _scores("flat_", ", no overlap", lambda result: result.test["by_sentence"]["without_overlap"])
    | {
        "words_a_second": Measure("words a second", lambda result: result.words_a_second),
        "minutes": Measure("minutes to train", lambda result: result.training_seconds / 60),
    }
)
