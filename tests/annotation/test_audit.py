"""Finding labels that are wrong."""

from pathlib import Path

import pytest

import nnertk
from nnertk.annotation import audit, held_out
from nnertk.annotation.audit import _agreement
from nnertk.annotation.doubts import Strings, findings
from nnertk.api.listening import ProgressListener
from nnertk.data import Mention
from tests.helpers import SENTENCES, TINY, TINY_FLAGS, read_jsonl, records, sentence, write_jsonl

NAMES = ["Ana Rue", "Tom Harl", "Zoë Quill", "Ben Orr"]
VERBS = ["left", "saw", "likes", "reached", "missed", "ruled", "fled", "<b>"]


def corpus():
    texts = [f"{name} {verb} {place} today" for name in NAMES for verb in VERBS for place in ("Velmora", "Ostravia")]
    return [sentence(text, (0, 2, "PER"), (3, 4, "GPE")) for text in texts]


def test_planted_errors_come_first_each_with_its_verdict(cli):
    values = corpus()
    del values[4]["entities"][1]
    values[19]["entities"][1]["type"] = "PER"
    values[40]["entities"][0]["end"] = 3
    values[62]["entities"].append({"start": 4, "end": 5, "type": "GPE"})
    values[4] = {"text": " ".join(values[4]["tokens"]), "entities": [{"char_start": 0, "char_end": 7, "type": "PER"}]}
    before = write_jsonl("a.jsonl", values).read_bytes()
    command = ["audit", "a.jsonl", "--folds=2", "--set=epochs=10", *TINY_FLAGS, "-o"]
    assert "GPE 31, PER 1" in cli(*command, "doubts.jsonl").err
    doubts = read_jsonl("doubts.jsonl")
    assert {tuple(d[key] for key in ("line", "start", "end", "type", "verdict")) for d in doubts[:4]} == {
        (5, 14, 21, "GPE", "missing"),
        (20, 3, 4, "PER", "wrong type"),
        (41, 0, 3, "PER", "wrong boundary"),
        (63, 4, 5, "GPE", "false"),
    }
    assert [d["score"] for d in doubts] == sorted((d["score"] for d in doubts), reverse=True)
    (retyped,) = (doubt for doubt in doubts if doubt["line"] == 20)
    assert (retyped["suggestion"]["type"], retyped["elsewhere"]) == ("GPE", {"GPE": 31})
    cli(*command, "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "a.jsonl:20: wrong type" in page
    assert "GPE 31 times" in page
    assert "&lt;b&gt;" in page
    assert Path("a.jsonl").read_bytes() == before


def test_a_string_with_another_type_elsewhere_is_doubted_though_the_model_agrees():
    sentences = records([sentence("Jordan", (0, 1, type_)) for type_ in ("PER", "GPE", "GPE")])
    found = [list(findings(s, {s.mentions[0]: 0.9}, Strings(sentences))) for s in sentences]
    assert [[finding.suggestion for finding in own] for own in found] == [[Mention(0, 1, "GPE")], [], []]


def test_what_a_partial_record_leaves_unknown_is_not_missing():
    (partial,) = records([sentence("Ana left", nnertk={"complete": ["GPE"]})])
    probabilities = {Mention(0, 1, "PER"): 0.9, Mention(1, 2, "GPE"): 0.9}
    assert [finding.mention.type for finding in findings(partial, probabilities, Strings([partial]))] == ["GPE"]


@pytest.mark.parametrize(("complete", "places"), [(True, 3), (["PER"], 3), (["GPE"], 1), (False, 1)])
def test_a_place_that_a_partial_record_leaves_unknown_does_not_count_against_a_label(complete, places):
    unlabelled = sentence("Ana left", nnertk={"complete": complete})
    sentences = records([*[sentence("Ana left", (0, 1, "PER"))] * 2, unlabelled, unlabelled])
    assert Strings(sentences).elsewhere(sentences[0], Mention(0, 1, "PER")) == ({"PER": 1}, places)


def test_documents_and_copies_of_a_sentence_share_a_fold():
    values = [value | {"doc_id": number // 4} for number, value in enumerate(corpus())]
    folds = held_out._folds(records([*values, *corpus()]), 3, 1)
    assert folds[:64] == folds[64:]
    assert {*folds} == {0, 1, 2}
    assert all(len({*folds[first : first + 4]}) == 1 for first in range(0, 64, 4))


def test_two_annotators_are_compared_on_what_both_labelled():
    other = [sentence("Bank of Velmora fell", (0, 3, "ORG"), (0, 1, "ORG")), sentence("own", (0, 1, "PER"))]
    report = nnertk.audit(SENTENCES, other, folds=2, settings=TINY | {"epochs": 1})
    expected = {"": nnertk.Counts(2, 2, 1), "GPE": nnertk.Counts(1, 0, 0), "ORG": nnertk.Counts(1, 2, 1)}
    assert report.agreement == {("records 1", "records 2"): expected}
    assert "first only" in report.html


def test_agreement_counts_each_copy_and_only_what_both_are_complete_for():
    first = [sentence("Jordan won", (0, 1, "PER"))] * 3
    second = [sentence("Jordan won", nnertk={"complete": False}), sentence("Jordan won"), first[0]]
    (counts,) = _agreement({"a": records(first), "b": records(second)}).values()
    assert counts[""] == nnertk.Counts(2, 1, 1)


def test_bad_input_is_refused_before_training(cli, sentences_file):
    assert "also an input" in cli.fails("audit", sentences_file, "-o", sentences_file)
    assert "Name it .jsonl or .html" in cli.fails("audit", sentences_file, "-o", "a.csv")
    assert "too few sentences" in cli.fails("audit", write_jsonl("a.jsonl", SENTENCES[:1]), "-o", "out.jsonl")
    assert "unannotated" in cli.fails("audit", write_jsonl("a.jsonl", [{"text": "a"}]), "-o", "out.jsonl")
    assert not Path("out.jsonl").exists()
    with pytest.raises(nnertk.InputError, match="nothing would be held out"):
        nnertk.audit(SENTENCES, folds=1)


def test_a_label_is_not_doubted_only_because_the_model_has_never_seen_its_like(cli, monkeypatch):
    values = [*corpus(), *(sentence(f"Rare{number} left", (0, 1, "PER")) for number in range(20))]
    del values[4]["entities"][1]
    known = {Mention(0, 2, "PER"): 0.9, Mention(3, 4, "GPE"): 0.9}
    monkeypatch.setattr(audit, "held_out_probabilities", lambda *_: [known] * 64 + [{}] * 20)
    command = ["audit", write_jsonl("a.jsonl", values), "-o", "doubts.jsonl"]
    log = cli(*command).err
    assert [(doubt["line"], doubt["verdict"]) for doubt in read_jsonl("doubts.jsonl")] == [(5, "missing")]
    assert "Left out 20 doubts with a score under 0.15." in log
    cli(*command, "--min-score", "0")
    assert len(read_jsonl("doubts.jsonl")) == 21


def test_progress_shows_in_a_log_and_within_a_fold(cli, sentences_file, monkeypatch):
    shares = []
    monkeypatch.setattr(ProgressListener, "preparing", lambda _, __, done, total: shares.append(done / total))
    log = cli("audit", sentences_file, "--folds=2", "--set=epochs=4", *TINY_FLAGS, "-o", "doubts.jsonl").err
    assert "Fold 1 of 2 is done.\nFold 2 of 2 is done." in log
    assert shares == sorted(shares)
    assert len(set(shares)) >= 8
