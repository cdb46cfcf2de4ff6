"""Regular expressions and other columns in a term list, and adding its matches to a model's mentions."""

import csv
import pickle
from pathlib import Path

import pytest

import nnertk
from nnertk.data import Entity, Mention, Record
from nnertk.data.labels import Labels
from nnertk.inference.rules import Rules
from nnertk.inference.selection import Keep, Selection
from tests.helpers import parse_jsonl, read_jsonl, sentence, texts, write_jsonl

HEADER = "term\ttype\tregex\tid\n"
ENDLESS = "(a|aa)+$"
ENDLESS_TEXT = "a" * 80 + "!"
BANK = sentence("Bank of Velmora fell")


def write_list(lines, header=HEADER, name="terms.tsv"):
    Path(name).write_text(header + lines, encoding="utf-8")
    return name


def found(pattern, text, **options):
    (record,) = nnertk.match(write_list(f"\tX\t{pattern}\n"), [text], **options)
    return [text[entity.char_start : entity.char_end] for entity in record.entities]


def read_table(path):
    with Path(path).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"NCT\d+", "<p class='NCT1'>See <b>NCT</b>\uff11\uff12.</p>", ["NCT</b>\uff11\uff12"]),
        (r"\d+ mg", "Take  5 \r\n mg or 6\u00a0mg.", ["5 \r\n mg", "6\u00a0mg"]),
        (r"\d+\s+mg", "Take 5\n\nmg.", []),
        (r"^\w+$", "# Title\n\n  Alone \n\nTwo words", ["Title", "Alone"]),
        (r"AT&T", "\U0001f600 AT&amp;T", ["AT&amp;T"]),
        (r"(?<=Dr\. )\p{Lu}\w+", "Dr. Rue met Ana.", ["Rue"]),
        (r"\s*\d*", "a 12 b", ["12"]),
        (r"RNA", "mRNA rna", ["RNA"]),
        ("\\d[\u2013+]\\d \u00b5g", "1\u20132 \u00b5g, 3-4 \u03bcg", ["1\u20132 \u00b5g", "3-4 \u03bcg"]),
        (r'"[^"]+"', "the \u201cSun\u201d", ["\u201cSun\u201d"]),
        (r"\w+", "", []),
    ],
)
def test_a_pattern_reads_plain_text_and_gives_offsets_into_the_users(pattern, text, expected):
    assert found(pattern, text) == expected


def test_ignoring_case_applies_to_patterns_that_do_not_override_it():
    assert found("who", "WHO who", ignore_case=True) == ["WHO", "who"]
    assert found("(?-i)WHO", "WHO who", ignore_case=True) == ["WHO"]


def test_a_match_in_a_sentence_covers_whole_tokens():
    terms = write_list("\tX\tIL-\\d\n\tY\tRNA\n\t\tof\n")
    (record,) = nnertk.match(terms, [{"text": "mRNA of IL-2", "tokens": ["mRNA", "of", "IL", "-", "2"]}])
    assert record.mentions == [Mention(0, 1, "Y"), Mention(2, 5, "X")]
    assert [span["text"] for span in record.extra["nnertk"]["unknown"]] == ["of"]


@pytest.mark.parametrize(
    ("terms", "note"),
    [
        ("a.c\tX\n", ""),
        ("pattern\tlabel\na.c\tX\n", ""),
        ("regex\ttype\na.c\tX\n", "read the column 'regex' as literal terms"),
        ("term\ttype\tregex\na.c\tX\ttrue\n", "terms.tsv:2: read only the literal term of 1 line"),
    ],
)
def test_a_term_never_becomes_a_pattern(cli, terms, note):
    result = cli("match", write_list(terms, header=""), write_jsonl("in.jsonl", [{"text": "abc a.c true"}]))
    assert texts(parse_jsonl(result.out)) == [("X", "a.c")]
    assert note in result.err


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (HEADER + "\tX\t(a\n", "terms.tsv:2: the regular expression is not valid"),
        (HEADER + "\tX\t\ufb01+\n", "terms.tsv:2: the regular expression has U+FB01"),
        (HEADER + "\tX\t\tD1\n", "terms.tsv:2: the line has no term"),
        ("term,type,regex,id\n,X,a{2,3}\n", "terms.tsv:2: the regular expression may go on past"),
        ("term,type,regex\n,X,a,\n", "terms.tsv:2: the regular expression may go on past"),
        ("term|type|regex|id\n|X|cat|dog\n", "terms.tsv:2: the regular expression may go on past"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_line(cli, sentences_file, terms, message):
    assert message in cli.fails("match", write_list(terms, header=""), sentences_file)


def test_a_slow_pattern_fails_with_both_places_and_writes_nothing(cli):
    command = [
        "match",
        write_list(f"\tX\t{ENDLESS}\n"),
        write_jsonl("in.jsonl", [{"text": "a"}, {"text": ENDLESS_TEXT}]),
    ]
    message = cli.fails(*command, "--regex-timeout", "0.02", "-o", "out.jsonl")
    assert "terms.tsv:2: the regular expression took over 0.02 s on in.jsonl:2" in message
    assert not Path("out.jsonl").exists()
    for limit in ("0", "-1", "nan", "inf"):
        assert "out of range" in cli.fails(*command, "--regex-timeout", limit)


def test_other_columns_pass_to_jsonl_and_tables(cli):
    lines = 'cold,Disease,,007,0.5\ncold,Disease,,D2,0.5\ncold,Weather,,,\n,Dose,"\\d{1,3} mg",U1,\n'
    terms = write_list(lines, header="term,type,regex,id,score\n", name="terms.csv")
    source = write_jsonl("in.jsonl", [{"text": "cold: 5 mg", "id": "r1"}, {"text": "none", "id": "r2"}])
    records = list(nnertk.match(terms, nnertk.read(source)))
    assert [entity.extra for entity in records[0].entities] == [
        {"id": "007|D2", "source_score": "0.5"},
        {},
        {"id": "U1"},
    ]
    assert [entity.score for entity in records[0].entities] == [None] * 3
    assert parse_jsonl(cli("match", terms, source).out) == [record.as_dict() for record in records]
    cli("match", terms, source, "--all-rows", "-o", "out.csv")
    nnertk.write(records, "written.csv", all_rows=True)
    for table in ("out.csv", "written.csv"):
        cells = [(row["id"], row["mention_id"]) for row in read_table(table)]
        assert cells == [("r1", "007|D2"), ("r1", ""), ("r1", "U1"), ("r2", "")]


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (Selection(), ["0-1 A", "0-2 B!", "1-2 A", "1-2 B!", "3-4 A!", "3-6 A", "6-7 A"]),
        (Selection(min_score=1.0), ["0-2 B!", "1-2 B!", "3-4 A!"]),
        (Selection(keep=Keep.OUTERMOST), ["0-2 B!", "3-6 A", "6-7 A"]),
        (Selection(keep=Keep.NON_OVERLAPPING), ["0-2 B!", "3-4 A!", "6-7 A"]),
        (Selection(min_score=0.7, keep=Keep.NON_OVERLAPPING), ["0-2 B!", "3-4 A!"]),
        (Selection(types=("A",), keep=Keep.NON_OVERLAPPING), ["0-1 A", "1-2 A", "3-4 A!", "6-7 A"]),
    ],
)
def test_the_filters_choose_among_matches_and_the_models_mentions(selection, expected):
    scores = {(0, 1): 0.9, (1, 2): 0.9, (3, 4): 0.6, (3, 6): 0.9, (6, 7): 0.6}
    predicted = [Entity(start=start, end=end, type="A", score=score) for (start, end), score in scores.items()]
    rules = Rules.read(write_list("p q\tB\nq\tB\ns\ta\nr\n")).beside(["A"])
    chosen = rules.choose(Record(tokens=list("pqrstuv"), entities=predicted), selection)
    assert [f"{e.start}-{e.end} {e.type}{'!' if 'rule' in e.extra else ''}" for e in chosen] == expected


