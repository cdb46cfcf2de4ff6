"""Real corpora, with no --from. The official GENIA archive is in test_genia.py."""

import json
import re
import tarfile
from itertools import accumulate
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
    assert len(result.entities) == mentions
    assert sentences in (None, len(result.records))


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
    assert corrupt in cli.fails("convert", corpora / "nerel", "-o", "out")
    assert not Path("out").exists()
    assert corrupt in cli("convert", corpora / "nerel", "--on-error", "skip", "--keep-duplicates", "-o", "out").err
    parts = [read_jsonl(f"out/{part}.jsonl") for part in ("train", "dev", "test")]
    assert [sum(len(record["entities"]) for record in part) for part in parts] == [44867, 5590, 5827]
    assert json.loads(Path("out/manifest.json").read_bytes())["skipped"] == 1


def _brat_mentions(folder):
    """Each document's mentions, as their type and the characters that they cover, and how many have gaps."""
    mentions = set()
    with_gaps = set()
    for path in Path(folder).rglob("*.ann"):
        text = path.with_suffix(".txt").read_bytes().decode()
        visible = [0, *accumulate(not character.isspace() for character in text)]
        for type_, listed in re.findall(r"^T\S*\t(\S+) ([0-9 ;]+)\t", path.read_text("utf-8"), re.MULTILINE):
            spans = [[visible[int(edge)] for edge in span.split()] for span in listed.split(";")]
            covered = frozenset(index for start, end in spans for index in range(start, end))
            mentions.add((path.stem, type_, covered))
            if max(covered) - min(covered) >= len(covered):
                with_gaps.add((path.stem, type_, covered))
    return mentions, len(with_gaps)


def test_craft_goes_through_jsonl_with_its_gaps(cli, corpora):
    with tarfile.open(corpora / "craft/brat.tar.gz") as archive:
        archive.extractall("source", filter="data")
    for part in ("train", "dev", "test"):
        cli("convert", f"source/craft/{part}", "-o", f"{part}.jsonl")
        cli("convert", f"{part}.jsonl", "--to", "brat", "-o", f"back/{part}")
    mentions, with_gaps = _brat_mentions("source")
    assert with_gaps == 1946
    assert _brat_mentions("back") == (mentions, with_gaps)
