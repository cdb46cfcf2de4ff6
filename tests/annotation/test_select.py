"""Choosing what to label next."""

import json
from pathlib import Path
from random import Random

import pytest
import torch

import nnertk
from nnertk.annotation.shortlist import Shortlist, shingles
from nnertk.structures import segmental
from tests.helpers import SENTENCES, read_jsonl, sentence, write_jsonl
from tests.structures.test_segmental import enumerate_paths, random_scores, shapes

pytestmark = pytest.mark.filterwarnings("ignore:This model")
KNOWN = "the mayor of Velmora spoke to Ana Rue"
STRANGE = "Harl of Ansel Bank Tom Port sister Rovers Ana of the Ostravia mayor Rue 12"


@shapes
def test_the_entropy_equals_enumeration(lengths, widths, types):
    scores = random_scores(lengths, widths, types)
    found = segmental.entropy(scores, torch.tensor(lengths)).sum(1)
    for number, length in enumerate(lengths):
        totals = enumerate_paths(scores, number, length)[1]
        assert found[number] == pytest.approx(torch.special.entr(totals.softmax(0)).sum())


def test_a_shortlist_keeps_the_best_distinct_few_in_bounded_memory():
    random, shortlist, best = Random(0), Shortlist(5), {}
    for _ in range(2000):
        name = chr(97 + min(random.randrange(60), 25))  # Most are copies of one text, which also scores best.
        value = random.random() + (name == "z")
        shortlist.offer(value, shingles([f"{name}{letter}" for letter in "abcdefghijklmnopq"] + [str(value)]), name)
        best[name] = max(best.get(name, 0), value)
        assert len(shortlist._items) <= 10 and len(shortlist._holders) <= 200
    assert [name for _, name in shortlist.best()] == sorted(best, key=best.get, reverse=True)[:5]


@pytest.mark.parametrize("folder", ["model_folder", "exported_folder"])
def test_the_least_sure_come_first_without_near_duplicates(folder, request):
    pool = [KNOWN, "", STRANGE, STRANGE.replace("12", "7"), f"{STRANGE} too", {"tokens": ["nothing", "happened"]}]
    chosen = nnertk.select(request.getfixturevalue(folder), pool, 9)
    assert len(chosen) == 3 and chosen[0].text.startswith("Harl") and chosen[0].extra["entropy"] > 0.01
    assert [entity.text for r in chosen if r.text == KNOWN for entity in r.entities] == [
        KNOWN[:20],
        "Velmora",
        "Ana Rue",
    ]


def test_sentences_of_one_document_stay_apart(cli, model_folder):
    write_jsonl("pool.jsonl", [{"doc_id": "a", "tokens": text.split()} for text in (KNOWN, STRANGE)])
    tasks = json.loads(cli("select", model_folder, "pool.jsonl", "-n", 2, "--to", "label-studio", "-o", "-").out)
    assert [task["data"] for task in tasks] == [{"text": STRANGE, "doc_id": "a#2"}, {"text": KNOWN, "doc_id": "a#1"}]


def test_labelled_texts_are_left_out_however_they_were_cut(cli, model_folder, sentences_file):
    document = f"{KNOWN}\n\nBank of Velmora fell"
    pool = [{"text": KNOWN.upper()}, sentence("Rue Bank won", (0, 1, "PER")), {"text": STRANGE, "entities": []}]
    write_jsonl("pool.jsonl", [*pool, {"text": document}])
    command = ["select", model_folder, "pool.jsonl", "-n", 5, "--labelled", sentences_file, "-o"]
    log = cli(*command, "next.jsonl").err
    assert [value["text"] for value in read_jsonl("next.jsonl")] == [STRANGE] and "3 are labelled already" in log
    cli(*command, "tasks.json", "--to", "label-studio")
    (task,) = json.loads(Path("tasks.json").read_text())
    assert task["predictions"] and not task["annotations"]
    assert "also an input" in cli.fails(*command, "pool.jsonl")
    write_jsonl("pool.jsonl", SENTENCES[:2])
    assert "2 of its 2 texts are labelled" in cli.fails(*command[:5], "-o", "none.jsonl")
