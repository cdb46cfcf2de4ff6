"""Model folders of every format version, with what they predicted when they were written. Never rewrite them."""

import json
from pathlib import Path

import pytest

from nnertk.storage.description import read_description
from tests.helpers import parse_jsonl, read_jsonl, spans


@pytest.mark.parametrize("name", ["format_1/segmental", "format_1/local", "format_2/accurate"])
def test_it_predicts_what_it_did(cli, name):
    folder = Path(__file__).parent / name
    expected = read_jsonl(f"{folder}.jsonl")
    found = parse_jsonl(cli("predict", folder, f"{folder}.jsonl").out)
    assert [*map(spans, found)] == [*map(spans, expected)] and any(map(spans, expected))
    scores = [[entity["score"] for record in records for entity in record["entities"]] for records in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


@pytest.mark.parametrize("name", ["format_1/local", "format_2/accurate"])
def test_its_settings_keep_their_keys_and_values(name):
    folder = Path(__file__).parent / name
    written = json.loads((folder / "model.json").read_bytes())["settings"]
    assert [item for item in read_description(folder).settings.as_dict().items() if item[0] in written] == [
        *written.items()
    ]
