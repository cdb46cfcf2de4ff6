"""Mentions with gaps, between the user and a model."""

import csv
from pathlib import Path

import pytest

import nnertk
from nnertk.annotation.doubts import Strings, findings
from nnertk.data import Example, Mention
from nnertk.data.labels import Labels
from nnertk.data.passages import by_sentence, to_passages
from nnertk.data.reading import Reading
from nnertk.data.supervision import Labelled, Supervision
from nnertk.data.tokenizer import Tokenizer
from nnertk.inference.judging import count
from nnertk.inference.model_tagger import ModelTagger
from nnertk.inference.predictor import Predictor
from nnertk.inference.selection import Keep, Selection
from nnertk.training.counts import LabelCounts
from tests.helpers import TINY_FLAGS, records, sentence, write_jsonl
from tests.training.test_teaching import verdicts

TEXT = "severe leg and foot pains"
LEG = Mention(0, 5, "PER", ((2, 4),))
FOOT = Mention(0, 5, "PER", ((1, 3),))
WHOLE = Mention(0, 5, "PER")


@pytest.fixture
def recognizer(model_folder, monkeypatch):
    """A model that finds "severe leg pains" wherever it reads the phrase."""

    def decode(self, examples, choose):
        return [
            {LEG.shifted(index): 0.9 for index, word in enumerate(example.words[:-4]) if word == "severe"}
            for example in examples
        ]

    monkeypatch.setattr(Predictor, "_decode", decode)
    return nnertk.Recognizer.load(model_folder, device="cpu")


def test_gaps_reach_the_user_in_raw_text(recognizer):
    (entity,) = recognizer(f"It rained. I had {TEXT}.")
    assert entity.text == "severe leg pains"
    assert entity.char_fragments == [(17, 27), (37, 42)]
    assert entity.fragments is None


@pytest.mark.parametrize("before", [0, 1500])
def test_gaps_reach_the_user_in_a_sentence(recognizer, before):
    (entity,) = recognizer({"tokens": ["so"] * before + TEXT.split()})
    assert entity.mention == LEG.shifted(before)
    assert entity.text == "severe leg pains"


def test_a_table_has_the_fragments(cli, recognizer, model_folder):
    cli("predict", model_folder, write_jsonl("a.jsonl", [{"text": TEXT}]), "-o", "a.csv")
    (row,) = csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines())
    assert row["char_fragments"] == "[[0,10],[20,25]]"


def test_spacy_lists_them_apart_from_its_spans(recognizer, model_folder):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("nnertk", config={"folder": str(model_folder)})
    group = nlp(TEXT).spans["sc"]
    assert len(group) == 0
    assert group.attrs["with_gaps"][0]["char_fragments"] == [[0, 10], [20, 25]]


def test_a_teachers_gaps_reach_the_student(recognizer):
    sentences = records([sentence(TEXT)])
    (verdict,) = verdicts([ModelTagger.of(recognizer.predictor)], sentences)
    assert verdict.probabilities == {LEG: 0.9}


def test_judging_is_strict_about_gaps(recognizer):
    examples = [Example(record) for record in records([sentence(TEXT, LEG, FOOT), sentence(TEXT, WHOLE)])]
    counts = count(recognizer.predictor, examples)
    assert (counts.gold, counts.predicted, counts.correct) == (3, 2, 1)


def test_gaps_move_between_tokens_and_words():
    in_tokens = Mention(0, 4, "X", ((1, 3),))
    in_words = Mention(0, 8, "X", ((3, 7),))
    (record,) = records([sentence("IL-2 and IL-4 genes", in_tokens)])
    reading = Reading.of(record, Tokenizer())
    assert reading.labelled().supervision.true == {in_words}
    assert reading.on_tokens(in_words) == in_tokens
    assert reading.tagged({in_words: 0.5}, may_cut_tokens=False).mentions == [in_tokens]


def test_gaps_move_with_their_sentence_in_a_passage():
    sentences = records([sentence("It rained", doc_id="a"), sentence(TEXT, LEG, doc_id="a")])
    (passage,) = to_passages(map(Example, sentences), 100)
    assert passage.record.mentions == [LEG.shifted(2)]
    assert by_sentence(passage, {LEG.shifted(2): 1.0}) == [{}, {LEG: 1.0}]


