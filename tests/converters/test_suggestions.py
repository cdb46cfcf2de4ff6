"""A model's mentions go out as suggestions, and do not come back as gold."""

import json
from pathlib import Path

import pytest

from tests.faults import strike
from tests.helpers import SENTENCES, TINY_FLAGS, read_jsonl, texts, write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore:This model")
TEXTS = ["nothing happened today", "Bank of Velmora fell", "Ostravia"]


@pytest.fixture
def predict(model_folder):
    return ["predict", model_folder, write_jsonl("texts.jsonl", [{"text": text} for text in TEXTS]), "-o"]


def test_label_studio_gets_predictions_and_only_reviewed_tasks_come_back(cli, predict):
    cli(*predict, "direct", "--to", "Label_Studio"), cli(*predict, "tagged.jsonl")
    cli("convert", "tagged.jsonl", "--to", "label-studio", "-o", "tasks.json")
    tasks = json.loads(Path("tasks.json").read_text())
    assert tasks == json.loads(Path("direct").read_text())
    assert not any(task["annotations"] for task in tasks)
    (suggested,) = tasks[1]["predictions"]
    assert suggested["score"] == min(result["score"] for result in suggested["result"]) > 0.5
    assert "3 tasks with no finished annotation" in cli.fails("convert", "tasks.json", "-o", "back.jsonl")
    tasks[1]["annotations"] = [{"result": suggested["result"][:1]}]
    Path("tasks.json").write_text(json.dumps(tasks))
    cli("convert", "tasks.json", "-o", "back.jsonl")
    assert texts(read_jsonl("back.jsonl")) == [("ORG", "Bank of Velmora")]
    assert "score" not in Path("back.jsonl").read_text()


def test_scores_and_term_lists_mark_suggestions_unless_the_user_says_otherwise(cli):
    scored = SENTENCES[0] | {"doc_id": 1, "entities": [{"start": 0, "end": 1, "type": "X", "score": 0.0}]}
    matched = SENTENCES[2] | {"doc_id": 2, "nnertk": {"complete": False}}
    empty = {"text": "a", "entities": []}
    command = ["convert", write_jsonl("a.jsonl", [empty, scored, SENTENCES[3], empty, matched]), "--to", "label-studio"]
    for flags, expected in {(): "11001", ("--suggestions",): "11111", ("--no-suggestions",): "00000"}.items():
        tasks = json.loads(cli(*command, "-o", "-", *flags).out)
        assert "".join(str(int("predictions" in task)) for task in tasks) == expected
    assert "2 documents with no mention, taken for gold or" in cli(*command, "-o", "-").err


def test_a_term_lists_records_stay_partial_in_a_docbin(cli):
    cli(
        "convert",
        write_jsonl("a.jsonl", [SENTENCES[0] | {"nnertk": {"complete": False}}, SENTENCES[2]]),
        "-o",
        "a.spacy",
    )
    cli("convert", "a.spacy", "-o", "back.jsonl")
    assert [value.get("nnertk") for value in read_jsonl("back.jsonl")] == [{"complete": False}, None]


def test_an_empty_shard_gives_an_empty_file(cli, predict):
    assert json.loads(cli(*predict, "-", "--to", "label-studio", "--shard", "3/4").out) == []


def test_predictions_given_as_gold_are_learned_as_guesses(cli, predict):
    cli(*predict, "tagged.jsonl")
    log = cli("train", "tagged.jsonl", "-o", "model", "--epochs=1", *TINY_FLAGS).err
    assert "3 have a score, and are learned as guesses" in log


def test_a_brat_document_counts_once_it_has_been_touched(cli, predict):
    cli(*predict, "brat", "--to", "brat")
    ann, *_ = (path for path in sorted(Path("brat").glob("*.ann")) if "Velmora" in path.read_text())
    written = ann.read_text()
    assert "with a score of" in written
    assert "Unreviewed" in Path("brat/annotation.conf").read_text()
    ann.write_bytes(written.replace("\n", "\r\n").encode())
    assert "3 documents whose suggestions are untouched" in cli.fails("convert", "brat", "-o", "back.jsonl")
    edits = {
        written.replace("A1\tUnreviewed T1\n", ""): 2,
        written.replace("GPE", "LOC"): 2,
        "".join(line for line in written.splitlines(keepends=True) if "T2" not in line): 1,
    }
    for content, mentions in edits.items():
        ann.write_bytes(content.encode())
        assert "suggestion that nobody has reviewed" in cli("convert", "brat", "-o", "back.jsonl").err
        assert len(texts(read_jsonl("back.jsonl"))) == mentions


