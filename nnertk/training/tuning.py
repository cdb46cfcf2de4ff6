"""What is chosen and measured on dev, after training."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from nnertk.config.settings import Settings
from nnertk.data import Example
from nnertk.decoding.calibration import Calibration
from nnertk.decoding.fitting import FEWEST_MENTIONS, fit_calibration
from nnertk.decoding.rule import Decoding
from nnertk.errors import plural
from nnertk.evaluation.scores import Counts
from nnertk.inference.judging import counts_by_example, evaluate, judge
from nnertk.inference.predictor import Predictor
from nnertk.storage.description import Description, DevScores
from nnertk.training.corpus import Corpus
from nnertk.training.log import Listener

_STEPS = (1.0, 0.5, 0.25)
_FURTHEST = 10
_STANDARD_ERRORS = 2
_MARGINS = (1.0, 2.0, 3.0, 4.0, 6.0, 8.0)
_FEWEST_TO_PRUNE = 500
_MOST_CHANGED = 0.001


def tune_penalty(
    predictor: Predictor,
    settings: Settings,
    dev: Sequence[Example],
    listener: Listener,
    start: float = 0.0,
    key: str = "mention_penalty",
) -> Settings:
    """The settings with a number for a penalty that is `auto`, found by climbing from `start` in ever smaller steps.

    Only a gain of over two standard errors counts, so that chance on a small dev file does not move it.
    `gap_penalty` is judged by the mentions with gaps alone.
    """
    if settings.as_dict()[key] != "auto":
        return settings
    name = key.replace("_", " ")

    @cache
    def counts(penalty: float) -> list[Counts]:
        decoding = Decoding.of(settings.changed(**{key: penalty}))
        return counts_by_example(replace(predictor, decoding=decoding), dev, only_gaps=key == "gap_penalty")

    def sure_gain(penalty: float) -> float:
        gain, error = f1_difference(counts(start), counts(penalty))
        return gain - _STANDARD_ERRORS * error

    best = start
    if dev:
        tried = [start]
        for step in _STEPS:
            while abs(best) < _FURTHEST:
                tried += [best - step, best + step]
                nearby = max(best, best - step, best + step, key=lambda penalty: _f1(counts(penalty)))
                if nearby == best:
                    break
                best = nearby
        clear = [penalty for penalty in tried if sure_gain(penalty) > 0]
        best = max(clear, key=lambda penalty: _f1(counts(penalty)), default=start)
        scores = f"dev F1 {_f1(counts(best)):.2f}, against {_f1(counts(start)):.2f} with {start:g}"
        stays = f"The {name} stays at {start:g}, since dev shows no clear gain from another."
        listener.note(stays if best == start else f"A {name} of {best:g} gives {scores}.")
    return settings.changed(**{key: best})


def _f1(counts: Sequence[Counts]) -> float:
    return sum(counts, Counts()).f1


def f1_difference(before: Sequence[Counts], after: Sequence[Counts]) -> tuple[float, float]:
    """The gain in micro F1 on the same examples, and its standard error, by the delta method."""

    def influences(counts: Sequence[Counts]) -> list[float]:
        total = sum(counts, Counts())
        size = max(1, total.gold + total.predicted)
        return [(200 * one.correct - total.f1 * (one.gold + one.predicted)) / size for one in counts]

    return _f1(after) - _f1(before), math.dist(influences(before), influences(after))


def tune_pruning(predictor: Predictor, settings: Settings, dev: Sequence[Example], listener: Listener) -> Settings:
    """The settings with the least margin for `prune_margin=auto` that changes one in 1,000 of dev's mentions at most.

    That bounds its cost at about 0.1 F1. If dev has too few mentions to tell, decoding stays exact.
    """
    if settings.segmental.prune_margin != "auto":
        return settings

    def mentions(margin: float | str) -> set[object]:
        decoded = replace(predictor, decoding=Decoding.of(settings.changed(prune_margin=margin))).decode(dev)
        return {(number, mention) for number, found in enumerate(decoded) for mention in found}

    if settings.uses("prune_margin") and dev and len(exact := mentions("none")) >= _FEWEST_TO_PRUNE:
        for margin in _MARGINS:
            if (changed := len(mentions(margin) ^ exact)) <= _MOST_CHANGED * len(exact):
                total = plural(len(exact), "dev mention")
                listener.note(f"Pruning at a margin of {margin:g} changes {changed} of {total}.")
                return settings.changed(prune_margin=margin)
    return settings.changed(prune_margin="none")


def calibrate(predictor: Predictor, dev: Sequence[Example], listener: Listener) -> Calibration | None:
    """The map from the network's probabilities to how often it is right on dev."""
    calibration = fit_calibration(judge(predictor, dev).candidates, predictor.preprocessor.types)
    if calibration:
        listener.note("Probabilities are calibrated on dev.")
    else:
        listener.note(
            f"Probabilities are not calibrated, since the model finds under {FEWEST_MENTIONS} of dev's mentions."
        )
    return calibration


def dev_scores(predictor: Predictor, dev: Corpus, description: Description) -> DevScores:
    evaluation = evaluate(predictor, dev.records)
    was_trained_on = description.was_trained_on(dev.summary, dev.sentences)
    return DevScores(dev.summary.name, evaluation.total, evaluation.by_type, was_trained_on)
