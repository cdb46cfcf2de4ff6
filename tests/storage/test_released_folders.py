"""Model folders of every format version, with what they predicted when they were written. Never rewrite them."""

import json
import shutil
from pathlib import Path

import pytest

from nnertk.storage.description import read_description
from tests.helpers import parse_jsonl, read_jsonl, spans


@pytest.mark.parametrize(
    "name",
    [
        "format_1/segmental",
        "format_1/local",
        "format_2/accurate",
        "format_3/segmental",
        "format_3/raw",
        "format_3/exported",
        "format_3/precise",
        "format_3/exported_local",
        "format_4/extended",
        "format_4/exported",
        "format_4/exported_fast",
    ],
)
def test_it_predicts_what_it_did(cli, name):
    folder = Path(__file__).parent / name
    expected = read_jsonl(f"{folder}.jsonl")
    found = parse_jsonl(cli("predict", folder, f"{folder}.jsonl").out)
    assert list(map(spans, found)) == list(map(spans, expected))
    assert any(map(spans, expected))
    scores = [[entity["score"] for record in records for entity in record["entities"]] for records in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


@pytest.mark.parametrize("name", ["format_1/local", "format_2/accurate", "format_3/segmental"])
def test_its_settings_keep_their_keys_and_values(name):
    folder = Path(__file__).parent / name
    written = json.loads((folder / "model.json").read_bytes())["settings"]
    moved = written["merge_threshold" if written["model"] == "local" else "threshold"]
    assert read_description(folder).settings.auto_threshold == moved
    written |= {"threshold": "auto", "merge_threshold": "auto"}
    written.pop("raw_minutes", None)
    assert [item for item in read_description(folder).settings.as_dict().items() if item[0] in written] == list(
        written.items()
    )


@pytest.mark.parametrize("name", ["format_1/segmental", "format_2/accurate", "format_3/segmental"])
def test_it_cuts_and_reads_text_as_its_tokeniser_did(cli, name):
    """The texts have initials, an ordinal, a danda, soft hyphens, kana and Thai."""
    folder = Path(__file__).parent / name
    expected = read_jsonl(f"{folder}.scripts.jsonl")
    for entity in (entity for record in expected for entity in record["entities"]):
        entity["score"] = pytest.approx(entity["score"], abs=1e-3)
    assert parse_jsonl(cli("predict", folder, f"{folder}.scripts.jsonl").out) == expected


@pytest.mark.parametrize("name", ["format_4/gaps", "format_4/exported_gaps"])
def test_it_keeps_its_cuts_and_finds_its_gaps(cli, name):
    folder = Path(__file__).parent / name
    expected = read_jsonl(f"{folder}.jsonl")
    for entity in (entity for record in expected for entity in record["entities"]):
        entity["score"] = pytest.approx(entity["score"], abs=1e-3)
    assert parse_jsonl(cli("predict", folder, f"{folder}.jsonl").out) == expected


@pytest.mark.parametrize(("version", "message"), [(99, "tokeniser version 99"), (0, "damaged"), (None, "damaged")])
def test_an_unknown_tokeniser_is_refused(cli, version, message):
    path = shutil.copytree(Path(__file__).parent / "format_3/segmental", Path("model")) / "model.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"tokenizer_version": version}))
    assert message in cli.fails("predict", "model", Path(__file__).parent / "format_3/segmental.jsonl")
