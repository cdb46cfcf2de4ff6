"""Settings that are chosen on dev, after training."""

from collections.abc import Sequence
from functools import cache

from nnertk.data import Example
from nnertk.errors import plural
from nnertk.evaluation.calibration import FEWEST_MENTIONS, Calibration, calibration_error, fit_calibration
from nnertk.inference.judging import judged_mentions
from nnertk.inference.predictor import Predictor
from nnertk.inference.torch_backend import TorchBackend
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models.base import Model
from nnertk.models.segmental import SegmentalModel
from nnertk.training.log import Listener
from nnertk.training.loop import score

_STEPS = (1.0, 0.5, 0.25)
_FURTHEST = 10
_MARGINS = (1.0, 2.0, 3.0, 4.0, 6.0, 8.0)
_FEWEST_TO_PRUNE, _MOST_CHANGED = 500, 0.001


def tune_penalty(model: Model, preprocessor: Preprocessor, dev: Sequence[Example], listener: Listener) -> None:
    """Replace `mention_penalty=auto` with the best on dev, climbing from 0 in ever smaller steps, or with 0."""
    if model.settings.mention_penalty != "auto":
        return

    @cache
    def f1(penalty: float) -> float:
        model.settings = model.settings.changed(mention_penalty=penalty)
        return score(Predictor(preprocessor, TorchBackend(model)), dev).f1

    best = 0.0
    if dev:
        for step in _STEPS:
            while abs(best) < _FURTHEST and f1(near := max(best - step, best + step, key=f1)) > f1(best):
                best = near
        listener.note(f"A mention penalty of {best:g} gives dev F1 {f1(best):.2f}, against {f1(0.0):.2f} with none.")
    model.settings = model.settings.changed(mention_penalty=best)


def tune_pruning(model: Model, preprocessor: Preprocessor, dev: Sequence[Example], listener: Listener) -> None:
    """Replace `prune_margin=auto` with the least margin that changes one in 1,000 of dev's mentions at most.

    That bounds its cost at about 0.1 F1. If dev has too few mentions to tell, decoding stays exact.
    """
    if model.settings.segmental.prune_margin != "auto":
        return

    def mentions(margin: float | str) -> set[object]:
        model.settings = model.settings.changed(prune_margin=margin)
        decoded = Predictor(preprocessor, TorchBackend(model)).decode(dev)
        return {(number, mention) for number, own in enumerate(decoded) for mention in own}

    can_prune = isinstance(model, SegmentalModel) and model.settings.uses("prune_margin")
    if can_prune and len(exact := mentions("none")) >= _FEWEST_TO_PRUNE:
        for margin in _MARGINS:
            if (changed := len(mentions(margin) ^ exact)) <= _MOST_CHANGED * len(exact):
                total = plural(len(exact), "dev mention")
                listener.note(f"Pruning at a margin of {margin:g} changes {changed} of {total}.")
                return
    model.settings = model.settings.changed(prune_margin="none")


def calibrate(
    model: Model, preprocessor: Preprocessor, dev: Sequence[Example], listener: Listener
) -> Calibration | None:
    """The map from the model's probabilities to how often it is right on dev."""
    mentions = judged_mentions(Predictor(preprocessor, TorchBackend(model)), dev)
    if not (calibration := fit_calibration(mentions)):
        listener.note(f"Scores are not calibrated, since the model finds under {FEWEST_MENTIONS} mentions on dev.")
        return None
    after = calibration_error([mention._replace(score=float(calibration(mention.score))) for mention in mentions])
    listener.note(
        f"Calibration brings the scores' error on dev from {calibration_error(mentions):.1f} to {after:.1f} points."
    )
    return calibration
