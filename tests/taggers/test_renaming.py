"""`--rename`."""

import pytest

import nnertk
from nnertk.data import Entity
from nnertk.data.renaming import Renaming
from tests.helpers import read_jsonl, sentence, write_jsonl


def test_convert_renames_at_once_and_accounts_for_what_it_leaves_out():
    partial = {"complete": ["A", "C"], "rejected": [{"start": 2, "end": 3, "type": "A"}]}
    source = write_jsonl("a.jsonl", [sentence("x y z", (0, 1, "A"), (1, 2, "B"), (2, 3, "C"), nnertk=partial)])
    report = nnertk.convert(source, "b.jsonl", rename=["A=B", "B=A", "C=", "D=E"])
    (record,) = read_jsonl("b.jsonl")
    assert [entity["type"] for entity in record["entities"]] == ["B", "A"]
    assert record["nnertk"]["complete"] == ["B"]
    assert record["nnertk"]["rejected"][0]["type"] == "B"
    assert [dropped.type for dropped in report.dropped] == ["C"]
    assert report.notes["types of --rename that no mention has"] == 1


def test_of_two_guesses_that_become_one_the_likelier_stays():
    entities = [Entity(start=0, end=1, type="A", score=0.9), Entity(start=0, end=1, type="B", score=0.6)]
    assert Renaming.parse({"A": "B"}).guesses(entities) == [Entity(start=0, end=1, type="B", score=0.9)]


@pytest.mark.parametrize("given", [["A"], ["=B"], ["A=B", "A=C"]])
def test_a_bad_renaming_is_refused(given):
    with pytest.raises(nnertk.InputError, match="--rename"):
        Renaming.parse(given)
