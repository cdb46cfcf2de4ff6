"""Documents that are labelled more than once: by several annotators, in several passes, or again to correct them."""

import pytest

from tests.converters.samples import array, label_studio_task, lines, save
from tests.helpers import sentence

TEXT = "Ana met Tom in Orun"
ANA = (0, 3, "PER")
TOM = (8, 11, "PER")
ORUN = (15, 19, "GPE")
WORK = {"ana": [ANA, TOM], "bo": [ANA, ORUN], "cy": [ANA, TOM, (15, 19, "LOC")]}


def names(result):
    return " ".join(text for _, text in result.texts)


def prodigy_row(spans, text=TEXT, **keys):
    spans = [dict(zip(("start", "end", "label", "answer"), span, strict=False)) for span in spans]
    return {"text": text, "spans": spans, "answer": "accept", "_input_hash": 1, "_task_hash": 2} | keys


def doccano_members(work):
    return {f"{name}.jsonl": lines({"id": 1, "text": TEXT, "label": spans}) for name, spans in work.items()}


def _annotation(name):
    return label_studio_task(TEXT, WORK[name], completed_by={"id": 7, "email": name})["annotations"][0]


def _minimal_row(name):
    spans = [result["value"] for result in _annotation(name)["result"]]
    return {"id": 1, "text": TEXT, "label": spans, "annotator": name, "annotation_id": 5}


