"""Calibrated scores, and thresholds by type."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import nnertk
from nnertk.evaluation.calibration import Judged, calibration_error, fit_calibration
from nnertk.evaluation.thresholds import NEVER, cuts, for_best_f1, for_precision
from nnertk.inference.uncertain import Uncertain
from tests.helpers import SENTENCES, TINY, records, sentence, write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore:This model")
# Half of the times that the model finds an ORG, it is wrong.
DEV = SENTENCES * 10 + [v | {"entities": [e for e in v["entities"] if e["type"] != "ORG"]} for v in SENTENCES] * 10


def drawn(count, slope, intercept, type_="A", seed=0):
    random = np.random.default_rng(seed)
    log_odds = random.normal(2, 3, count)
    correct = random.random(count) < 1 / (1 + np.exp(-slope * log_odds - intercept))
    return [
        Judged(type_, 1 / (1 + np.exp(-own)), bool(is_right)) for own, is_right in zip(log_odds, correct, strict=True)
    ]


def found(folder, **options):
    stream = nnertk.Recognizer.load(folder, **options).stream(SENTENCES)
    return {(number, *entity.mention): entity.score for number, r in enumerate(stream) for entity in r.entities}


def test_the_map_that_made_the_data_is_recovered():
    calibration, new = fit_calibration(drawn(5000, 0.4, -1)), drawn(5000, 0.4, -1, seed=1)
    assert (calibration.slope, calibration.intercept) == pytest.approx((0.4, -1), abs=0.1)
    assert calibration_error([m._replace(score=calibration(m.score)) for m in new]) < 3 < 20 < calibration_error(new)
    assert calibration_error(
        [Judged("A", 0.9, True), Judged("A", 1.0, False), Judged("A", 0.2, False)]
    ) == pytest.approx(110 / 3)


@pytest.mark.parametrize(
    "mentions", [drawn(99, -1, 0), drawn(99, 0, 99), drawn(99, 0, -99), [Judged("A", 1.0, True)] * 50]
)
def test_the_map_always_rises(mentions):
    calibration = fit_calibration(mentions)
    assert (np.diff(calibration([0, 0.1, 0.5, 0.99, 1])) > 0).all()
    precision = np.mean([mention.is_correct for mention in mentions])
    assert calibration([mention.score for mention in mentions]).mean() == pytest.approx(precision, abs=0.03)
    assert fit_calibration(mentions[:49]) is None


def test_thresholds_by_type_come_close_to_the_best_pair():
    sides, gold = [drawn(300, 1, 0, "A"), drawn(400, 1, -3, "B")], 420
    thresholds = for_best_f1([*sides[0], *sides[1]], gold, "ABC")
    kept = [m for side in sides for m in side if m.score >= thresholds[m.type]]
    best = max((a.correct + b.correct) / (gold + a.kept + b.kept) for a, b in product(*map(cuts, sides)))
    assert sum(m.is_correct for m in kept) / (gold + len(kept)) == pytest.approx(best, abs=0.001)
    assert thresholds["A"] < thresholds["C"] < thresholds["B"]


def test_a_precision_needs_enough_mentions_and_ties_stay_together():
    mentions = [Judged("A", 0.9, True)] * 18 + [Judged("A", 0.7, False)] * 2 + [Judged("A", 0.5, False)]
    mentions += [Judged("B", 0.9, True)] * 19 + [Judged("C", 0.9, True)] * 30 + [Judged("C", 0.9, False)] * 9
    assert for_precision(mentions, 0.9, "ABC") == {"A": 0.6, "B": NEVER, "C": NEVER}


def test_training_calibrates_and_finds_the_same_mentions():
    for name, is_on in (("on", True), ("off", False)):
        nnertk.train(SENTENCES, name, dev=DEV, settings=TINY | {"epochs": 25, "calibrate": is_on})
    assert found("on").keys() == found("off").keys() and nnertk.info("off")["calibration"] is None
    precision = nnertk.evaluate(DEV, nnertk.Recognizer.load("on").stream(DEV)).total.precision
    assert np.mean([*found("on").values()]) == pytest.approx(precision / 100, abs=0.02)
    assert found("on") != found("off")


def test_a_new_model_reaches_the_precision_or_says_why_not(cli, model_folder):
    before = {path: path.read_bytes() for path in model_folder.iterdir()}
    result = cli("calibrate", model_folder, write_jsonl("dev.jsonl", DEV), "--precision", "0.9", "-o", "sure")
    assert "cannot support a precision of 90% for ORG (at best 50.0%)" in result.err and "never" in result.out
    assert found("sure").keys() == {key for key in found(model_folder) if key[-1] != "ORG"}
    assert found("sure", settings={"threshold": 0.5}).keys() == found(model_folder).keys()
    taught = Uncertain.load(Path("sure"), "cpu").probabilities(records(SENTENCES[:1]))
    assert {mention.type for mention, probability in next(taught).items() if probability >= 0.5} == {"GPE"}
    assert nnertk.info("sure")["settings"] == nnertk.info(model_folder)["settings"]  # They are what --init takes.
    nnertk.export("sure", "exported")
    assert found("exported") == pytest.approx(found("sure"), abs=2e-4)
    report = nnertk.calibrate("exported", DEV, "best")
    assert report.total == nnertk.evaluate(DEV, nnertk.Recognizer.load("best").stream(DEV)).total
    assert report.thresholds["ORG"] and json.loads(Path("best/model.json").read_text())["data"]["calibration"]
    assert {path: path.read_bytes() for path in model_folder.iterdir()} == before


def test_what_cannot_be_calibrated_is_refused(cli, model_folder, sentences_file):
    command, dev = ["calibrate", model_folder], write_jsonl("dev.jsonl", DEV)
    assert "finds 10 mentions of it, and calibration needs 50" in cli.fails(*command, sentences_file, "-o", "new")
    assert "dev cannot support a precision of 99.9%" in cli.fails(*command, dev, "-o", "new", "--precision", 0.999)
    assert all("between 0 and 1" in cli.fails(*command, dev, "-o", "new", "--precision", p) for p in (90, "nan"))
    assert "would harm" in cli.fails(*command, dev, "-o", model_folder, "--overwrite")
    write_jsonl(dev, [sentence("a", nnertk={"complete": False})])
    assert "complete for no type" in cli.fails(*command, dev, "-o", "new") and not Path("new").exists()
