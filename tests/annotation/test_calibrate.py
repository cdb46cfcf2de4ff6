"""Scores and thresholds as a user meets them: in `train`, `calibrate`, `predict`, `export` and `info`."""

import shutil
from pathlib import Path
from statistics import fmean

import pytest

import nnertk
from nnertk import Recognizer
from nnertk.inference.model_tagger import ModelTagger
from tests.helpers import ROOT, records, sentence, write_jsonl
from tests.invented import QUICK, complete_for, corpus, found

TRAIN = corpus(200, seed=1)
DEV = corpus(300, seed=2)
TEST = corpus(600, seed=3)


@pytest.fixture
def dev_file():
    return write_jsonl("dev.jsonl", DEV)


def scores_on_test(folder, **options):
    return nnertk.evaluate(TEST, Recognizer.load(folder, **options).stream(TEST))


def test_training_calibrates_and_finds_the_same_mentions(unsure_folder):
    plain = nnertk.train(TRAIN, "plain", dev=DEV, settings=QUICK | {"calibrate": False})
    calibrated = found(Recognizer.load(unsure_folder), TEST)
    assert calibrated.keys() == found(plain, TEST).keys()
    assert nnertk.info("plain")["calibration"] is None
    assert scores_on_test(unsure_folder).calibration_error < scores_on_test("plain").calibration_error / 2


@pytest.mark.parametrize("threshold", [0.05, 0.3, 0.9])
def test_a_threshold_is_on_the_scale_of_the_scores_and_they_stay_true(unsure_folder, threshold):
    everything = found(Recognizer.load(unsure_folder, settings={"threshold": 0.001, "prune_margin": "none"}), TEST)
    expected = {mention: score for mention, score in everything.items() if score >= threshold}
    exact = {"prune_margin": "none"}
    assert found(Recognizer.load(unsure_folder, settings=exact | {"threshold": threshold}), TEST) == expected
    assert found(Recognizer.load(unsure_folder, settings=exact, min_score=threshold), TEST) == expected
    precision = scores_on_test(unsure_folder, min_score=threshold).total.precision
    assert fmean(expected.values()) == pytest.approx(precision / 100, abs=0.03)


def test_a_threshold_that_is_set_in_training_is_on_that_scale_too():
    recognizer = nnertk.train(TRAIN, "model", dev=DEV, settings=QUICK | {"threshold": 0.2})
    assert 0.2 <= min(found(recognizer, TEST).values()) < 0.35
    assert set(nnertk.info("model")["calibration"]["thresholds"].values()) == {0.2}


def test_sure_mentions_score_higher_than_likely_ones_where_the_network_rounds_both_to_one(unsure_folder):
    predictor = Recognizer.load(unsure_folder, settings={"prune_margin": "none"}).predictor
    for layer in (predictor.backend.model.edges, predictor.backend.model.spans):
        layer.bias.data *= 3
    predictor.backend.model.edges.weight.data *= 3
    predictor.backend.model.spans.output.data *= 3
    examples = list(predictor.preprocessor.examples(records(TEST[:50])))
    saturated = [x for mentions in predictor.log_odds(examples) for x in mentions.values() if x > 17]
    assert len(set(saturated)) == len(saturated) > 5
    assert len(set(predictor.decoding.calibration.scores("PER", saturated))) == len(saturated)


def test_a_precision_that_a_type_cannot_reach_fails_and_says_what_can(cli, unsure_folder, dev_file):
    error = cli.fails("calibrate", unsure_folder, dev_file, "--precision", "0.9", "-o", "sure")
    assert "cannot support a precision of 0.9 on new text for ORG (at most 0." in error
    assert "--type GPE --type PER" in error
    assert not Path("sure").exists()


def test_named_types_reach_the_precision_and_every_command_knows_the_rest_are_gone(cli, unsure_folder, dev_file):
    cli("calibrate", unsure_folder, dev_file, "--precision", "0.9", "--type", "PER", "--type", "GPE", "-o", "sure")
    nnertk.export("sure", "exported")
    for folder in ("sure", "exported"):
        recognizer = Recognizer.load(folder)
        assert nnertk.info(folder)["types"] == list(recognizer.types) == ["GPE", "PER"]
        assert nnertk.info(folder)["dev"]["f1"] == nnertk.evaluate(DEV, recognizer.stream(DEV)).as_dict()["f1"]
        assert "| never marked | ORG |" in Path(folder, "model-card.md").read_text()
        assert scores_on_test(folder).by_type["PER"].precision >= 89
        assert scores_on_test(folder, min_score=0.01).by_type["ORG"].predicted == 0
        assert "no such type" in cli.fails("predict", folder, dev_file, "--type", "ORG")
        assert "silent on ORG" in cli("train", dev_file, "--teacher", folder, "--dry-run").out
    assert nnertk.calibrate("exported", DEV, "same").thresholds["ORG"] is None
    assert nnertk.calibrate("exported", DEV, "all", types=["GPE", "ORG", "PER"]).by_type["ORG"].predicted


