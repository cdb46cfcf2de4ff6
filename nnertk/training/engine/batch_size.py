"""The size of a training batch on each device, and the learning rates that go with it."""

from math import sqrt

from nnertk.config.settings import BASE_BATCH_TOKENS, RATE_KEYS, Settings

_LARGEST_FACTOR = 4
_FEWEST_BATCHES_ON_A_GPU = 100
_FEWEST_BATCHES_ON_A_CPU = 1_000
"""A CPU gains less from a large batch: it only updates the weights less often."""


def batch_factor(device_type: str, tokens: int) -> int:
    """How many times the base size a batch is, for a corpus of `tokens`. It leaves an epoch enough steps."""
    fewest = _FEWEST_BATCHES_ON_A_CPU if device_type == "cpu" else _FEWEST_BATCHES_ON_A_GPU
    return max(1, min(_LARGEST_FACTOR, tokens // (fewest * BASE_BATCH_TOKENS)))


def with_batch_factor(settings: Settings, factor: int) -> Settings:
    """The settings with a number for `batch_tokens=auto`. The rates grow with its square root, as suits Adam."""
    if settings.loop.batch_tokens != "auto":
        return settings
    values = settings.as_dict()
    rates = {key: values[key] * sqrt(factor) for key in RATE_KEYS if not isinstance(values[key], str)}
    return settings.changed(batch_tokens=factor * BASE_BATCH_TOKENS, **rates)
