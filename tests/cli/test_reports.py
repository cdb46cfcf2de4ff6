"""stats and evaluate."""

import csv
import io
import json

import pytest

from tests.helpers import SENTENCES, sentence, write_jsonl

HOSTILE = "=1+[red]a|b_c&\\x%\x1b[2J"


def test_stats_json_has_the_promised_keys(cli, sentences_file):
    (column,) = json.loads(cli("stats", sentences_file, "--json").out)
    expected = {"sentences": 7, "sentences_with_overlap": 4, "mentions": 10, "overlapping": 8, "max_length": 4}
    expected |= {"overlapping_same_type": 2, "overlapping_same_type_and_start": 2, "longer_than_6": 0}
    assert column.items() >= (expected | {"file": str(sentences_file), "crossing_pairs": 1}).items()
    assert column["mean_sentence_length"] == pytest.approx(26 / 7, abs=1e-4)


def test_stats_has_a_column_a_file(cli, sentences_file):
    empty = write_jsonl("empty.jsonl", [])
    rows = list(csv.reader(io.StringIO(cli("stats", sentences_file, empty, "--format", "CSV").out)))
    assert rows[0] == ["section", "row", "sentences.jsonl", "empty.jsonl"]
    assert ["", "mentions", "10", "0"] in rows
    assert ["Types", "GPE", "4", "0"] in rows
    assert ["% of mentions that a length cap covers", "cap 4", "100.0", "0.0"] in rows
    assert "8 (80.0%)" in cli("stats", sentences_file).out


@pytest.mark.parametrize("command", [["stats", "a.jsonl"], ["evaluate", "a.jsonl", "a.jsonl"]])
@pytest.mark.parametrize(
    ("style", "shown"),
    [
        ("table", r"=1+[red]a|b_c&\x%\x1b[2J"),
        ("markdown", r"| =1+\[red\]a\|b\_c\&\\x%\\x1b\[2J |"),
        ("latex", r"=1+{[}red]a\textbar{}b\_c\&\textbackslash{}x\%\textbackslash{}x1b{[}2J &"),
        ("csv", r",'=1+[red]a|b_c&\x%\x1b[2J,"),
    ],
)
def test_users_text_stays_text(cli, command, style, shown):
    write_jsonl("a.jsonl", [sentence("a", (0, 1, HOSTILE))])
    out = cli(*command, "--format", style).out
    assert shown in out
    assert "\x1b" not in out


def test_evaluate_json_and_merged_duplicates(cli):
    write_jsonl("gold.jsonl", [sentence("a b", (0, 1, "X"), (0, 1, "X"), (1, 2, "X"))])
    write_jsonl("predicted.jsonl", [sentence("a b", (0, 1, "X"))])
    result = cli("evaluate", "gold.jsonl", "predicted.jsonl", "--json")
    expected = {"precision": 100, "recall": 50, "f1": 66.6667, "gold": 2, "predicted": 1, "correct": 1}
    scores = json.loads(result.out)
    assert scores.items() >= expected.items()
    assert scores["by_type"] == {"X": expected}
    assert "gold.jsonl: merged 1 duplicate" in result.err


def test_evaluate_refuses_unannotated_and_empty_files(cli, sentences_file):
    write_jsonl("bare.jsonl", [{"tokens": value["tokens"]} for value in SENTENCES])
    assert "bare.jsonl:1: " in cli.fails("evaluate", sentences_file, "bare.jsonl")
    assert "no records" in cli.fails("evaluate", write_jsonl("empty.jsonl", []), sentences_file)
    assert "no such file" in cli.fails("stats", "missing.jsonl")
    assert "is a folder" in cli.fails("stats", ".")


def test_stats_compares_with_the_nearest_published_column(cli):
    write_jsonl("a.jsonl", [sentence("a b c", (0, 1, "X"), (0, 2, "X"), (2, 3, "X"))] * 550)
    (report,) = json.loads(cli("stats", "a.jsonl", "--compare", "--json").out)
    assert report["variant"] is None
    assert report["compare"]["column"] == "yan-song-2022 kbp2017 dev"
    assert report["compare"]["rows"]["overlapping"] == {"file": 1100, "published": 605, "difference": 495}
    assert "against cnn-ner ace2004 dev" in cli("stats", "a.jsonl", "--against", "CNN_NER").out
    assert "no published column" in cli.fails("stats", "a.jsonl", "--against", "wang-lu,kbp")


def test_a_raw_file_scores_fully_against_its_own_conversion(cli):
    entities = [{"char_start": 0, "char_end": 3, "type": "PER"}]
    write_jsonl("raw.jsonl", [{"text": "Ana left. Good.", "entities": entities}, {"id": 9, "text": "", "entities": []}])
    cli("convert", "raw.jsonl", "-o", "cut.jsonl")
    assert json.loads(cli("evaluate", "raw.jsonl", "cut.jsonl", "--json").out)["f1"] == 100


def test_gold_that_is_a_models_output_is_called_so(cli):
    guessed = sentence("Ana left") | {"entities": [{"start": 0, "end": 1, "type": "PER", "score": 0.6}]}
    path = write_jsonl("a.jsonl", [guessed])
    assert "has scores on 1 mention, so this is agreement with a model" in cli("evaluate", path, path).err
