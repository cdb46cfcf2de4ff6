"""`--init` keeps what the model knew."""

import pytest

import nnertk
from nnertk import Recognizer
from tests.helpers import sentence
from tests.invented import QUICK, complete_for, corpus, found

OLD_TYPES = ("GPE", "ORG", "PER")
TEST = corpus(200, seed=3)
TEST_WITH_DAYS = corpus(100, seed=4, types=["DAY"], with_days=True)
DAYS = corpus(24, seed=5, types=["DAY"], with_days=True)
SHORT = {"epochs": 12, "learning_rate": 0.005}


def f1(recognizer, gold, *types):
    by_type = nnertk.evaluate(gold, recognizer.stream(gold)).by_type
    return sum((by_type[type_] for type_ in types), nnertk.Counts()).f1


def of_old_types(recognizer):
    return {mention: score for mention, score in found(recognizer, TEST).items() if mention[-1] in OLD_TYPES}


@pytest.mark.parametrize(
    "new",
    [DAYS, complete_for(["DAY"], DAYS), corpus(24, seed=5, types=[*OLD_TYPES, "DAY"], with_days=True)],
    ids=["plain", "partial", "labelled in full"],
)
def test_a_new_type_is_learned_and_the_old_ones_keep_their_mentions_and_scores(unsure_folder, new):
    extended = nnertk.train(new, "model", init=unsure_folder, settings=SHORT)
    assert f1(extended, TEST_WITH_DAYS, "DAY") > 90
    assert of_old_types(extended) == of_old_types(Recognizer.load(unsure_folder, settings={"prune_margin": "none"}))


@pytest.mark.parametrize(
    "settings",
    [
        QUICK | {"model": "local", "generator_dim": 24, "epochs": 12},
        QUICK | {"model": "linear-crf"},
        {"encoder": "features", "clusters": "none", "epochs": 3},
        {"encoder": "features", "clusters": "none", "epochs": 1, "model": "semi-crf", "optimizer": "lbfgs"},
    ],
    ids=lambda settings: settings.get("model", "features"),
)
def test_every_kind_of_model_gains_a_type_from_partial_records(settings):
    base = nnertk.train(corpus(150, seed=1), "base", settings=settings)
    further = {"epochs": 20} | ({"learning_rate": 0.01} if settings.get("model") == "local" else {})
    extended = nnertk.train(complete_for(["DAY"], DAYS), "model", init="base", settings=further)
    assert f1(extended, TEST_WITH_DAYS, "DAY") > 80
    assert f1(extended, TEST, *OLD_TYPES) > f1(base, TEST, *OLD_TYPES) - 2 > 60


def test_a_type_that_the_new_text_neither_labels_nor_holds_is_kept(unsure_folder):
    """Its names stand only in the invented text."""
    people = [sentence(f"{name} left today", (0, 1, "PER")) for name in ("Velmor", "Ostrav", "Ulma", "Ana")] * 6
    tuned = nnertk.train(people, "model", init=unsure_folder, settings={"epochs": 25, "learning_rate": 0.01})
    assert f1(tuned, people, "PER") == 100
    assert f1(tuned, TEST, "GPE") > f1(Recognizer.load(unsure_folder), TEST, "GPE") - 3


def test_a_type_that_is_named_as_complete_can_be_unlearned(unsure_folder):
    without_places = complete_for(OLD_TYPES, corpus(60, seed=6, types=["PER", "ORG"]))
    tuned = nnertk.train(without_places, "model", init=unsure_folder, settings={"epochs": 8, "learning_rate": 0.02})
    assert f1(tuned, TEST, "GPE") < 10


@pytest.mark.parametrize("types", [["DAY"], OLD_TYPES])
def test_a_dev_file_that_lacks_some_types_does_not_count_against_them(unsure_folder, types):
    dev = corpus(80, seed=7, types=types, with_days=True)
    extended = nnertk.train(DAYS, "model", dev=dev, init=unsure_folder, settings=SHORT)
    assert f1(extended, TEST_WITH_DAYS, "DAY") > 90
    assert of_old_types(extended).keys() == of_old_types(Recognizer.load(unsure_folder)).keys()


def test_the_old_types_keep_their_thresholds_and_their_penalty():
    nnertk.train(corpus(200, seed=1), "base", settings=QUICK | {"mention_penalty": 1.5})
    nnertk.calibrate("base", corpus(300, seed=2), "sure", precision=0.9, types=["PER", "GPE"])
    extended = nnertk.train(DAYS, "model", init="sure", settings=SHORT)
    assert extended.types == ("GPE", "PER", "DAY")
    assert of_old_types(extended) == of_old_types(Recognizer.load("sure"))