def test_a_recognizer_adds_suggestions_and_pickles_without_the_files(model_folder):
    lists = [write_list("Velmora\tgpe\t\tQ1\n"), write_list("\tEVENT\tF.LL\n", name="more.tsv")]
    recognizer = nnertk.Recognizer.load(model_folder, rules=lists, ignore_case=True)
    assert recognizer.types == ("GPE", "ORG", "PER", "EVENT")
    (record,) = recognizer.stream([BANK])
    assert [(entity.type, entity.extra) for entity in record.entities] == [
        ("ORG", {}),
        ("GPE", {"rule": "terms.tsv:2", "id": "Q1"}),
        ("EVENT", {"rule": "more.tsv:2"}),
    ]
    assert Labels.of(record).is_empty
    Path("terms.tsv").unlink()
    assert pickle.loads(pickle.dumps(recognizer))(BANK) == record.entities


def test_predict_writes_the_rules_columns_and_protects_the_list(cli, model_folder):
    parquet = pytest.importorskip("pyarrow.parquet")
    command = ["predict", model_folder, write_jsonl("in.jsonl", [BANK]), "--rules", write_list("fell\tEVENT\t\tE1\n")]
    cli(*command, "--type", "EVENT", "-o", "out.parquet")
    (row,) = parquet.read_table("out.parquet").to_pylist()
    assert (row["text"], row["score"], row["mention_rule"], row["mention_id"]) == ("fell", 1.0, "terms.tsv:2", "E1")
    assert "also an input" in cli.fails(*command, "-o", "terms.tsv")
    assert "only to rules" in cli.fails(*command[:3], "--ignore-case")


def test_a_job_resumes_only_with_the_same_rules(cli, model_folder):
    source = write_jsonl(
        "in.jsonl", [{"text": "Velmora fell. " * 20, "n": n} for n in range(3)] + [{"text": ENDLESS_TEXT}]
    )
    terms = write_list(f"\tX\t{ENDLESS}\n")
    plain = ["predict", model_folder, source, "-o", "out.jsonl", "--on-error", "skip", "--resume"]
    command = [*plain, "--rules", terms, "--regex-timeout", "0.02"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("nnertk.inference.predictor.Predictor.read_ahead", 10)
        assert "on in.jsonl:4" in cli.fails(*command)
    assert "took over 0.03 s" in cli.fails(*command, "--regex-timeout", "0.03")
    assert "not as they were: --rules" in cli.fails(*plain)
    assert "not as they were: --rules" in cli.fails(*command, "--ignore-case")
    write_list("\tX\ta+$\n")
    assert "not as they were: --rules" in cli.fails(*command)
    cli(*plain[:-1], "--rules", terms)
    assert len(read_jsonl("out.jsonl")) == 4


def test_workers_add_the_same_matches(cli, model_folder, sentences_file, each_kind_of_worker):
    command = ["predict", model_folder, sentences_file, "--rules", write_list("fell\tEVENT\n\tEVENT\tw.n\tE2\n")]
    command += ["--type", "EVENT"]
    output = cli(*command, "--workers", "2").out
    assert texts(parse_jsonl(output)) == [("EVENT", "fell"), ("EVENT", "won")]
    assert output == cli(*command).out