def test_a_brat_document_with_no_suggestion_is_no_negative_example_until_it_is_touched(cli, converted):
    tagged = [{"doc_id": "texts/a.102.txt", "text": "Ana left", "entities": []}]
    cli("convert", write_jsonl("tagged.jsonl", tagged), "--suggestions", "--to", "brat", "-o", "brat")
    assert "untouched" in cli.fails("convert", "brat", "-o", "-")
    assert converted("brat", "--no-suggestions").records[0]["entities"] == []
    ann = Path("brat/a.102.ann")
    ann.write_text(ann.read_text() + "T2\tPER 0 3\tAna\n")
    assert converted("brat").texts == [("PER", "Ana")]
    ann.write_text("")
    assert converted("brat").records[0]["entities"] == []


def test_doccano_rows_count_once_they_have_been_through_it(cli, predict):
    cli(*predict, "rows.jsonl", "--to", "doccano")
    assert "3 texts that have not been through doccano" in cli.fails("convert", "rows.jsonl", "-o", "back.jsonl")
    rows = [row | {"id": number, "Comments": []} for number, row in enumerate(read_jsonl("rows.jsonl"))]
    rows[1]["label"].pop()
    log = cli("convert", write_jsonl("rows.jsonl", rows), "-o", "back.jsonl").err
    assert "2 texts whose labels are still as suggested" in log
    assert len(texts(read_jsonl("back.jsonl"))) == 2
    nothing, reviewed, unchanged = read_jsonl("back.jsonl")
    assert nothing["nnertk"] == {"complete": False}
    assert "score" not in reviewed["entities"][0]
    assert unchanged["entities"][0]["score"] == rows[2]["suggested"][0][3]
    cli("convert", "rows.jsonl", "--no-suggestions", "-o", "approved.jsonl")
    assert "score" not in Path("approved.jsonl").read_text()
    assert "nnertk" not in Path("approved.jsonl").read_text()


def test_docbin_keeps_the_scores_and_other_formats_say_that_they_cannot(cli, predict):
    cli(*predict, "tagged.spacy"), cli("convert", "tagged.spacy", "-o", "back.jsonl")
    assert [entity["score"] > 0.5 for value in read_jsonl("back.jsonl") for entity in value["entities"]] == [True] * 3
    assert "makes look like annotations" in cli(*predict, "tagged.iob").err
    assert "B-GPE" in Path("tagged.iob").read_text()


def test_a_converted_output_resumes_and_is_checked_first(cli, predict, preloaded):
    write_jsonl("texts.jsonl", [{"text": text} for text in TEXTS * 30])
    strike("kill", "nnertk.inference.predictor.Predictor.decode", 3, *predict, "out.conll")
    assert not Path("out.conll").exists()
    assert "Resuming after" in cli(*predict, "out.conll", "--resume").err
    assert Path("out.conll").read_text() == cli(*predict, "-", "--to", "conll").out
    assert sorted(path.name for path in Path().iterdir()) == ["out.conll", "texts.jsonl"]
    absent = ["predict", "absent", *predict[2:]]
    for output, to, message in (
        ("out.conll", "brat", "several files"),
        (".", "brat", "not empty"),
        ("a", "genia", "not written"),
        ("a", "parquett", "Did you mean 'parquet'"),
    ):
        assert message in cli.fails(*absent, output, "--to", to)


def test_the_tagging_outlives_a_conversion_that_fails(cli, predict, preloaded):
    log = strike("ctrl-c", "nnertk.converters.convert.convert", 1, *predict, "out.conll")
    (kept,) = Path("out.conll.partial").glob("*.jsonl")
    assert str(kept) in log
    assert not Path("out.conll").exists()
    cli("convert", kept, "--no-suggestions", "-o", "rescued.conll"), cli(*predict, "out.conll")
    assert Path("rescued.conll").read_text() == Path("out.conll").read_text()
    assert not kept.parent.exists()
