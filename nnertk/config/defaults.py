"""The defaults that depend on the model, the encoder and the kind of run. The base defaults are in `settings.py`."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from nnertk.config.settings import Settings


class Situation(NamedTuple):
    """What the defaults depend on, besides other settings."""

    is_small: bool = False
    """Whether the training corpus has under `FEW_SENTENCES`."""
    has_init: bool = False
    has_raw: bool = False
    is_student: bool = False
    """Whether it learns from a teacher's labels, or in self-training from a first model's."""
    has_unscored_teacher: bool = False
    """Whether a teacher gives no probabilities, as a term list or an LLM does."""


class Defaults(NamedTuple):
    reason: str
    values: dict[str, Any]


def conditional_defaults(given: Mapping[str, Any], situation: Situation) -> Iterator[Defaults]:
    """Later ones win. `given` has the values that are set already: by the user, a preset or an earlier model."""
    settings = Settings.from_dict(given)
    is_local = settings.model == "local"
    is_segmental = settings.model == "segmental"
    optimizer = given.get("optimizer", "adagrad" if settings.encoder == "features" else "adamw")

    if situation.is_small:
        yield Defaults("a small corpus", {"lowercase_share": 0.05})
    if situation.is_small and settings.uses("swap_share") and not situation.has_init:
        yield Defaults("a small corpus", {"swap_share": 0.5})
    if settings.encoder == "features":
        values = {"optimizer": "adagrad", "min_epochs": 6, "batch_tokens": 1000, "input_dropout": 0.3}
        values |= {"mention_penalty": "auto", "clip": 0.0, "average": 0.0, "lowercase_share": 0.0}
        yield Defaults("hand-crafted features", values)
    if settings.transformer.cache:
        yield Defaults(
            "a cache, which has each sentence only as it stands", {"lowercase_share": 0.0, "swap_share": 0.0}
        )
    if optimizer == "adagrad":
        yield Defaults("Adagrad", {"weight_decay": 0.0, "learning_rate": 0.05})
    if optimizer == "lbfgs":
        yield Defaults("L-BFGS", {"min_epochs": 20, "min_steps": 0, "input_dropout": 0.0})

    if settings.has_transformer:
        yield Defaults("a transformer", {"biaffine_dim": 64, "learning_rate": 0.002, "min_epochs": 5})
    if is_local:
        yield Defaults("the local model", {"auto_threshold": 0.45})
    if is_local and settings.encoder == "lstm":
        yield Defaults("the local model over the LSTM", {"hidden_dim": 160, "generator_dim": 96})
    if is_local and settings.has_transformer:
        yield Defaults("the local model over a transformer", {"learning_rate": 0.004})

    may_freeze = given.get("freeze", True) and not situation.has_init
    if situation.is_small and settings.has_transformer and may_freeze:
        values = {"freeze": True, "learning_rate": 0.004, "min_steps": 500}
        values |= {"input_dropout": 0.7} if settings.transformer.cache else {"swap_share": 0.8}
        yield Defaults("a transformer on a small corpus", values)
        if is_segmental:
            yield Defaults("a frozen transformer, which leaves time for two networks", {"members": 2})

    if situation.has_raw and settings.uses("language_model_dim"):
        yield Defaults("--raw", {"language_model_dim": 256})
    if is_segmental and situation.is_student:
        yield Defaults("a student, which tends to mark too much", {"mention_penalty": "auto"})
    if is_segmental and situation.has_unscored_teacher:
        yield Defaults("a teacher with no scores, whose misses make the student unsure", {"auto_threshold": 0.35})
    if situation.has_init and optimizer == "adamw":
        yield Defaults("--init", {"learning_rate": 0.001, "min_steps": 300})
