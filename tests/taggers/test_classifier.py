"""A Hugging Face token classifier as a tagger."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import nnertk
from nnertk.data import Mention
from nnertk.taggers.word_tags import Tag, mentions_of
from tests.helpers import TINY_FLAGS, parse_jsonl, write_jsonl


def test_mentions_are_whole_words_at_exact_offsets(classifier):
    text = "\N{GRINNING FACE} az <i>zaz</i>  qa [SEP] z."
    recognizer = pickle.loads(pickle.dumps(nnertk.Recognizer.load(classifier)))
    assert [text[slice(*entity.char_span)] for entity in recognizer(text)] == ["zaz</i>  qa", "z"]
    assert [entity.mention for entity in recognizer({"tokens": ["a", "z", "q"]})] == [Mention(1, 3, "LOC")]
    assert recognizer("") == []


def test_it_finds_a_mention_at_the_end_of_100000_words(classifier):
    text = "a " * 99_998 + "z q"
    assert [entity.char_span for entity in nnertk.Recognizer.load(classifier)(text)] == [(len(text) - 3, len(text))]


def test_no_mention_is_cut_where_windows_meet(classifier):
    entities = nnertk.Recognizer.load(classifier)("z qaa q a " * 300)
    assert [entity.text for entity in entities] == ["z qaa q"] * 300


@pytest.mark.parametrize(
    ("labels", "spans"),
    [
        ("B-X I-X B-X O I-X", [(0, 2), (2, 3), (4, 5)]),
        ("X X O X", [(0, 2), (3, 4)]),
        ("S-X B-X E-X I-X", [(0, 1), (1, 3), (3, 4)]),
        ("U-X B-X L-X I-Y", [(0, 1), (1, 3), (3, 4)]),
    ],
)
def test_each_scheme_of_tags_is_read(labels, spans):
    tags = [Tag.parse(label) for label in labels.split()]
    assert [mention[:2] for mention in mentions_of(np.eye(len(tags)), tags)] == spans


def test_runners_up_are_below_one_half_and_marked_mentions_are_not():
    tags = [Tag.parse(label) for label in ("O", "B-X", "B-Y")]
    found = mentions_of(np.array([[0.7, 0.2, 0.1], [0.3, 0.3, 0.4]]), tags)
    assert found == {Mention(0, 1, "X"): 0.2, Mention(1, 2, "Y"): 0.5}


def test_it_predicts_selects_and_teaches(cli, classifier):
    texts = write_jsonl("texts.jsonl", [{"text": "a a a a"}, {"text": "a z q a"}])
    tagged = parse_jsonl(cli("predict", classifier, texts, "--rename", "LOC=GPE", "--type", "GPE").out)
    assert [entity["type"] for entity in tagged[1]["entities"]] == ["GPE"]
    (chosen,) = nnertk.select(classifier, ["a a a a", "a z q a"], 1)
    assert chosen.text == "a z q a"
    flags = ["--rename", "LOC=GPE", "--rename", "MISC=", "--set", "pretrain_words=0", "--epochs=1", *TINY_FLAGS]
    cli("train", "--teacher", classifier, "--raw", texts, "-o", "student", *flags)
    assert nnertk.info("student")["types"] == ["GPE"]
    assert "tiny-ner (a Hugging Face token classifier)" in cli("info", "student").out
    assert "no text for it to label" in cli.fails("train", "--teacher", classifier, "--dry-run")
    assert "replace a part" in cli.fails("predict", classifier, texts, "-o", classifier / "config.json")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"architectures": ["BertForMaskedLM"]}, "neither an nnertk model nor a token classifier"),
        ({"id2label": {"0": "LABEL_0", "1": "LABEL_1"}}, "name no types"),
    ],
)
def test_another_kind_of_model_is_refused(classifier, changes, cause):
    config = Path(shutil.copytree(classifier, "other"), "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    with pytest.raises(nnertk.InputError, match=cause):
        nnertk.Recognizer.load("other")
