"""From a model and a dev file to a new model, with calibrated scores and a threshold for each type."""

import math
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace as replace_fields
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from nnertk.annotation.reports import CalibrationReport
from nnertk.decoding.calibration import Calibration, logit, sigmoid
from nnertk.decoding.fitting import FEWEST_MENTIONS, fit_calibration
from nnertk.decoding.rule import Decoding
from nnertk.decoding.thresholds import FEWEST_TO_SHOW, Reach, for_best_f1, for_precision, for_recall
from nnertk.errors import InputError, plural
from nnertk.evaluation.calibration import Judged, calibration_error
from nnertk.evaluation.scores import Counts
from nnertk.inference.judging import Judgement, judge
from nnertk.inference.model_tagger import load_predictor
from nnertk.io.datasets import Data
from nnertk.io.staging import staged
from nnertk.storage.description import Description, read_description, write_description
from nnertk.storage.folder import check_target, own_files, source_model
from nnertk.storage.info import write_card
from nnertk.training.corpus import read_dev
from nnertk.training.tuning import dev_scores

_LEAST_USEFUL = 0.5


class Aim(NamedTuple):
    """What each type must reach. With neither, the aim is the best F1 over all types."""

    precision: float | None = None
    recall: float | None = None

    def check(self) -> None:
        if self.precision is not None and self.recall is not None:
            raise InputError("--precision and --recall", "one threshold cannot serve both", "Give one of the two.")
        for name, share in self._asdict().items():
            if share is not None and not 0 < share < 1:
                raise InputError(f"--{name} {share:g}", "it must lie between 0 and 1", "Write 90% as 0.9.")


def calibrate_model(
    source: Path,
    dev: Data,
    output: Path,
    aim: Aim,
    types: Sequence[str] | None,
    device: str,
    overwrite: bool,
    warn: Callable[[str], None],
) -> CalibrationReport:
    """`types` are those that the new model marks. None keeps the model's."""
    aim.check()
    description = read_description(source)
    types = _checked_types(types, description)
    check_target(output, overwrite, [source_model(source, "that is calibrated")], is_export=bool(description.export))
    corpus = read_dev(dev, warn)
    if description.was_trained_on(corpus.summary, corpus.sentences):
        cause = "this model, or one that it descends from, was trained on this text, so it is far too often right here"
        raise InputError(corpus.place, cause, "Give labelled texts that were held out from training.")
    description.settings = description.settings.with_auto_threshold()
    description.left_out = [type_ for type_ in description.types if type_ not in types]
    uncalibrated = Decoding.of(description.settings)
    predictor = replace_fields(load_predictor(source, device), decoding=uncalibrated)
    preprocessor = predictor.preprocessor
    judgement = judge(predictor, preprocessor.labelled_examples(corpus.read_by(preprocessor.tokenizer)))
    calibration = fit_calibration(judgement.candidates, description.types)
    if not calibration:
        found = plural(sum(candidate.is_correct for candidate in judgement.candidates), "mention")
        cause = f"the model finds {found} of it, and calibration needs {FEWEST_MENTIONS}"
        raise InputError(corpus.place, cause, "Give a larger dev file, with the model's types.")
    judgement = judgement.of_types(types).shifted(calibration.gap_shift)
    thresholds = _thresholds(judgement, calibration, uncalibrated, types, aim, corpus.place)
    description.calibration = calibration.with_thresholds(thresholds, uncalibrated.threshold)
    description.data = description.data | {"calibration": corpus.summary}
    description.dev = dev_scores(replace_fields(predictor, decoding=description.decoding), corpus, description)
    _write(source, description, output)
    return _report(judgement, description)


def _checked_types(types: Sequence[str] | None, description: Description) -> list[str]:
    if types is None:
        return description.marked_types
    remedy = f"Choose from: {', '.join(description.types)}."
    if not types:
        raise InputError("types", "the new model would mark nothing", remedy)
    for type_ in types:
        if type_ not in description.types:
            raise InputError(f"--type {type_}", "the model has no such type", remedy)
    return [type_ for type_ in description.types if type_ in types]


def _thresholds(
    judgement: Judgement, calibration: Calibration, uncalibrated: Decoding, types: list[str], aim: Aim, place: str
) -> dict[str, float]:
    """A type of which dev has no mention keeps the model's own line, if the aim is the best F1."""
    candidates = {type_: judgement.of_types([type_]).candidates for type_ in types}
    if aim.precision is not None:
        reaches = {type_: for_precision(candidates[type_], aim.precision) for type_ in types}
        return _reached(reaches, "precision", aim.precision, place)
    if aim.recall is not None:
        reaches = {type_: for_recall(candidates[type_], judgement.gold[type_], aim.recall) for type_ in types}
        return _reached(reaches, "recall", aim.recall, place)
    own_line = float(logit(uncalibrated.threshold or 0.0))
    best = for_best_f1(judgement.candidates, judgement.gold.total(), calibration, own_line)
    return {type_: best[type_] if judgement.gold[type_] else own_line for type_ in types}


def _reached(reaches: Mapping[str, Reach], measure: str, aim: float, place: str) -> dict[str, float]:
    """Each type's threshold. If one has none, the error says what can be had, and no type is switched off."""
    thresholds = {type_: reach.threshold for type_, reach in reaches.items() if reach.threshold is not None}
    if len(thresholds) == len(reaches):
        return thresholds
    # Rounded down, so that asking for the figure succeeds.
    bests = {type_: math.floor(100 * (reach.best or 0)) / 100 for type_, reach in reaches.items()}
    shortfalls = [
        f"{type_} (under {FEWEST_TO_SHOW} mentions)" if reach.best is None else f"{type_} (at most {bests[type_]:g})"
        for type_, reach in reaches.items()
        if type_ not in thresholds
    ]
    remedies = []
    if (lowest := min(bests.values())) >= _LEAST_USEFUL:
        remedies.append(f"ask for --{measure} {lowest:g}")
    if thresholds:
        remedies.append("mark fewer types, with " + " ".join(f"--type {type_}" for type_ in thresholds))
    remedies.append("give a larger dev file, which leaves less room for chance")
    cause = f"dev cannot support a {measure} of {aim:g} on new text for {', '.join(shortfalls)}"
    raise InputError(place, cause, f"You can {'; or '.join(remedies)}.")


def _write(source: Path, description: Description, output: Path) -> None:
    with staged(output, own_files(output)) as draft:
        for name in own_files(source):
            if (source / name).is_file():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, draft / name)
        write_description(replace(description, run=""), draft)
        write_card(draft)


def _report(judgement: Judgement, description: Description) -> CalibrationReport:
    decoding = description.decoding
    calibration = description.calibration
    dev = description.dev
    assert calibration and dev
    before = []
    after = []
    for type_, log_odds, is_correct, _ in judgement.candidates:
        if log_odds >= calibration.thresholds[type_]:
            before.append(Judged(type_, float(sigmoid(log_odds)), is_correct))
            after.append(Judged(type_, float(calibration.scores(type_, log_odds)), is_correct))
    thresholds = {
        type_: None if type_ in description.left_out else decoding.least_score(type_) for type_ in description.types
    }
    by_type = {type_: dev.by_type.get(type_, Counts()) for type_ in description.types}
    return CalibrationReport(thresholds, dev.total, by_type, calibration_error(before), calibration_error(after))
