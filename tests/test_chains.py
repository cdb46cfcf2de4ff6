"""Any chain of commands gives a model that is what `info` says, and changes none of its inputs."""

import json
from pathlib import Path
from random import Random

import pytest

import nnertk
from tests.helpers import read_jsonl, write_jsonl
from tests.invented import QUICK, complete_for, corpus

ALL_TYPES = ["DAY", "GPE", "ORG", "PER"]


def train(random, _, output):
    extras = random.choice([{}, {"threshold": 0.3}, {"mention_penalty": "auto"}, {"model": "local"}])
    nnertk.train("train.jsonl", output, dev="dev.jsonl", settings=QUICK | extras)


def init(random, model, output):
    data = random.choice(["days.jsonl", "partial-days.jsonl", "people.jsonl"])
    nnertk.train(data, output, dev=random.choice([None, "dev.jsonl"]), init=model, settings={"epochs": 2})


def teach(_, model, output):
    types = nnertk.info(model)["types"]
    data = corpus(60, seed=8, types=types, with_days="DAY" in types)
    nnertk.train(data, output, dev="dev.jsonl", teacher=model, settings=QUICK)


def calibrate(random, model, output):
    aim = random.choice([{}, {"precision": 0.7}, {"precision": 0.95}, {"recall": 0.8}])
    nnertk.calibrate(model, "dev.jsonl", output, types=random.choice([None, None, ["PER"], ["GPE", "PER"]]), **aim)


def export(random, model, output):
    settings = random.choice([{}, {"precision": "int8"}, {nnertk.Recognizer.load(model).settings.threshold_key: 0.8}])
    nnertk.export(model, output, dev=random.choice([None, "dev.jsonl"]), settings=settings)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def check(cli, model):
    info = nnertk.info(model)
    assert list(nnertk.Recognizer.load(model).types) == info["types"]
    cli("predict", model, "dev.jsonl", "--min-score=0.00001", "-o", f"{model}-all.jsonl")
    marked = {entity["type"] for record in read_jsonl(f"{model}-all.jsonl") for entity in record["entities"]}
    assert marked == set(info["types"]) or (info["settings"]["model"] == "local" and marked < set(info["types"]))
    cli("predict", model, "dev.jsonl", "-o", f"{model}.jsonl")
    if calibration := info["calibration"]:
        entities = [entity for record in read_jsonl(f"{model}.jsonl") for entity in record["entities"]]
        assert all(entity["score"] >= calibration["thresholds"][entity["type"]] - 1e-4 for entity in entities)
    if info["dev"]:
        scores = json.loads(cli("evaluate", "dev.jsonl", f"{model}.jsonl", "--json").out)
        for key in ("precision", "recall", "f1", "by_type"):
            assert info["dev"][key] == scores[key]
        assert f"| f1 | {scores['f1']:.2f} |" in Path(model, "model-card.md").read_text()


@pytest.mark.parametrize("seed", range(6))
def test_info_tells_the_truth_after_any_chain(cli, seed):
    random = Random(seed)
    write_jsonl("train.jsonl", corpus(100, seed=1))
    write_jsonl("dev.jsonl", corpus(100, seed=2, types=ALL_TYPES, with_days=True))
    write_jsonl("days.jsonl", days := corpus(24, seed=3, types=["DAY"], with_days=True))
    write_jsonl("partial-days.jsonl", complete_for(["DAY"], days))
    write_jsonl("people.jsonl", corpus(24, seed=4, types=["PER"]))
    model = None
    for number in range(5):
        steps = [calibrate, teach]
        if model and not nnertk.info(model)["export"]:
            steps += [init, init, export]
        step = random.choice(steps) if model else train
        before = contents()
        try:
            step(random, model, f"model{number}")
        except nnertk.InputError as error:
            assert step is calibrate
            assert "cannot support" in error.cause or "calibration needs" in error.cause
            assert contents() == before
            continue
        model = f"model{number}"
        check(cli, model)
        assert before.items() <= contents().items()
