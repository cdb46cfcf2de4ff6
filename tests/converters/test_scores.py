"""Any tool's guesses keep their scores through every reader, and never turn into gold or replace it."""

import json
from pathlib import Path

import pytest

from nnertk.converters.formats import FORMATS, WRITTEN
from tests.converters.samples import array, bioc_annotation, bioc_xml, edl, lines, save
from tests.helpers import read_jsonl, write_jsonl

TEXT = "I took Velmorin."
TOKENS = ["I", "took", "Velmorin", "."]
SPAN = {"start": 7, "end": 15, "label": "Drug"}
SCORED = SPAN | {"score": 0.51}
_PIPELINE = {"entity_group": "Drug", "score": "0.51", "word": "Velmorin", "start": 7, "end": 15}
_BIOC = bioc_annotation("Drug", "Velmorin", (7, 8)) | {"infons": {"type": "Drug", "confidence": "0.51"}}
_WEBANNO = "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Span|label|score\n\n1-1\t0-8\tVelmorin\tDrug\t0.51\t\n"


def rows(**keys):
    return {"a.jsonl": lines({"text": TEXT} | keys)}


GUESSES = {
    "gliner": rows(entities=[SCORED]),
    "pipeline": rows(entities=[_PIPELINE]),
    "confidence": rows(spans=[SPAN | {"confidenceScore": 0.51}]),
    "per cent": rows(spans=[SPAN | {"confidence": "51%"}]),
    "inner object": rows(spans=[SPAN | {"meta": {"prob": 0.51}}]),
    "arrays": rows(label=[[7, 15, "Drug", 0.51]]),
    "parallel lists": rows(spans={"start": [7], "end": [15], "label": ["Drug"], "score": [0.51]}),
    "scores beside spans": rows(spans=[SPAN], scores=[0.51]),
    "scores beside tags": {
        "a.jsonl": lines({"tokens": TOKENS[1:3], "ner_tags": ["O", "B-Drug"], "ner_scores": [1, 0.51]})
    },
    "gliner's tokens": {"a.json": array({"tokenized_text": TOKENS, "ner": [[2, 2, "Drug", 0.51]]})},
    "dygie": {"a.json": lines({"doc_key": "d", "sentences": [TOKENS], "ner": [[[2, 2, "Drug", 3.2, 0.51]]]})},
    "w2ner": {"a.json": array({"sentence": TOKENS, "ner": [{"index": [2], "type": "Drug", "score": 0.51}]})},
    "doccano": rows(entities=[{"start_offset": 7, "end_offset": 15, "label": "Drug", "score": 0.51}]),
    "prodigy": rows(spans=[SCORED], _input_hash=1),
    "label studio": rows(label=[{"start": 7, "end": 15, "labels": ["Drug"], "score": 0.51}]),
    "bioc": {"a.xml": bioc_xml({"id": "d", "passages": [{"offset": 0, "text": TEXT, "annotations": [_BIOC]}]})},
    "inline xml": {"a.xml": '<doc>I took <ne type="Drug" score="0.51">Velmorin</ne>.</doc>'},
    "webanno": {"a.tsv": _WEBANNO},
    "kbp": {name: text.replace("\t1.0", "\t0.51") for name, text in edl("<doc>I took [PER Velmorin].</doc>").items()},
    "columns": {"a.conll": "I O 0.99\ntook O 1.0\nVelmorin B-Drug 0.51\n. O 0.98\n"},
    "csv": {"a.csv": "token;confidence;tag\nI;0,99;O\ntook;1;O\nVelmorin;0,51;B-Drug\n"},
}
REVIEWED = {
    "prodigy": rows(spans=[SCORED], _input_hash=1, answer="accept"),
    "prodigy's keys in other json": rows(entities=[SCORED | {"answer": "accept"}]),
    "label studio": rows(label=[{"start": 7, "end": 15, "labels": ["Drug"], "score": 0.51}], annotation_id=3),
    "old doccano": rows(annotations=[{"start_offset": 7, "end_offset": 15, "label": "Drug", "prob": 0.0, "user": 1}]),
    "an annotator's confidence": rows(spans=[SPAN | {"confidence": "high"}]),
    "a review's stars": rows(spans=[SPAN], score=0.8),
}


def scores(result):
    return [(entity["text"], entity.get("score")) for entity in result.entities]


@pytest.mark.parametrize("name", GUESSES)
def test_a_guess_keeps_its_score_until_the_user_takes_it_as_a_label(cli, converted, name):
    save(GUESSES[name], "in")
    assert scores(converted("in")) == [("Velmorin", 0.51)]
    (task,) = json.loads(cli("convert", "in", "--to", "label-studio", "-o", "-").out)
    assert task["annotations"] == []
    assert task["predictions"][0]["result"][0]["score"] == 0.51
    assert scores(converted("in", "--no-suggestions")) == [("Velmorin", None)]