def test_a_recall_is_reached_for_every_type(cli, unsure_folder, dev_file):
    cli("calibrate", unsure_folder, dev_file, "--recall", "0.9", "-o", "thorough")
    assert min(counts.recall for counts in scores_on_test("thorough").by_type.values()) >= 90
    assert "a recall of 0.999" in cli.fails("calibrate", unsure_folder, dev_file, "--recall", "0.999", "-o", "all")


def test_a_teacher_draws_its_line_where_it_was_calibrated_to(unsure_folder):
    nnertk.calibrate(unsure_folder, DEV, "sure", precision=0.9, types="PER")
    taught = enumerate(ModelTagger.load(Path("sure"), "cpu").tag(records(TEST)))
    likely = {(number, *mention[:3]) for number, labels in taught for mention, p in labels.items() if p >= 0.5}
    assert likely == found(Recognizer.load("sure"), TEST).keys()


def test_a_dev_file_says_nothing_of_the_types_that_it_is_not_complete_for(unsure_folder):
    partial = complete_for(["PER"], DEV)
    with pytest.raises(nnertk.InputError, match=r"GPE \(under 10 mentions\), ORG \(under 10 mentions\)"):
        nnertk.calibrate(unsure_folder, partial, "sure", precision=0.8)
    nnertk.train(TRAIN, "model", dev=partial, settings=QUICK)
    assert list(nnertk.info("model")["dev"]["by_type"]) == ["PER"]
    organisations = [score for key, score in found(Recognizer.load("model"), TEST).items() if key[-1] == "ORG"]
    assert fmean(organisations) < 0.8


def test_an_export_shows_no_dev_scores_that_are_not_its_own(unsure_folder):
    nnertk.export(unsure_folder, "lowered", settings={"threshold": 0.1})
    assert nnertk.info("lowered")["dev"] is None
    assert "not measured" in Path("lowered/model-card.md").read_text()


def test_a_released_model_that_dropped_a_type_says_so():
    info = nnertk.info(ROOT / "tests/storage/format_3/precise")
    assert info["types"] == ["GPE", "PER"]
    assert info["left_out"] == ["ORG"]
    assert info["dev"] is None


@pytest.mark.parametrize("flag", ["--init", "--teacher"])
def test_a_model_knows_the_data_of_its_ancestors(cli, unsure_folder, flag):
    grandparent = nnertk.info(unsure_folder)
    for parent, child in ((unsure_folder, "child"), ("child", "grandchild")):
        data = write_jsonl(f"{child}.jsonl", corpus(20, seed=len(child)))
        cli("train", data, flag, parent, "-o", child, "--epochs=1", "--set=vectors=random")
    ancestors = nnertk.info("grandchild")["ancestors"]
    assert [model["id"] for model in ancestors] == [nnertk.info("child")["id"], grandparent["id"]]
    assert "first-corpus.jsonl" in Path("grandchild/model-card.md").read_text()
    part_of_it = write_jsonl("dev.jsonl", TRAIN[:150] + DEV[:20])
    assert "was trained on this text" in cli.fails("calibrate", "grandchild", part_of_it, "-o", "new")


def test_training_does_not_calibrate_on_text_that_it_learned():
    nnertk.train(TRAIN + DEV, "model", dev=DEV, settings=QUICK | {"epochs": 1})
    assert nnertk.info("model")["calibration"] is None
    assert nnertk.info("model")["dev"]["trained_on"]


def test_what_cannot_be_calibrated_is_refused(cli, unsure_folder, dev_file):
    model = shutil.copytree(unsure_folder, "model")
    command = ["calibrate", model, dev_file, "-o", "new"]
    for share in (90, "nan"):
        assert "between 0 and 1" in cli.fails(*command, "--precision", share)
    assert "cannot serve both" in cli.fails(*command, "--precision", 0.5, "--recall", 0.5)
    assert "Choose from: GPE, ORG, PER" in cli.fails(*command, "--type", "per")
    assert "would harm" in cli.fails(*command[:-1], model, "--overwrite")
    write_jsonl(dev_file, DEV[:5])
    assert "calibration needs 50" in cli.fails(*command)
    write_jsonl(dev_file, [sentence("a", nnertk={"complete": False})])
    assert "complete for no type" in cli.fails(*command)
    write_jsonl(dev_file, [record.as_dict() for record in Recognizer.load(model).stream(DEV)])
    assert "is a guess and cannot judge a model" in cli.fails(*command)
    assert not Path("new").exists()
