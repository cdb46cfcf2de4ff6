"""Small invented files as real tools write them. Each folder's case.json has the arguments and the right result."""

import json
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize("name", sorted(path.parent.name for path in CASES.glob("*/case.json")))
def test_a_case_converts_without_naming_its_format(cli, converted, name):
    case = json.loads((CASES / name / "case.json").read_bytes())
    shutil.copytree(CASES / name, ".", ignore=shutil.ignore_patterns("case.json"), dirs_exist_ok=True)
    if "refuse" in case:
        assert case["refuse"].lower() in cli.fails("convert", *case["convert"], "-o", "-").lower()
        return
    records = converted(*case["convert"]).records
    found = [[entity["type"], entity["text"]] for record in records for entity in record.get("entities", ())]
    assert sorted(found) == sorted(case["mentions"])
    if "annotated_records" in case:
        assert sum("entities" in record for record in records) == case["annotated_records"]
    if "texts" in case:
        assert [record["text"] for record in records] == case["texts"]
    if "pos" in case:
        assert [record["pos"] for record in records] == case["pos"]
