"""NEREL as it is published: brat in an archive, with its own split and one corrupt line."""

import json
from pathlib import Path

import pytest

from tests.helpers import read_jsonl

pytestmark = pytest.mark.corpora


def test_the_corrupt_line_is_named_and_skipped_on_request(cli, corpora):
    corrupt = "train/21013_text.ann:52"
    assert corrupt in cli.fails("convert", corpora / "nerel", "-o", "out") and not Path("out").exists()
    assert corrupt in cli("convert", corpora / "nerel", "--on-error", "skip", "--keep-duplicates", "-o", "out").err
    parts = [read_jsonl(f"out/{part}.jsonl") for part in ("train", "dev", "test")]
    assert [sum(len(record["entities"]) for record in part) for part in parts] == [44867, 5590, 5827]
    assert json.loads(Path("out/manifest.json").read_bytes())["skipped"] == 1
