"""A model that learns mentions with gaps, where it meets the other features."""

from random import Random

import pytest
from safetensors.torch import load_file

import nnertk
from tests.helpers import SENTENCES, TINY, write_jsonl
from tests.invented import found

PARTS = ["leg", "foot", "arm", "back"]
SETTINGS = TINY | {"epochs": 8, "learning_rate": 0.01}


def coordinated(size, seed, type_="ADR", noun="pains"):
    """As in "severe leg and foot pains", or "severe leg and foot bad pains", whose first mention has two gaps."""
    random = Random(seed)
    values = []
    for _ in range(size):
        before = random.choices(["she", "had", "then"], k=random.randrange(3))
        between = ["today"] * random.randrange(2)
        first, second = random.sample(PARTS, 2)
        tokens = [*before, "severe", first, "and", second, *between, noun]
        start = len(before)
        last = [len(tokens) - 1, len(tokens)]
        entities = [{"type": "PART", "start": start + place, "end": start + place + 1} for place in (1, 3)]
        entities.append({"type": type_, "fragments": [[start, start + 2], last]})
        entities.append({"type": type_, "fragments": [[start, start + 1], [start + 3, start + 4], last]})
        values.append({"tokens": tokens, "entities": entities, "doc_id": len(values) // 3})
    return values


TRAIN = coordinated(80, seed=1)
TEST = coordinated(20, seed=2)


def f1_with_gaps(recognizer, gold=TEST):
    return nnertk.evaluate(gold, recognizer.stream(gold)).by_gaps["with_gaps"].f1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gaps") / "model"
    nnertk.train(TRAIN, folder, dev=coordinated(40, seed=3), settings=SETTINGS)
    return folder


def test_it_finds_them_with_no_flag_in_tokens_and_in_raw_text(folder):
    recognizer = nnertk.Recognizer.load(folder)
    assert f1_with_gaps(recognizer) == 100
    entities = [entity for entity in recognizer("she had **severe leg** and foot today pains") if entity.has_gaps]
    assert [entity.text for entity in entities] == ["severe foot pains", "severe leg pains"]
    assert entities[1].char_fragments == [(10, 20), (38, 43)]


def test_a_mention_does_not_depend_on_its_batch(folder):
    alone = found(nnertk.Recognizer.load(folder, batch_size=1), TEST)
    assert found(nnertk.Recognizer.load(folder), TEST) == pytest.approx(alone, abs=2e-4)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_its_export_finds_the_same(folder, precision):
    nnertk.export(folder, "exported", settings={"precision": precision})
    texts = [*TEST, {"tokens": ["then"]}]
    expected = pytest.approx(found(nnertk.Recognizer.load(folder), texts), abs=2e-4 if precision == "fp32" else 0.05)
    assert found(nnertk.Recognizer.load("exported"), texts) == expected
    assert f1_with_gaps(nnertk.Recognizer.load("exported", settings={"gap_penalty": 100})) == 0


def test_it_teaches_them_to_a_student_whose_gold_has_none(folder):
    gold = [{"tokens": ["leg", "pains"], "entities": [{"start": 0, "end": 1, "type": "PART"}]}]
    gold[0]["entities"].append({"start": 0, "end": 2, "type": "ADR"})
    raw = write_jsonl("raw.jsonl", [{"tokens": value["tokens"]} for value in TRAIN])
    assert f1_with_gaps(nnertk.train(gold, "student", teacher=folder, raw=raw, settings=SETTINGS)) > 95


def test_a_new_type_with_gaps_is_added_and_the_old_ones_stay(folder):
    new = [value | {"entities": value["entities"][2:]} for value in coordinated(40, 4, "ITCH", "itches")]
    extended = nnertk.train(new, "extended", init=folder, settings={"epochs": 20})
    old = {key: score for key, score in found(extended, TEST).items() if "ITCH" not in key}
    assert old == pytest.approx(found(nnertk.Recognizer.load(folder), TEST), abs=2e-4)
    assert nnertk.evaluate(new, extended.stream(new)).by_type["ITCH"].recall > 90


def test_a_model_that_knew_no_gaps_learns_them(model_folder):
    assert not any("gap" in name for name in load_file(model_folder / "weights.safetensors"))
    extended = nnertk.train(TRAIN, "extended", init=model_folder, settings={"epochs": 12})
    assert f1_with_gaps(extended) > 90
    assert nnertk.evaluate(SENTENCES, extended.stream(SENTENCES)).by_type["GPE"].f1 == 100


def test_several_networks_find_them_in_passages():
    settings = SETTINGS | {"members": 2, "passage": 40, "word_layer": "cnn", "span_layer": "ends", "epochs": 16}
    assert f1_with_gaps(nnertk.train(TRAIN, "model", settings=settings)) > 90
    nnertk.export("model", "exported", settings={"precision": "int8"})
    assert f1_with_gaps(nnertk.Recognizer.load("exported")) > 90


def test_train_counts_those_past_its_limits(cli):
    long = {"tokens": list("abcdefg"), "entities": [{"type": "X", "fragments": [[0, 1], [2, 3], [4, 5], [6, 7]]}]}
    log = cli("train", write_jsonl("a.jsonl", [*TRAIN[:2], long]), "--dry-run")
    assert "Training leaves out 1 mention with gaps" in log.err
    assert "gap_window=12" in log.out
