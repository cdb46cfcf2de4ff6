"""Marking texts with a term list."""

from itertools import combinations
from pathlib import Path
from unicodedata import normalize

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nnertk
from nnertk.data import Mention
from tests.helpers import TINY_FLAGS, parse_jsonl, sentence, spans, texts, write_jsonl

TERMS = "IL-2\tprotein\nIL-2 gene\tDNA\n1,2-diol\tchemical\ngene therapy\n"
TEXT = "The IL - 2 gene therapy, with 1,2-diol, is no IL-23 and no il-2."
FOUND = [("protein", "IL - 2"), ("DNA", "IL - 2 gene"), ("chemical", "1,2-diol")]


def matched(cli, terms, *flags, name="terms.tsv"):
    Path(name).write_bytes(terms.encode())
    return parse_jsonl(cli("match", name, write_jsonl("in.jsonl", [{"text": TEXT, "url": "u"}]), *flags).out)


def test_nested_terms_become_a_partial_record(cli):
    (value,) = matched(cli, TERMS)
    assert texts([value]) == FOUND
    assert value["url"] == "u"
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
        'id,TYPE,term\n,protein,IL-2\n,DNA,IL-2 gene\n,chemical,"1,2-diol"\n4,,gene therapy\n',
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
    assert message in cli.fails("match", "terms", sentences_file, "-o", "out.jsonl")
    assert not Path("out.jsonl").exists()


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
    assert record.mentions == [Mention(s, e, "X") for s, e in runs if pieces(words[s:e]) in map(pieces, terms)]


def test_its_output_trains_a_model_that_finds_what_the_list_lacks(cli):
    places = ["Velmora", "Ostravia", "Korland", "Bremia", "Dunvale", "Ansel"]
    Path("terms").write_text("".join(f"{place}\tGPE\n" for place in places[:-1]) + "Ansel\n")
    raw = write_jsonl("raw.jsonl", [{"text": f"{who} flew to {place} today."} for place in places for who in "AB"])
    cli("match", "terms", raw, "-o", "marked.jsonl")
    cli("train", "marked.jsonl", "-o", "model", "--epochs", "30", *TINY_FLAGS)
    output = cli("predict", "model", write_jsonl("new.jsonl", [sentence("A flew to Ansel today .")])).out
    assert spans(parse_jsonl(output)[0]) == [(3, 4, "GPE")]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_quoted_cell_may_hold_a_line_break(cli, delimiter, line_end):
    rows = ["IL-2|protein", '"IL-2\n\ngene"|DNA', '"1,2-diol"|chemical', '"gene\ntherapy"|']
    terms = "".join(f"{row}\n" for row in rows).replace("|", delimiter).replace("\n", line_end)
    assert matched(cli, terms, name="terms.txt") == matched(cli, TERMS)


def test_a_quote_that_opens_no_cell_is_part_of_its_term(cli):
    assert matched(cli, f'"open\tprotein\n{TERMS}5"\tprotein\n') == matched(cli, TERMS)


@pytest.mark.parametrize(
    "term", ["1,25-dihydroxyvitamin D3", "2',3'-dideoxyinosine", "N,N-dimethylformamide", "Washington, D.C."]
)
def test_a_comma_that_may_lie_inside_an_untyped_term_is_not_guessed_at(cli, sentences_file, term):
    Path("terms.csv").write_text(f"aspirin,drug\nheparin,drug\n{term}\n")
    assert "terms.csv:3: this may be one term with no type" in cli.fails("match", "terms.csv", sentences_file)
    Path("terms.csv").write_text(f'aspirin,drug\nheparin,drug\n"{term}"\n')
    (record,) = nnertk.match("terms.csv", [f"1 dose of {term}"])
    assert record.entities == []
    assert [span["text"] for span in record.extra["nnertk"]["unknown"]] == [term]


def test_types_may_be_numbers(cli):
    assert texts(matched(cli, "IL-2,1\ntherapy,2\n")) == [("1", "IL - 2"), ("2", "therapy")]


def test_types_are_found_below_any_number_of_untyped_terms(cli):
    assert texts(matched(cli, "".join(f"word{n}\n" for n in range(1001)) + TERMS)) == FOUND


def test_a_type_that_is_spelled_in_several_ways_is_one_and_the_summary_lists_them(cli):
    Path("terms").write_text("a\tProtein\nb\tprotein\nc\tprotein\na\tprotein\nd\tcell line\ne\tCell_Line.\n")
    result = cli("match", "terms", write_jsonl("in.jsonl", [{"text": "a b e"}]))
    assert texts(parse_jsonl(result.out)) == [("protein", "a"), ("protein", "b"), ("cell line", "e")]
    assert "Types: protein 3, cell line 2." in result.err
    assert "Read the type 'Protein' as 'protein'." in result.err


PLACES = "Jordan\tGPE\nAna\tPER\nBank of Velmora\tORG\nVelmora\tGPE\nleft\n"
WORDS_OF_PLACES = "Jordan Ana left Bank of Velmora"
REJECTED = [{"start": 3, "end": 6, "type": "ORG"}]


def marked(cli, values, *flags):
    Path("terms").write_text(PLACES)
    return parse_jsonl(cli("match", "terms", write_jsonl("in.jsonl", values), *flags).out)


@pytest.mark.parametrize("keep", ["all", "non-overlapping"])
def test_a_record_keeps_its_labels_and_rejections(cli, keep):
    value = sentence(WORDS_OF_PLACES, (0, 1, "PER"), nnertk={"complete": False, "rejected": REJECTED})
    (result,) = marked(cli, [value], "--keep", keep)
    assert spans(result) == [(0, 1, "PER"), (1, 2, "PER"), (5, 6, "GPE")]
    assert result["nnertk"]["rejected"] == REJECTED


def test_a_flat_scheme_gets_no_term_that_overlaps_a_label(cli):
    value = sentence(WORDS_OF_PLACES, (0, 2, "PER"), (3, 4, "ORG"), nnertk={"complete": False})
    assert spans(marked(cli, [value], "--keep", "non-overlapping")[0]) == [(0, 2, "PER"), (3, 4, "ORG"), (5, 6, "GPE")]


def test_no_term_is_added_for_a_type_that_the_record_is_complete_for(cli):
    (result,) = marked(cli, [sentence(WORDS_OF_PLACES, nnertk={"complete": ["PER", "ORG"]})])
    assert spans(result) == [(0, 1, "GPE"), (5, 6, "GPE")]
    assert result["nnertk"] == {"complete": ["ORG", "PER"]}


def test_a_file_that_is_labelled_in_full_stays_as_it_is(cli):
    values = [sentence("Jordan almonds"), sentence(WORDS_OF_PLACES, (0, 1, "PER"))]
    assert marked(cli, values) == values


def test_a_models_guesses_and_empty_lists_give_way_to_the_terms(cli):
    guessed = sentence("Jordan won") | {"entities": [{"start": 1, "end": 2, "type": "PER", "score": 0.6}]}
    for result in marked(cli, [sentence("Jordan almonds"), guessed]):
        assert spans(result) == [(0, 1, "GPE")]
        assert result["nnertk"] == {"complete": False}