_BY_USER = [{"start_offset": s, "end_offset": e, "label": x, "user": name} for name in WORK for s, e, x in WORK[name]]
EXPORTS = {
    "doccano": doccano_members(WORK),
    "old doccano": {"a.jsonl": lines({"id": 1, "text": TEXT, "annotations": _BY_USER})},
    "prodigy": {"a.jsonl": lines(*(prodigy_row(WORK[name], _annotator_id=name) for name in WORK))},
    "label studio": {"a.json": array({"id": 1, "data": {"text": TEXT}, "annotations": list(map(_annotation, WORK))})},
    "minimal label studio": {"a.json": array(*map(_minimal_row, WORK))},
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_one_annotator_is_chosen_or_all_vote(cli, converted, tool):
    save(EXPORTS[tool], "in")
    for flag, found in {
        "--annotator bo": "Ana Orun",
        "--merge vote": "Ana Tom",
        "--merge first": "Ana Tom",
        "--merge last": "Ana Tom Orun",
        "--merge union": "Ana Tom Orun Orun",
    }.items():
        result = converted("in", *flag.split())
        assert (names(result), len(result.records)) == (found, 1)
        assert "7 mentions read" in result.summary
    assert len(converted("in", "--merge", "keep").records) == 3
    assert "ana, bo, cy" in cli.fails("convert", "in", "--annotator", "di", "-o", "-")


@pytest.mark.parametrize("tool", ["doccano", "old doccano", "prodigy"])
def test_annotators_who_disagree_are_refused(cli, tool):
    save(EXPORTS[tool], "in")
    message = cli.fails("convert", "in", "-o", "-")
    assert "ana, bo, cy" in message
    assert "--annotator" in message
    assert "--merge vote" in message


def test_a_doccano_member_who_labelled_nothing_has_no_say(cli, converted):
    save(doccano_members({"ana": [ANA], "zed": []}), "in")
    assert "annotator" in cli.fails("convert", "in", "--on-error", "skip", "-o", "-")
    assert names(converted("in", "--merge", "vote")) == names(converted("in", "--merge", "last")) == "Ana"


def test_doccano_files_that_agree_or_hold_other_texts_need_no_choice(converted):
    save(doccano_members({"ana": [ANA], "bo": [ANA]}), "agree")
    assert names(converted("agree")) == "Ana"
    save(doccano_members({"ana": [ANA]}) | {"more.jsonl": lines({"id": 1, "text": "Eve", "label": [ANA]})}, "batches")
    assert names(converted("batches")) == names(converted("batches", "--merge", "last")) == "Ana Eve"


def test_label_studios_ground_truth_outranks_a_vote(converted):
    annotations = [_annotation("ana"), _annotation("bo") | {"ground_truth": True}, _annotation("cy")]
    path = save({"a.json": array({"data": {"text": TEXT}, "annotations": annotations})})
    assert names(converted(path, "--merge", "vote")) == "Ana Orun"


def test_prodigys_passes_add_up_and_a_rejection_removes_nothing(converted):
    first = [prodigy_row([ANA, (*TOM[:2], "GPE", "reject")]), prodigy_row([ANA], "Eve left", _input_hash=9)]
    second = [prodigy_row([ANA, ORUN], answer="reject"), prodigy_row([(*TOM, "Accept "), ANA], _input_hash=1.0)]
    sessions = {"a.jsonl": (first, "2024-03-01_09-15-00"), "b.jsonl": (second, "2024-03-02_10-00-00")}
    save({name: lines(*(row | {"_session_id": when} for row in rows)) for name, (rows, when) in sessions.items()}, "in")
    result = converted("in")
    assert result.tokens == [TEXT, "Eve left"]
    assert result.texts == [("PER", "Ana"), ("PER", "Tom"), ("PER", "Eve")]
    assert "1 dropped: span not accepted" in result.summary


def test_prodigy_texts_that_share_a_hash_stay_apart(converted):
    result = converted(save({"a.jsonl": lines(prodigy_row([TOM]), prodigy_row([ANA], "Eve left"))}))
    assert (result.tokens, names(result)) == ([TEXT, "Eve left"], "Tom Eve")


OLD = [sentence("Ana-Rue left", (0, 1, "ORG"), doc_id="d"), sentence("Tom came", (0, 1, "PER"), doc_id="d")]
OTHER = sentence("Orun fell", (0, 1, "GPE"), doc_id="e")
_RAW = [{"char_start": 0, "char_end": 7, "type": "PER"}, {"char_start": 14, "char_end": 17, "type": "PER"}]
CORRECTIONS = {
    "the same tokens": [sentence("Ana-Rue left", (0, 1, "PER"), doc_id="d"), OLD[1]],
    "other tokens": [sentence("Ana - Rue left Tom came", (0, 3, "PER"), (4, 5, "PER"), doc_id="d")],
    "raw": [{"doc_id": "d", "text": "Ana-Rue left\n\nTom came", "entities": _RAW}],
}


@pytest.mark.parametrize("form", CORRECTIONS)
@pytest.mark.parametrize("between", [[], [OTHER]], ids=["adjacent", "apart"])
def test_a_repeated_document_gets_a_warning_and_the_last_can_win(converted, form, between):
    if form == "other tokens" and not between:
        between = [{"tokens": [], "entities": []}]  # Nothing would show where one version ends.
    path = save({"a.jsonl": lines(*OLD, *between, *CORRECTIONS[form])})
    rest = ["GPE"] if between == [OTHER] else []
    kept = converted(path)
    assert "warning: The same doc_id" in kept.summary
    assert "--merge last" in kept.summary
    assert [type_ for type_, _ in kept.texts] == ["ORG", "PER", *rest, "PER", "PER"]
    last = converted(path, "--merge", "last")
    assert [type_ for type_, _ in last.texts] == ["PER", "PER", *rest]
    assert "warning" not in last.summary
    assert converted(path, "--merge", "union").texts[:3] == [("ORG", "Ana-Rue"), ("PER", "Ana-Rue"), ("PER", "Tom")]
    assert converted(path, "--merge", "vote").texts[0] == ("PER", "Tom")


def test_what_is_no_disagreement_gets_no_warning(converted):
    recut = sentence("Ana - Rue left Tom came", (0, 3, "ORG"), (4, 5, "PER"), doc_id="d")
    echo = [sentence("Orun", *spans, doc_id="f", offsets=[[n, n + 4]]) for n, spans in ((0, []), (5, [(0, 1, "GPE")]))]
    unannotated = {"doc_id": "e", "text": "Orun fell"}
    path = save({"a.jsonl": lines(*OLD, OTHER, recut, *echo, unannotated, sentence("Eve left", doc_id="d"))})
    summary = converted(path).summary
    assert "warning" not in summary
    assert "1 documents with the doc_id of an earlier one and another text" in summary
    last = converted(path, "--merge", "last")
    assert last.tokens[1:] == ["Orun fell", "Orun", "Orun", "Eve left"]
    assert ("GPE", "Orun") in last.texts[2:3]


def test_versions_in_two_files_need_no_id_and_copies_in_one_file_stay_apart(converted):
    old = [{"text": text, "label": [[0, 3, "ORG"]]} for text in ("Ana left", "Tom came", "Tom came")]
    save({"old.jsonl": lines(*old), "new.jsonl": lines({"text": "Tom came", "label": [[0, 3, "PER"]]})})
    result = converted("old.jsonl", "new.jsonl", "--merge", "last")
    assert result.texts == [("ORG", "Ana"), ("PER", "Tom"), ("ORG", "Tom")]
