"""Learning from other models' probabilities."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import nnertk
from nnertk.data import Mention
from nnertk.data.supervision import Labelled, Supervision
from nnertk.decoding.rule import Decoding
from nnertk.inference.model_tagger import ModelTagger, centred
from nnertk.taggers.voting import Poll
from nnertk.training import answers
from nnertk.training.answers import ask, read_answers, read_voters
from nnertk.training.log import Listener
from nnertk.training.stages.distillation import supervision_of
from tests.faults import strike
from tests.helpers import SENTENCES, TINY, TINY_FLAGS, records, sentence, write_jsonl
from tests.tiny_models import untrained

FEW = [sentence("Ostravia", (0, 1, "GPE")), sentence("Ana Rue", (0, 2, "PER")), sentence("A B C D", (0, 4, "ORG"))]
UNLABELLED = [{"tokens": value["tokens"]} for value in SENTENCES]


def fixed(types, probabilities, can_nest=True):
    labels = {Mention(*mention): p for mention, p in probabilities.items()}
    return SimpleNamespace(types=list(types), can_nest=can_nest, tag=lambda sentences: (labels for _ in sentences))


def verdicts(teachers, sentences):
    """By way of the file of their answers."""
    path = Path("answers")
    path.unlink(missing_ok=True)
    ask(teachers, sentences, path, Listener())
    return [Poll(read_voters(path), given).verdict() for given in read_answers(path)]


def test_a_student_learns_the_probabilities_themselves_beside_gold_of_another_type():
    wanted = {Mention(0, 1, "A"): 0.8, Mention(0, 2, "A"): 0.3, Mention(2, 3, "A"): 0.1, Mention(1, 3, "B"): 1.0}
    value = sentence("one two three", (0, 2, "A"), (1, 3, "B"))
    predictor, _ = untrained([value], epochs=150, threshold=0.05, average=0)
    guesses = {mention: p for mention, p in wanted.items() if mention.type == "A"}
    supervision = Supervision(frozenset([Mention(1, 3, "B")]), guessed_types=frozenset("A"), probabilities=guesses)
    examples = predictor.preprocessor.labelled_examples(
        [Labelled(records([sentence("one two three")])[0], supervision)]
    )
    predictor.fit(examples)
    assert predictor.decode(examples) == [pytest.approx(wanted, abs=0.02)]


def test_teachers_are_averaged_over_those_that_know_a_type():
    teachers = [fixed("AB", {(0, 1, "A"): 0.9, (0, 1, "B"): 0.6}), fixed("AC", {(0, 2, "A"): 0.4, (0, 1, "C"): 1})]
    (verdict,) = verdicts(teachers, records([sentence("x y")]))
    supervision = supervision_of(verdict, frozenset("AB"))
    assert supervision.probabilities == pytest.approx(
        {Mention(0, 1, "A"): 0.45, Mention(0, 2, "A"): 0.2, Mention(0, 1, "B"): 0.6}
    )
    assert supervision.likely == {Mention(0, 1, "B")}


def test_a_flat_teacher_has_no_say_inside_what_it_marks():
    teachers = [fixed("A", {(0, 2, "A"): 1.0}, can_nest=False), fixed("A", {(0, 1, "A"): 0.8, (2, 3, "A"): 0.8})]
    (verdict,) = verdicts(teachers, records([sentence("x y z")]))
    assert verdict.probabilities == pytest.approx(
        {Mention(0, 2, "A"): 0.5, Mention(0, 1, "A"): 0.8, Mention(2, 3, "A"): 0.4}
    )


@pytest.mark.parametrize("threshold", [0.2, 0.9, 0.999])
def test_a_teachers_threshold_becomes_one_half(threshold):
    teaching_rule = centred(Decoding(threshold=threshold), ["A"])
    rows = np.array([[0, 0, 1, 0, p, 1 - p] for p in (threshold * 0.999, threshold, 1.0)])
    below, at, above = teaching_rule.choose(rows, ["A"])[:, 4]
    assert at == pytest.approx(0.5)
    assert below < 0.5 < above


def test_labelling_goes_on_after_its_last_whole_block(model_folder, monkeypatch):
    monkeypatch.setattr(answers, "_BLOCK_WORDS", 5)
    teacher = ModelTagger.load(model_folder, "cpu")
    sentences = records(UNLABELLED)
    path = Path("labels")
    ask([teacher], sentences, path, Listener())
    voters, first, second, *rest = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(voters + first.replace(b"ORG", b"KEPT") + second[:-3])
    ask([teacher], sentences, path, Listener())
    assert path.read_bytes() == b"".join([voters, first.replace(b"ORG", b"KEPT"), second, *rest])
    assert rest


@pytest.mark.parametrize(
    ("settings", "least"),
    [
        (TINY | {"word_layer": "cnn", "span_layer": "ends", "layers": 2}, 100),
        (TINY | {"model": "local"}, 90),
        ({"encoder": "features", "min_count": 1, "input_dropout": 0.0, "clusters": "none"}, 100),
    ],
)
def test_a_student_learns_from_raw_text_what_only_its_teacher_knew(model_folder, settings, least):
    raw = write_jsonl("raw.jsonl", UNLABELLED * 5)
    student = nnertk.train(FEW, "student", raw=raw, teacher=model_folder, settings=settings | {"epochs": 15})
    assert nnertk.evaluate(SENTENCES, student.stream(SENTENCES)).total.f1 >= least


def test_a_run_with_teachers_resumes_and_leaves_them_alone(cli, model_folder, sentences_file):
    other = shutil.copytree(model_folder, "other")
    command = ["train", sentences_file, "--teacher", model_folder, "--teacher", other, "--epochs=2", *TINY_FLAGS]
    cli(*command, "-o", "whole")
    strike("kill", "nnertk.training.engine.optimizer.Optimizer.step", 3, *command, "-o", "model")
    assert "the teachers" in cli.fails(*command[:4], *command[6:], "-o", "model", "--resume")
    assert "Labelling" not in cli(*command, "-o", "model", "--resume").err
    assert len({json.dumps(json.loads(Path(name, "model.json").read_text())) for name in ("whole", "model")}) == 1
    assert "would harm the model that is its --teacher" in cli.fails(*command, "-o", other, "--overwrite")


def test_the_teachers_must_know_the_students_types(cli, model_folder):
    command = ["train", "a.jsonl", "-o", "model", "--epochs=1", *TINY_FLAGS, "--teacher"]
    write_jsonl("a.jsonl", [*FEW, sentence("today", (0, 1, "TIME"))])
    assert "no teacher knows TIME" in cli.fails(*command, model_folder, "--model=local")
    assert "It is silent on TIME" in cli(*command, model_folder, "--dry-run").out
    assert "no such model" in cli.fails(*command, "absent")
    assert not list(Path().glob("model*"))
    write_jsonl("a.jsonl", FEW[:2])
    assert "no mention of ORG, so the student does not learn that" in cli(*command, model_folder).err


def test_a_mention_with_a_score_is_learned_as_a_guess_and_not_as_gold():
    guessed = sentence("one two three", (0, 1, "A"), (2, 3, "A"))
    guessed["entities"][1]["score"] = 0.3
    recognizer = nnertk.train([guessed], "model", settings=TINY | {"epochs": 100, "threshold": 0.1, "average": 0})
    assert [entity.score for entity in recognizer(guessed)] == pytest.approx([1, 0.3], abs=0.03)
    guessed["entities"][1]["score"] = 30
    with pytest.raises(nnertk.InputError, match="not a probability"):
        nnertk.train([guessed], "other")
