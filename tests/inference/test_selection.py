import csv
import io
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnertk.data.records import Entity
from nnertk.evaluation.nesting import contains
from nnertk.inference.selection import Keep, Selection
from tests.helpers import SENTENCES, parse_jsonl, sentence, texts, write_jsonl

ENTITIES = st.dictionaries(
    st.tuples(st.integers(0, 5), st.integers(1, 4), st.sampled_from("AB")), st.integers(1, 8), max_size=7
).map(lambda found: [Entity(start=s, end=s + n, type=t, score=found[s, n, t] / 8) for s, n, t in sorted(found)])


@given(ENTITIES)
def test_outermost_and_innermost(entities):
    outer = [e for e in entities if not any(contains(other.mention, e.mention) for other in entities)]
    inner = [e for e in entities if not any(contains(e.mention, other.mention) for other in entities)]
    assert (Selection(keep=Keep.OUTERMOST)(entities), Selection(keep=Keep.INNERMOST)(entities)) == (outer, inner)


@given(ENTITIES)
def test_non_overlapping_has_the_best_sum_of_any_flat_set(entities):
    subsets = (subset for size in range(len(entities) + 1) for subset in combinations(entities, size))
    flat = [list(subset) for subset in subsets if all(a.end <= b.start for a, b in combinations(subset, 2))]
    kept = Selection(keep=Keep.NON_OVERLAPPING)(entities)
    assert kept in flat
    assert sum(e.score for e in kept) == max(sum(e.score for e in subset) for subset in flat)


def test_a_minimum_score_keeps_its_equal():
    entities = [Entity(start=0, end=1, type="A", score=score) for score in (0.59, 0.6)]
    assert Selection(0.6)(entities) == entities[1:]


@pytest.mark.parametrize("value", [SENTENCES[0], {"text": "Bank of Velmora fell"}])
@pytest.mark.parametrize(
    ("flags", "types"),
    [
        ("--keep outermost", ["ORG"]),
        ("--keep Innermost", ["GPE"]),
        ("--keep outermost --type GPE", ["GPE"]),
        ("--type GPE --type ORG --min-score 0.5", ["ORG", "GPE"]),
        ("--min-score 1 --set mention_penalty=3", []),
    ],
)
def test_flags(cli, model_folder, value, flags, types):
    found = parse_jsonl(cli("predict", model_folder, write_jsonl("a.jsonl", [value]), *flags.split()).out)
    assert [type_ for type_, _ in texts(found)] == types


def test_bad_choices(cli, model_folder, sentences_file):
    assert "Choose from: GPE, ORG, PER" in cli.fails("predict", model_folder, sentences_file, "--type", "gpe")
    for score in ("50", "nan"):
        assert "from 0 to 1" in cli.fails("predict", model_folder, sentences_file, "--min-score", score)


def test_a_table_keeps_text_as_text(cli, model_folder):
    write_jsonl("a.jsonl", [sentence('=1+1 "x\x1b', doc_id="@a\tb\nc"), {"text": "@"}])
    table = cli("predict", model_folder, "a.jsonl", "--to", "tsv", "--set", "threshold=0", "--type", "PER").out
    rows = list(csv.DictReader(io.StringIO(table), dialect="excel-tab"))
    assert [row["text"] for row in rows] == ["'=1+1", "'=1+1 \"x\\x1b", '"x\\x1b', "'@"]
    assert table.count("\n") == 5
    assert [rows[0][key] for key in ("document", "source", "start", "char_start")] == [
        "'@a\\tb\\nc",
        "a.jsonl:1",
        "0",
        "",
    ]
    assert [rows[3][key] for key in ("document", "start", "char_start", "char_end")] == ["2", "", "0", "1"]


def test_a_name_that_ends_in_tsv_gets_a_table(cli, model_folder, tmp_path):
    cli("predict", model_folder, write_jsonl("empty.jsonl", []), "-o", "out.TSV")
    assert (tmp_path / "out.TSV").read_text().startswith("document\tsource\ttype\t")
