"""Choosing what to label next."""

import json
from pathlib import Path
from random import Random

import pytest
import torch

import nnertk
from nnertk.annotation.shortlist import Shortlist, shingles
from nnertk.converters.formats import FORMATS, WRITTEN
from nnertk.structures import segmental
from tests.helpers import SENTENCES, read_jsonl, sentence, spans, write_jsonl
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
    random = Random(0)
    shortlist = Shortlist(5)
    best = {}
    for _ in range(2000):
        name = chr(97 + min(random.randrange(60), 25))  # Most are copies of one text, which also scores best.
        value = random.random() + (name == "z")
        shortlist.offer(value, shingles([f"{name}{letter}" for letter in "abcdefghijklmnopq"] + [str(value)]), name)
        best[name] = max(best.get(name, 0), value)
        assert len(shortlist._items) <= 10
        assert len(shortlist._holders) <= 200
    assert [name for _, name in shortlist.best()] == sorted(best, key=best.get, reverse=True)[:5]


@pytest.mark.parametrize("folder", ["model_folder", "exported_folder"])
def test_the_least_sure_come_first_without_near_duplicates(folder, request):
    pool = [KNOWN, "", STRANGE, STRANGE.replace("12", "7"), f"{STRANGE} too", {"tokens": ["nothing", "happened"]}]
    chosen = nnertk.select(request.getfixturevalue(folder), pool, 9)
    assert len(chosen) == 3
    assert chosen[0].text.startswith("Harl")
    assert chosen[0].extra["entropy"] > 0.01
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
    assert [value["text"] for value in read_jsonl("next.jsonl")] == [STRANGE]
    assert "3 are labelled already" in log
    cli(*command, "tasks.json", "--to", "label-studio")
    (task,) = json.loads(Path("tasks.json").read_text())
    assert task["predictions"]
    assert not task["annotations"]
    assert "also an input" in cli.fails(*command, "pool.jsonl")
    write_jsonl("pool.jsonl", SENTENCES[:2])
    assert "2 of its 2 texts are labelled" in cli.fails(*command[:5], "-o", "none.jsonl")


QUIET = "nothing\nhappened today"


@pytest.mark.parametrize("name", ["chosen.csv", "chosen.tsv", "chosen.parquet"])
def test_a_table_has_a_row_for_each_chosen_text_and_reads_back(cli, model_folder, name):
    write_jsonl("pool.jsonl", [{"id": "a", "text": KNOWN}, {"id": "b", "text": QUIET}])
    assert "Kept 2 texts" in cli("select", model_folder, "pool.jsonl", "-n", 2, "-o", name).err
    rows = {(record.doc_id, record.text, record.extra["mentions"]) for record in nnertk.read(name)}
    assert rows == {("a", KNOWN, "the mayor of Velmora (PER); Velmora (GPE); Ana Rue (PER)"), ("b", QUIET, "")}


@pytest.mark.parametrize("to", [name for name in WRITTEN if name != "docbin"])
def test_every_format_holds_a_chosen_text_that_has_no_mention(cli, model_folder, to):
    write_jsonl("pool.jsonl", [{"text": KNOWN}, {"text": QUIET}])
    output = Path(f"chosen{FORMATS[to].ending}")
    cli("select", model_folder, "pool.jsonl", "-n", 2, "--to", to, "-o", output)
    assert any("happened" in path.read_text() for path in (output.iterdir() if output.is_dir() else [output]))


def test_a_record_keeps_its_labels_and_nothing_that_it_rules_out_is_suggested(model_folder):
    coverage = {"complete": False, "rejected": [{"start": 3, "end": 4, "type": "GPE"}]}
    (chosen,) = nnertk.select(model_folder, [sentence(KNOWN, (6, 8, "ORG"), nnertk=coverage)], 1)
    assert spans(chosen.as_dict()) == [(0, 4, "PER"), (6, 8, "ORG")]
    assert [entity.score is None for entity in chosen.entities] == [False, True]
    assert chosen.extra["nnertk"] == coverage
    (chosen,) = nnertk.select(model_folder, [sentence(KNOWN, nnertk={"complete": ["PER"]})], 1)
    assert spans(chosen.as_dict()) == [(3, 4, "GPE")]
    assert chosen.extra["nnertk"] == {"complete": ["PER"]}


@pytest.mark.parametrize("done", ["done/a.csv", "done", "done.jsonl", "done.txt"])
def test_labelled_files_may_be_laid_out_as_the_pool_or_as_records(cli, model_folder, done):
    Path("pool.csv").write_text(f"ticket,body\n1,{KNOWN}\n2,{STRANGE}\n")
    Path("done").mkdir()
    Path("done/a.csv").write_text(f"body,checked\n{STRANGE},yes\n")
    Path("done.txt").write_text(STRANGE)
    write_jsonl("done.jsonl", [sentence(STRANGE)])
    fields = ["--field", "text=body", "--field", "id=ticket"]
    cli("select", model_folder, "pool.csv", *fields, "-n", 2, "--labelled", done, "-o", "next.jsonl")
    assert [value["text"] for value in read_jsonl("next.jsonl")] == [KNOWN]


@pytest.mark.parametrize("command", ["select -n1 {model}", "match terms.tsv"])
def test_the_flag_that_a_table_without_a_header_asks_for_exists(cli, model_folder, command):
    Path("terms.tsv").write_text("Velmora\tGPE\n")
    Path("pool.csv").write_text("first,Velmora\n")
    cli(*command.format(model=model_folder).split(), "pool.csv", "--field", "text=2", "--no-header", "-o", "out.jsonl")
    assert [value["text"] for value in read_jsonl("out.jsonl")] == ["Velmora"]
