"""Marking texts with a term list."""

from itertools import combinations
from pathlib import Path
from unicodedata import normalize

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nnertk
from tests.helpers import TINY_FLAGS, parse_jsonl, sentence, spans, texts, write_jsonl

TERMS = "IL-2\tprotein\nIL-2 gene\tDNA\n1,2-diol\tchemical\ngene therapy\n"
TEXT = "The IL - 2 gene therapy, with 1,2-diol, is no IL-23 and no il-2."
FOUND = [("protein", "IL - 2"), ("DNA", "IL - 2 gene"), ("chemical", "1,2-diol")]


def matched(cli, terms, *flags, name="terms.tsv"):
    Path(name).write_bytes(terms.encode())
    return parse_jsonl(cli("match", name, write_jsonl("in.jsonl", [{"text": TEXT, "url": "u"}]), *flags).out)


def test_nested_terms_become_a_partial_record(cli):
    (value,) = matched(cli, TERMS)
    assert texts([value]) == FOUND and value["url"] == "u"
    assert all(TEXT[entity["char_start"] : entity["char_end"]] == entity["text"] for entity in value["entities"])
    assert value["nnertk"] == {
        "complete": False,
        "unknown": [{"text": "gene therapy", "char_start": 11, "char_end": 23}],
    }
    assert texts(matched(cli, TERMS, "--ignore-case")) == [*FOUND, ("protein", "il-2")]
    assert all(texts(matched(cli, TERMS, "--keep", keep)) == FOUND[1:] for keep in ("outermost", "non-overlapping"))


@pytest.mark.parametrize(
    "terms",
    [
        "\ufeff" + TERMS.replace("\n", "\r\n"),
        "Term\tType\n\n" + TERMS,
        "term\tentity\n" + TERMS,
        "Our terms\nname\tlabel\n" + TERMS.replace("\t", " \t ") + "\t\n",
        'IL-2,protein\nIL-2 gene, DNA\n"1,2-diol",chemical\ngene therapy,\n,\n',
        'IL-2,protein\nIL-2\tgene,DNA\n"1,2-diol",chemical\ngene therapy,\n',
        "Drug;Category\n" + TERMS.replace("\t", ";"),
        'id,TYPE,term\n1,protein,IL-2\n2,DNA,IL-2 gene\n3,chemical,"1,2-diol"\n4,,gene therapy\n',
        TERMS + "IL-2\nIL - 2\tprotein\n",
    ],
)
@pytest.mark.parametrize("name", ["terms.txt", "terms.csv"])
def test_a_list_as_people_save_it_reads_as_a_clean_one(cli, terms, name):
    assert matched(cli, terms, name=name) == matched(cli, TERMS)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (b"", "terms: the list has no terms"),
        (b"a\nb\n", "terms: no term has a type"),
        (b"a,X\n1,2-diol,X\n", "terms:2: the line has 3 cells, not 2"),
        (b"a\tX\n\tX\n", "terms:2: the line has no term"),
        (b"a\tX\n\xe2\x80\x8b\tX\n", "terms:2: the term has no visible text"),
        (b"caf\xe9\tX\n", "not UTF-8"),
    ],
)
def test_a_bad_list_is_refused(cli, sentences_file, terms, message):
    Path("terms").write_bytes(terms)
    assert message in cli.fails("match", "terms", sentences_file, "-o", "out.jsonl") and not Path("out.jsonl").exists()


@pytest.mark.parametrize(
    "terms", ["TAG\tDNA\nAves\tX\n", "Mammalia\tCLASS\nAves\tCLASS\n", "Aves\tX\nWord\tCATEGORY\n", "Café's\tX\n"]
)
def test_every_term_is_found_though_it_looks_like_a_header_or_is_spelled_otherwise(terms):
    Path("terms").write_text(terms, encoding="utf-8")
    rows = [line.split("\t") for line in terms.splitlines()]
    found = nnertk.match("terms", [normalize("NFD", term).replace("'", "\u2019") for term, _ in rows])
    assert [[entity.type for entity in record.entities] for record in found] == [[type_] for _, type_ in rows]


def test_no_input_is_replaced(cli):
    matched(cli, TERMS)
    assert all(
        "also an input" in cli.fails("match", "terms.tsv", "in.jsonl", "-o", o) for o in ("terms.tsv", "in.jsonl")
    )


WORDS = st.lists(st.sampled_from(["a", "é", "a-é", "-", "aa"]), min_size=1, max_size=6)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(WORDS.map(lambda words: words[:2]), min_size=1, max_size=5), WORDS)
def test_it_finds_every_run_of_tokens_that_spells_a_term(terms, words):
    def pieces(tokens):
        return " ".join(tokens).replace("-", " - ").split()

    Path("terms").write_text("".join(f"{' '.join(term)}\tX\n" for term in terms), encoding="utf-8")
    (record,) = nnertk.match("terms", [{"tokens": words}])
    runs = combinations(range(len(words) + 1), 2)
    assert record.mentions == [(s, e, "X") for s, e in runs if pieces(words[s:e]) in map(pieces, terms)]


def test_its_output_trains_a_model_that_finds_what_the_list_lacks(cli):
    places = ["Velmora", "Ostravia", "Korland", "Bremia", "Dunvale", "Ansel"]
    Path("terms").write_text("".join(f"{place}\tGPE\n" for place in places[:-1]) + "Ansel\n")
    raw = write_jsonl("raw.jsonl", [{"text": f"{who} flew to {place} today."} for place in places for who in "AB"])
    cli("match", "terms", raw, "-o", "marked.jsonl")
    cli("train", "marked.jsonl", "-o", "model", "--epochs", "30", *TINY_FLAGS)
    output = cli("predict", "model", write_jsonl("new.jsonl", [sentence("A flew to Ansel today .")])).out
    assert spans(parse_jsonl(output)[0]) == [(3, 4, "GPE")]
