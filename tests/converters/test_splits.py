"""Splits, and the account that a folder of output keeps."""

import csv
import hashlib
import json
from pathlib import Path

import pytest

from tests.converters.samples import FIXTURES, SAMPLES, lines, save
from tests.helpers import TINY_FLAGS, read_jsonl, sentence, write_jsonl


@pytest.fixture
def corpus(cli):
    return write_jsonl("all.jsonl", [sentence(f"w{n}", (0, 1, "X"), doc_id=f"d.{n // 3}") for n in range(60)])


def documents(folder):
    return {path.stem: {record["doc_id"] for record in read_jsonl(path)} for path in Path(folder).glob("*.jsonl")}


def manifest(folder):
    return json.loads(Path(folder, "manifest.json").read_bytes())


def test_a_ratio_shares_out_whole_documents_by_its_seed(cli, corpus):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        cli("convert", corpus, "--split", "8:1:1", "--seed", seed, "-o", folder)
    parts = documents("a")
    assert {part: len(names) for part, names in parts.items()} == {"train": 16, "dev": 2, "test": 2}
    assert len(set.union(*parts.values())) == 20
    assert parts == documents("b") != documents("c")
    cli("convert", corpus, "--split", "9:1:0", "-o", "d")
    assert documents("d").keys() == {"train", "dev"}


def test_lists_may_hold_paths_and_be_saved_in_any_way(cli, corpus):
    save({"Train.txt": "\ufeffnw/adj/d.1\r\n\r\n d.2.sgm \r\n", "test.txt": "nw\\d.3"}, "lists")
    cli("convert", corpus, "--split-lists", "lists", "-o", "out")
    assert documents("out") == {"train": {"d.1", "d.2"}, "test": {"d.3"}}
    assert manifest("out")["split"]["lists"]["train"] == hashlib.sha256(b"d.1\nd.2\n").hexdigest()[:16]


@pytest.mark.parametrize(
    "names", [("eng.train", "eng.testa", "eng.testb"), ("train/test.txt", "dev/a.txt", "test/a.txt")]
)
def test_files_or_folders_named_as_parts_are_a_split(cli, names):
    (text,) = SAMPLES["conll"].values()
    save(dict.fromkeys(names, text) | {"README": "About it."}, "in/training data")
    cli("convert", "in", "--to", "gliner", "-o", "out")
    assert list(manifest("out")["files"]) == ["train.json", "dev.json", "test.json"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o out", "no split of its own"),
        ("-o out.jsonl --split 8:1:1", "Give -o a folder"),
        ("-o out --split 8:1", "not a ratio"),
        ("-o out --split 8:1:1 --split-lists twice", "only one of them"),
        ("-o out --split-lists twice", "d.1 is also in the"),
        ("-o out --split-lists other", "no listed document"),
        ("-o out --split-lists nowhere", "not a folder with train.txt"),
        ("-o all.jsonl", "also an input"),
    ],
)
def test_bad_splits_write_nothing(cli, corpus, flags, message):
    save({"twice/train.txt": "d.1", "twice/dev.txt": "d.1", "other/train.txt": "x"})
    assert message in cli.fails("convert", corpus, *flags.split())
    assert sorted(path.name for path in Path().iterdir()) == ["all.jsonl", "other", "twice"]


def test_the_manifest_and_the_model_hold_the_checksums(cli):
    cli("convert", FIXTURES / "ace2005", "--split-lists", FIXTURES / "ace2005/splits", "-o", "out")
    found = manifest("out")
    for name, written in found["files"].items():
        assert written["sha256"] == hashlib.sha256(Path("out", name).read_bytes()).hexdigest()
        assert written["mentions"] == sum(len(record["entities"]) for record in read_jsonl(f"out/{name}"))
    assert found["mentions"]["read"] == found["mentions"]["written"] + sum(found["mentions"]["dropped"].values())
    cli("train", "out/train.jsonl", "--dev", "out/dev.jsonl", "-o", "model", "--epochs", "1", *TINY_FLAGS)
    data = json.loads(Path("model/model.json").read_bytes())["data"]
    assert all(data[part]["sha256"] == found["files"][f"{part}.jsonl"]["sha256"] for part in ("train", "dev"))


def test_each_dropped_mention_can_be_listed(converted):
    path = save({"a.jsonl": lines({"text": "=1+1", "label": [[0, 4, "X"], [0, 4, "X"], [3, 9, "Y"]]}) + "{broken\n"})
    converted(path, "--on-error", "skip", "--dropped", "dropped.tsv")
    with Path("dropped.tsv").open() as stream:
        header, *rows = csv.reader(stream, delimiter="\t")
    assert header == ["place", "reason", "type", "text"]
    assert rows[:2] == [
        ["a.jsonl:1, label 3", "offsets do not match the text", "Y", ""],
        ["a.jsonl:1", "exact duplicate", "X", "'=1+1"],
    ]
    assert rows[2][0] == "a.jsonl:2"
    assert rows[2][1].startswith("skipped: broken JSON")


def test_the_name_of_a_corpus_is_no_split(cli):
    assert "no split of its own" in cli.fails("convert", FIXTURES / "ace2004", "-o", "out")  # Its root ends in _train.


@pytest.mark.parametrize(
    "arguments",
    ["in -o out.jsonl --dropped in/a.ann", "in/a.ann -o in/a.txt", "in --split 1:0:0 -o out --dropped out/train.jsonl"],
)
def test_no_output_replaces_a_source_or_another_output(cli, arguments):
    save(SAMPLES["brat"], "in")
    assert "is also" in cli.fails("convert", *arguments.split())
    assert {name: Path("in", name).read_text("utf-8") for name in SAMPLES["brat"]} == SAMPLES["brat"]


def test_documents_without_ids_stay_apart_across_files(converted):
    task = lines({"text": "Ana", "tokens": [{"start": 0, "end": 3}], "spans": []})
    save({"a.jsonl": task, "b.jsonl": task}, "in")
    assert [record["doc_id"] for record in converted("in").records] == ["a.jsonl:1", "b.jsonl:1"]


def test_copies_of_a_text_stay_in_one_part(cli):
    values = [sentence(f"w{number % 10}", doc_id=number) for number in range(30)]
    cli("convert", write_jsonl("a.jsonl", values), "--split", "6:2:2", "-o", "data")
    parts = [{number % 10 for number in documents("data")[part]} for part in ("train", "dev", "test")]
    assert list(map(len, parts)) == [6, 2, 2]


def test_documents_with_one_id_do_not_fuse_in_a_part(cli):
    values = [sentence(f"w{number}", doc_id=number % 2) for number in range(12)]
    cli("convert", write_jsonl("a.jsonl", values), "--split", "1:1:1", "-o", "data")
    assert len(set.union(*documents("data").values())) == 12
