"""The size of a training batch on each device, and the learning rates that go with it."""

from math import sqrt

from nnertk.config.settings import BASE_BATCH_TOKENS, RATE_KEYS, Settings

_LARGEST_FACTOR = 4
_FEWEST_BATCHES = 100


def batch_factor(device_type: str, tokens: int) -> int:
    """How many times larger than a CPU's a batch is, for a corpus of `tokens`. It leaves an epoch enough steps."""
    if device_type == "cpu":
        return 1
    return max(1, min(_LARGEST_FACTOR, tokens // (_FEWEST_BATCHES * BASE_BATCH_TOKENS)))


def with_batch_factor(settings: Settings, factor: int) -> Settings:
    """The settings with a number for `batch_tokens=auto`. The rates grow with its square root, as suits Adam."""
    if settings.loop.batch_tokens != "auto":
        return settings
    values = settings.as_dict()
    rates = {key: values[key] * sqrt(factor) for key in RATE_KEYS if not isinstance(values[key], str)}
    return settings.changed(batch_tokens=factor * BASE_BATCH_TOKENS, **rates)
