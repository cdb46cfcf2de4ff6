"""From a model and a dev file to a new model, with calibrated scores and a threshold for each type."""

import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from nnertk.annotation.reports import CalibrationReport
from nnertk.data.partial import coverage_of
from nnertk.errors import InputError, first_few, plural
from nnertk.evaluation.calibration import FEWEST_MENTIONS, Calibration, Judged, calibration_error, fit_calibration
from nnertk.evaluation.scores import Counts
from nnertk.evaluation.thresholds import NEVER, cuts, fewest_to_show, for_best_f1, for_precision
from nnertk.inference.judging import judged_mentions
from nnertk.inference.uncertain import Uncertain
from nnertk.io.datasets import Data
from nnertk.io.staging import staged
from nnertk.storage.description import Description, read_description, write_description
from nnertk.storage.folder import check_target, own_files, refuse_to_harm_model
from nnertk.storage.info import write_card
from nnertk.training.corpus import read_corpus


def calibrate_model(
    source: Path,
    dev: Data,
    output: Path,
    precision: float | None,
    device: str,
    overwrite: bool,
    warn: Callable[[str], None],
) -> CalibrationReport:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"--precision {precision:g}", "it must lie between 0 and 1", "Write 90% as 0.9.")
    description, corpus = read_description(source), read_corpus(dev, "dev", warn)
    refuse_to_harm_model(output, source, "that is calibrated")
    check_target(output, overwrite, is_export=bool(description.export))
    if partial := [record for record in corpus.sentences if not coverage_of(record).complete]:
        remedy = "Give records that are labelled in full, at least for a type."
        raise InputError(
            partial[0].place, "the record is complete for no type, so nothing in it counts as wrong", remedy
        )
    trained_on = {file.sha256 for part, file in description.data.items() if part.startswith("train")}
    if corpus.summary.sha256 in trained_on - {None}:
        warn(f"The model was trained on {corpus.place}, so its scores will be far too high. Give it other texts.")
    predictor, types = Uncertain.load(source, device).predictor, description.types
    mentions = judged_mentions(predictor, [*predictor.preprocessor.examples(corpus.sentences)])
    gold = Counter(mention.type for record in corpus.sentences for mention in set(record.mentions))
    if (right := sum(mention.is_correct for mention in mentions)) < FEWEST_MENTIONS:
        cause = f"the model finds {plural(right, 'mention')} of it, and calibration needs {FEWEST_MENTIONS}"
        raise InputError(corpus.place, cause, "Give a larger dev file, with the model's types.")
    if precision is None:
        thresholds = for_best_f1(mentions, gold.total(), types)
    else:
        thresholds = for_precision(mentions, precision, types)
        _report_shortfalls(mentions, precision, thresholds, corpus.place, warn)
    kept = [mention for mention in mentions if mention.score >= thresholds[mention.type]]
    # The map is for the scores that will be seen. If those are few, the next ones help.
    fitted = fit_calibration(
        sorted(mentions, key=lambda m: -m.score)[:FEWEST_MENTIONS] if len(kept) < FEWEST_MENTIONS else kept
    )
    assert fitted
    calibration = replace(fitted, thresholds=thresholds)
    _write(source, replace(description, data=description.data | {"calibration": corpus.summary}), calibration, output)
    return _report(kept, gold, calibration)


def _report_shortfalls(
    mentions: Sequence[Judged], precision: float, thresholds: dict[str, float], place: str, warn: Callable[[str], None]
) -> None:
    fewest = fewest_to_show(precision)

    def best(type_: str) -> str:
        own = [cut for cut in cuts(m for m in mentions if m.type == type_) if cut.kept >= fewest]
        return (
            f"{type_} (at best {max(c.correct / c.kept for c in own):.1%})"
            if own
            else f"{type_} (under {fewest} found)"
        )

    if short := [best(type_) for type_, threshold in thresholds.items() if threshold == NEVER]:
        cause = f"cannot support a precision of {100 * precision:g}% for {first_few(short, 20)}"
        cause += f", since that must hold over {fewest} mentions of a type"
        if len(short) == len(thresholds):
            raise InputError(place, f"dev {cause}", "Lower --precision, or give a larger dev file or a better model.")
        warn(f"Dev {cause}. The new model never marks {'that type' if len(short) == 1 else 'those types'}.")


def _write(source: Path, description: Description, calibration: Calibration, output: Path) -> None:
    with staged(output, own_files(output)) as draft:
        for name in own_files(source):
            if (source / name).is_file():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, draft / name)
        write_description(replace(description, calibration=calibration, run=""), draft)
        write_card(draft)


def _report(kept: Sequence[Judged], gold: Counter[str], calibration: Calibration) -> CalibrationReport:
    thresholds = {t: None if own == NEVER else float(calibration(own)) for t, own in calibration.thresholds.items()}
    predicted, correct = Counter(m.type for m in kept), Counter(m.type for m in kept if m.is_correct)
    by_type = {type_: Counts(gold[type_], predicted[type_], correct[type_]) for type_ in thresholds}
    after = [mention._replace(score=float(calibration(mention.score))) for mention in kept]
    total = Counts(gold.total(), len(kept), correct.total())
    return CalibrationReport(thresholds, total, by_type, calibration_error(kept), calibration_error(after))