@pytest.mark.parametrize("name", REVIEWED)
def test_what_someone_has_labelled_or_accepted_is_gold(converted, name):
    assert scores(converted(save(REVIEWED[name]))) == [("Velmorin", None)]


def test_a_score_after_the_sampled_rows_is_kept(converted):
    path = write_jsonl("a.jsonl", [{"text": TEXT, "spans": [span]} for span in [*[SPAN] * 501, SCORED]])
    assert scores(converted(path))[-2:] == [("Velmorin", None), ("Velmorin", 0.51)]


def test_a_column_of_scores_belongs_to_the_predicted_tags(converted):
    path = save({"a.tsv": "token\tgold\tpredicted\tscore\ntook\tO\tO\t0.9\nVelmorin\tB-Drug\tB-PER\t0.51\n"})
    assert scores(converted(path, "--field", "tags=gold")) == [("Velmorin", None)]
    assert scores(converted(path, "--field", "tags=predicted")) == [("Velmorin", 0.51)]


def record(*entities, **keys):
    spans = [dict(zip(("char_start", "char_end", "type", "score"), entity, strict=False)) for entity in entities]
    return {"text": TEXT, "entities": spans} | keys


LABEL = (7, 15, "Drug")
GUESS = (2, 6, "Drug", 0.9)
WITHOUT_ROOM = [name for name in WRITTEN if name != "jsonl" and not FORMATS[name].marks_suggestions]


@pytest.mark.parametrize("guessed", [record(GUESS), record(LABEL, nnertk={"complete": False})], ids=["model", "terms"])
@pytest.mark.parametrize("name", WITHOUT_ROOM)
def test_a_format_with_no_room_for_suggestions_refuses_them(cli, name, guessed):
    command = ["convert", write_jsonl("a.jsonl", [guessed]), "--to", name, "-o", "out.txt"]
    assert "a.jsonl:1: these are suggestions" in cli.fails(*command)
    assert not Path("out.txt").exists()
    cli(*command, "--no-suggestions")
    assert "Drug" in Path("out.txt").read_text()


@pytest.mark.parametrize("merge", ["first", "last", "vote", "union"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("found", [[GUESS], [], [(*LABEL, 0.9)]], ids=["another span", "nothing", "the same"])
def test_guesses_neither_replace_nor_outvote_labels(converted, merge, order, found):
    write_jsonl("gold.jsonl", [record(LABEL, doc_id="d")])
    for name in ("one.jsonl", "two.jsonl"):
        write_jsonl(name, [record(*found, doc_id="d"), record((0, 3, "PER", 0.7), text="Ana", doc_id="e")])
    result = converted(*["one.jsonl", "gold.jsonl", "two.jsonl"][::order], "--merge", merge)
    assert scores(result) == [("Velmorin", None), ("Ana", 0.7)]


def test_a_term_lists_marks_do_not_replace_labels(converted):
    path = write_jsonl("a.jsonl", [record(LABEL, id=1), record(GUESS[:3], id=1, nnertk={"complete": False})])
    assert scores(converted(path, "--merge", "last")) == [("Velmorin", None)]


def test_a_label_outlives_its_duplicate_with_a_score(converted):
    assert scores(converted(write_jsonl("a.jsonl", [record((*LABEL, 0.9), LABEL)]))) == [("Velmorin", None)]


def test_prodigys_unanswered_task_adds_nothing_to_an_answered_one(converted):
    answered = {"text": TEXT, "_input_hash": 1, "spans": [SPAN], "answer": "accept", "_view_id": "ner"}
    waiting = {"text": TEXT, "_input_hash": 1, "spans": [SCORED | {"start": 2, "end": 6}]}
    result = converted(write_jsonl("a.jsonl", [waiting, answered]))
    assert scores(result) == [("Velmorin", None)]
    assert result.records[0]["nnertk"] == {"complete": False}


def test_a_text_in_which_a_model_found_nothing_goes_with_its_own_file(cli):
    write_jsonl("gold.jsonl", [record(LABEL)])
    write_jsonl("tagged.jsonl", [record(text="Nothing."), record(GUESS, text="I take it")])
    tasks = json.loads(cli("convert", "gold.jsonl", "tagged.jsonl", "--to", "label-studio", "-o", "-").out)
    assert [bool(task["annotations"]) for task in tasks] == [True, False, False]


def test_a_split_holds_out_no_guesses(cli):
    values = [record(GUESS if number % 2 else LABEL, text=f"{TEXT[:-1]} {number}") for number in range(30)]
    cli("convert", write_jsonl("a.jsonl", values), "--split", "1:1:1", "-o", "data")
    assert Path("data/train.jsonl").read_text().count("score") == 15
    assert [len(read_jsonl(f"data/{part}.jsonl")) for part in ("train", "dev", "test")] == [20, 5, 5]
