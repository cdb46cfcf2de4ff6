"""Real corpora, with no --from. The official GENIA archive is in test_genia.py."""

import json
from pathlib import Path

import pytest

from nnertk.converters.corpus.splits import SplitLists
from tests.helpers import read_jsonl

pytestmark = pytest.mark.corpora


@pytest.mark.parametrize(
    ("path", "sentences", "mentions"),
    [
        ("genia/published/statnlp-dev.data", 1855, 5006),
        ("genia/published/statnlp-test.data", 1855, 5596),
        ("genia/published/three-line-test.data", 1855, 5596),
        ("genia/published/spert-test.json", 1854, 5506),
        ("genia/published/w2ner-test.json", 1854, 5506),
        ("genia/published/layered-test.iob2", 1854, 5474),
        ("genia/published/cnn-ner-test.jsonlines", 1732, 5119),
        ("genia/tagged", 18546, 57063),
        ("germeval2014/NER-de-dev.tsv", 2200, 2886),
        ("germeval2014/dev.iob2.gz", 2200, 2886),
        ("germeval2014/train.iob2.gz", 24000, 31545),
        ("litbank/brat", None, 11153),
        ("litbank/tsv", None, 11153),
    ],
)
def test_counts(converted, corpora, path, sentences, mentions):
    result = converted(corpora / path)
    assert len(result.entities) == mentions and sentences in (None, len(result.records))


def test_wnut_has_its_own_split(cli, corpora):
    cli("convert", corpora / "wnut17", "-o", "out")
    columns = json.loads(cli("stats", "out/train.jsonl", "out/dev.jsonl", "out/test.jsonl", "--json").out)
    assert [column["mentions"] for column in columns] == [1975, 836, 1079]


@pytest.mark.parametrize(
    ("file", "column"),
    [
        ("statnlp-dev.data", "wang-lu-2018 genia dev"),
        ("statnlp-test.data", "wang-lu-2018 genia test"),
        ("spert-test.json", "yan-song-2022 genia test"),
    ],
)
def test_the_papers_own_files_give_every_cell_of_their_tables(cli, corpora, file, column):
    cli("convert", corpora / "genia/published" / file, "--keep-duplicates", "-o", "a.jsonl")
    (report,) = json.loads(cli("stats", "a.jsonl", "--compare", "--json").out)
    assert report["variant"] == report["compare"]["column"] == column
    assert {row["difference"] for row in report["compare"]["rows"].values()} == {0}


@pytest.mark.parametrize("year", ["2004", "2005"])
def test_the_standard_ace_lists_are_recognised(corpora, year):
    assert year in SplitLists(corpora / f"ace-split-lists/ace{year}").standard


def test_nerels_corrupt_line_is_named_and_skipped_on_request(cli, corpora):
    corrupt = "train/21013_text.ann:52"
    assert corrupt in cli.fails("convert", corpora / "nerel", "-o", "out") and not Path("out").exists()
    assert corrupt in cli("convert", corpora / "nerel", "--on-error", "skip", "--keep-duplicates", "-o", "out").err
    parts = [read_jsonl(f"out/{part}.jsonl") for part in ("train", "dev", "test")]
    assert [sum(len(record["entities"]) for record in part) for part in parts] == [44867, 5590, 5827]
    assert json.loads(Path("out/manifest.json").read_bytes())["skipped"] == 1
