"""Settings that are chosen on dev, after training."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

from msgspec.structs import replace

from nnertk.config.configure import is_used
from nnertk.data.examples import Example
from nnertk.errors import plural
from nnertk.inference.predictor import Predictor
from nnertk.training.log import Listener
from nnertk.training.loop import score

_STEPS = (1.0, 0.5, 0.25)
_FURTHEST = 10
_MARGINS = (1.0, 2.0, 3.0, 4.0, 6.0, 8.0)
_FEWEST_MENTIONS, _MOST_CHANGED = 500, 0.001


def tune_penalty(predictor: Predictor, dev: Sequence[Example], listener: Listener) -> None:
    """Settle `mention_penalty=auto`: climb from 0 in ever smaller steps. Without dev it is 0."""
    model = predictor.model
    if model.settings.mention_penalty != "auto":
        return

    @cache
    def f1(penalty: float) -> float:
        model.settings = replace(model.settings, mention_penalty=penalty)
        return score(predictor, dev).f1

    best = 0.0
    for step in _STEPS if dev else ():
        while abs(best) < _FURTHEST and f1(near := max(best - step, best + step, key=f1)) > f1(best):
            best = near
    if dev:
        listener.note(f"A mention penalty of {best:g} gives dev F1 {f1(best):.2f}, against {f1(0.0):.2f} with none.")
    model.settings = replace(model.settings, mention_penalty=best)


def tune_pruning(predictor: Predictor, dev: Sequence[Example], listener: Listener) -> None:
    """Settle `prune_margin=auto`: the least that changes one in 1,000 of dev's mentions at most.

    That bounds its cost at about 0.1 F1. If dev has too few mentions to tell, decoding stays exact.
    """
    model = predictor.model
    if model.settings.prune_margin != "auto":
        return

    def found(margin: float | Literal["none"], examples: Sequence[Example]) -> set[object]:
        model.settings = replace(model.settings, prune_margin=margin)
        return {(number, mention) for number, own in enumerate(predictor.decode(examples)) for mention in own}

    exact = found("none", dev if is_used("prune_margin", model.settings) else [])
    for margin in _MARGINS if len(exact) >= _FEWEST_MENTIONS else ():
        if (changed := len(found(margin, dev) ^ exact)) <= _MOST_CHANGED * len(exact):
            listener.note(
                f"Pruning at a margin of {margin:g} changes {changed} of {plural(len(exact), 'dev mention')}."
            )
            return
    model.settings = replace(model.settings, prune_margin="none")
