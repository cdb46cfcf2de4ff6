"""A file of guesses as a teacher, and what any teacher leaves unknown."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import nnertk
from nnertk.data import Mention
from nnertk.data.renaming import Renaming
from nnertk.taggers.renamed import RenamedTagger
from tests.helpers import ROOT, SENTENCES, TINY, TINY_FLAGS, records, sentence, write_jsonl
from tests.training.test_teaching import fixed, verdicts

LONG_ENOUGH = TINY | {"epochs": 40, "average": 0, "threshold": 0.1}


def test_scores_are_learned_with_no_gold():
    guessed = sentence("one two three", (0, 2, "A"), (2, 3, "A"))
    guessed["entities"][0]["score"] = 0.8
    guessed["entities"][1]["score"] = 0.3
    student = nnertk.train(None, "student", teacher=write_jsonl("guesses.jsonl", [guessed]), settings=LONG_ENOUGH)
    scores = {entity.mention: entity.score for entity in student(guessed)}
    assert scores[Mention(0, 2, "A")] == pytest.approx(0.8, abs=0.06)
    assert scores[Mention(2, 3, "A")] == pytest.approx(0.3, abs=0.06)
    assert "guesses.jsonl (a file of guesses)" in Path("student/model-card.md").read_text()


def test_a_teacher_does_not_teach_the_absence_of_inner_spans_or_of_types_that_it_lacks():
    gold = sentence("one two three four", (0, 3, "A"), (0, 1, "A"), (2, 3, "A"), (3, 4, "B"))
    teacher = write_jsonl("guesses.jsonl", [sentence("one two three four", (0, 3, "A"))])
    epochs = []
    student = nnertk.train([gold], "student", teacher=teacher, settings=LONG_ENOUGH, callback=epochs.append)
    assert min(epoch.loss for epoch in epochs) > -0.001
    sure = {entity.mention for entity in student(gold) if entity.score > 0.9}
    assert sure == set(records([gold])[0].mentions)


def test_only_spans_that_no_teacher_could_mark_are_open():
    flat = fixed("AB", {(0, 2, "A"): 0.9, (2, 4, "B"): 0.2}, can_nest=False)
    sentences = records([sentence("w x y z")])
    (verdict,) = verdicts([flat, fixed("B", {})], sentences)
    assert verdict.open_inside == [Mention(0, 2, "A")]
    (verdict,) = verdicts([RenamedTagger(flat, Renaming.parse("A="))], sentences)
    assert verdict.open_inside == [Mention(0, 2, "B")]
    assert verdict.probabilities == {Mention(2, 4, "B"): 0.2}


def test_any_format_teaches_and_the_plan_says_how(cli):
    Path("guesses.conll").write_text("Port B-LOC\nAnsel I-LOC\nfell O\n\nAna B-PER\nleft O\n")
    plan = cli("train", "--teacher", "guesses.conll", "--rename", "LOC=GPE", "--dry-run").out
    assert "guesses.conll (a file of guesses) teaches GPE, PER." in plan
    assert "takes the spans inside its mentions for no mention" in plan
    assert "only its own sentences" in plan
    gold = write_jsonl("gold.jsonl", [sentence("Ana left Port Ansel", (0, 1, "PER"), (2, 4, "LOC"))])
    with_gold = ["train", gold, "--teacher", "guesses.conll", "--dry-run"]
    assert "leaves the spans inside its mentions unknown" in cli(*with_gold).out
    assert "takes the spans inside its mentions for no mention" in cli(*with_gold, "--model=local").out


@pytest.mark.parametrize("flags", [[*TINY_FLAGS, "--model=local"], ["--encoder=features"]])
def test_other_students_learn_with_no_gold(cli, flags):
    cli("train", "--teacher", write_jsonl("guesses.jsonl", SENTENCES), "-o", "student", "--epochs=1", *flags)
    assert nnertk.info("student")["types"] == ["GPE", "ORG", "PER"]


def test_what_cannot_teach_is_refused(cli):
    guessed = sentence("one", (0, 1, "A"))
    path = write_jsonl("guesses.jsonl", [guessed])
    command = ["train", "--teacher", path, "--dry-run"]
    assert "can only be a --teacher" in cli.fails("predict", path, path)
    assert "no type B to rename" in cli.fails(*command, "--rename", "B=C")
    assert "knows none of the student's types" in cli.fails(*command, write_jsonl("gold.jsonl", SENTENCES))
    assert "nothing to learn from" in cli.fails("train", "--dry-run")
    write_jsonl(path, [guessed | {"nnertk": {"complete": False}}])
    assert "as TRAIN" in cli.fails(*command)
    guessed["entities"][0]["score"] = 30
    write_jsonl(path, [guessed])
    assert "guesses.jsonl:1: a mention has the score 30" in cli.fails(*command)


def test_the_gliner_example_writes_a_teacher(monkeypatch):
    found = [{"start": 0, "end": 7, "text": "Velmora", "label": "place", "score": 0.7}]
    model = SimpleNamespace(predict_entities=lambda text, types, **options: found)
    monkeypatch.setitem(sys.modules, "gliner", SimpleNamespace(GLiNER=SimpleNamespace(from_pretrained=lambda _: model)))
    monkeypatch.setattr(sys, "argv", ["example", "texts.txt", "guesses.jsonl", "place"])
    Path("texts.txt").write_text("Velmora fell.\n\n")
    runpy.run_path(str(ROOT / "examples/gliner_guesses.py"))
    assert nnertk.plan(None, teacher="guesses.jsonl").types == ["place"]