def test_partial_labels_tell_fragments_apart():
    leg, foot, whole = sentence(TEXT, LEG, FOOT, WHOLE)["entities"]
    coverage = {"rejected": [leg], "unknown": [{"fragments": foot["fragments"]}]}
    (record,) = records([sentence(TEXT, nnertk=coverage)])
    supervision = Supervision.of(record)
    assert supervision.false == {LEG}
    assert not supervision.knows(FOOT)
    assert supervision.knows(WHOLE)
    (guesses,) = records([{"tokens": TEXT.split(), "entities": [leg, foot, whole]}])
    assert [entity.mention for entity in Labels.of(record).allowed(guesses.entities)] == [FOOT]


@pytest.mark.parametrize(
    ("keep", "expected"),
    [
        ("outermost", ["severe leg pains", "foot"]),
        ("innermost", ["leg", "foot"]),
        ("non-overlapping", ["severe leg pains", "foot"]),
    ],
)
def test_what_lies_in_a_gap_does_not_overlap(keep, expected):
    (record,) = records([sentence(TEXT)])
    scores = {LEG: 0.9, Mention(1, 2, "X"): 0.6, Mention(3, 4, "X"): 0.6}
    entities = [record.entity(mention, score) for mention, score in scores.items()]
    assert [entity.text for entity in Selection(keep=Keep(keep))(entities)] == expected


@pytest.mark.parametrize(
    ("predicted", "correct"),
    [
        (LEG, {"strict", "boundary", "type", "overlap"}),
        (LEG._replace(type="X"), {"boundary", "overlap"}),
        (FOOT, {"type", "overlap"}),
        (WHOLE, {"type", "overlap"}),
        (Mention(3, 4, "PER"), set()),
    ],
)
def test_each_matching_goes_by_fragments(predicted, correct):
    for match in ("strict", "boundary", "type", "overlap"):
        evaluation = nnertk.evaluate([sentence(TEXT, LEG)], [sentence(TEXT, predicted)], match=match)
        assert evaluation.by_gaps["with_gaps"].correct == (match in correct)


def test_evaluate_has_a_row_for_gaps_and_compares_by_characters(cli):
    for name, text, fragments in [("gold", TEXT, [[0, 10], [20, 25]]), ("found", f" {TEXT}", [[1, 11], [21, 26]])]:
        write_jsonl(f"{name}.jsonl", [{"text": text, "entities": [{"type": "X", "char_fragments": fragments}]}])
    (row,) = [line for line in cli("evaluate", "gold.jsonl", "found.jsonl").out.splitlines() if "with gaps" in line]
    assert "100.0" in row


def test_audit_doubts_gaps_only_if_its_model_can_find_them():
    (record,) = records([sentence(TEXT, LEG)])
    strings = Strings([record])
    assert not list(findings(record, {}, strings))
    (finding,) = findings(record, {FOOT: 0.9}, strings, finds_gaps=True)
    assert (finding.mention, finding.suggestion) == (LEG, FOOT)


def test_gaps_do_not_raise_the_length_cap():
    (record,) = records([sentence(TEXT, LEG, (1, 2, "X"))])
    assert LabelCounts.of([Labelled.of(record)]).length_cap == 1


@pytest.mark.parametrize("model", ["local", "mention-hypergraph"])
def test_a_model_that_cannot_learn_gaps_says_how_many_it_leaves_out(cli, model):
    data = write_jsonl("a.jsonl", [sentence(TEXT, LEG, FOOT, (1, 2, "X"))])
    result = cli("train", data, "--dev", data, "-o", "model", "--model", model, "--set", "epochs=1", *TINY_FLAGS)
    assert "Training leaves out 2 mentions with gaps" in result.err
    assert "Dev has 2 mentions with gaps" in result.err


@pytest.mark.parametrize("fragments", [[[0, 2], [4, 5.0]], [["0", "2"], ["4", "5"]], [[0, 2], [4]]])
def test_fragments_that_are_nearly_right_never_stretch_a_mention(cli, fragments):
    value = {"tokens": TEXT.split(), "entities": [{"type": "ADR", "start": 0, "end": 5, "fragments": fragments}]}
    assert "a.jsonl:1, entity 1: " in cli.fails("stats", write_jsonl("a.jsonl", [value]))
