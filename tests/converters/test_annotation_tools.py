"""The traps of brat, doccano, Prodigy, Label Studio and spaCy."""

import json
import re
import sys
from pathlib import Path

import pytest

from nnertk.converters.formats import prodigy
from nnertk.io.jsonl import read_records
from nnertk.io.source import list_sources
from tests.converters.samples import FIRST, NESTED, SECOND, SPANS, TEXT, array, label_studio_task, lines, save
from tests.helpers import sentence, write_jsonl


@pytest.mark.parametrize(("text", "start"), [("A.\r\nAna", 4), ("A.\r\nAna", 3), ("\ufeffAna", 1), ("\ufeffAna", 0)])
def test_brat_offsets_may_count_a_cr_or_a_bom_or_not(converted, text, start):
    path = save({"a.ann": f"T1\tPER {start} {start + 3}\tAna\n", "a.txt": text})
    assert converted(path).texts == [("PER", "Ana")]


@pytest.mark.parametrize(
    ("text", "line"),
    [("😀 Ana", "A B 3 6"), ("A.\nAna", "A B 4 7"), ("Ana", "A B\t0\t3")],
    ids=["utf-16", "cr", "tabs"],
)
def test_brat_as_other_tools_write_it(converted, text, line):
    assert converted(save({"a.ann": f"T1\t{line}\tAna\n", "a.txt": text})).texts == [("A B", "Ana")]


def test_a_wrapped_brat_mention_is_not_discontinuous(converted):
    annotation = "T1\tPER 0 3;4 7\tAna Rue\nR1\tKnows Arg1:T1 Arg2:T1\n#1\tNote T1\thm\n"
    result = converted(save({"a.ann": annotation, "a.txt": "Ana\nRue"}), "--discontinuous", "drop")
    assert result.texts == [("PER", "Ana Rue")]
    assert "2 relations, events" in result.summary


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.ann": "\nT7\tPER 1 4\tAna", "a.txt": "Ana left"}, "a.ann:2, mention T7: the offsets give 'na'"),
        ({"a.ann": "T7\tPER 0 30\tAna", "a.txt": "Ana left"}, "out of range"),
        ({"a.ann": "T7\tPER\tAna", "a.txt": "Ana left"}, "a.ann:1: this is not a line of brat"),
        ({"a.ann": "T7\tPER 0 3\tAna"}, "a.txt, is missing"),
    ],
)
def test_bad_brat(cli, files, message):
    assert message in cli.fails("convert", save(files), "-o", "-")


@pytest.mark.parametrize(
    "value",
    [
        {"text": TEXT, "labels": SPANS},
        {"data": TEXT, "label": SPANS},
        {"text": TEXT, "label": "finance", "labels": ["news"], "entities": SPANS},
        {"text": TEXT, "entities": SPANS},
        {"text": TEXT, "entities": [{"id": 1, "start_offset": s, "end_offset": e, "label": x} for s, e, x in SPANS]},
    ],
)
def test_doccanos_other_exports(converted, value):
    assert converted(save({"a.jsonl": lines({"text": "Nothing.", "label": []}, value)})).texts == NESTED


def test_texts_that_share_an_id_stay_apart(converted):
    records = converted(save({"a.jsonl": lines(*[{"id": 1, "text": "Ana", "label": [[0, 3, "X"]]}] * 2)})).records
    assert len({record["doc_id"] for record in records}) == 2


def test_prodigy_keeps_accepted_tasks_and_their_tokens(cli, converted):
    span = {"start": 0, "end": 7, "token_start": 0, "token_end": 0, "label": "PER"}
    task = {"text": "Ana-Rue left", "tokens": [{"start": 0, "end": 7}, {"start": 8, "end": 12}], "spans": [span]}
    result = converted(save({"a.jsonl": lines(*(task | {"answer": a} for a in ("reject", "accept", "ignore")))}))
    assert result.tokens == ["Ana-Rue left"]
    assert "2 dropped: task not accepted" in result.summary
    span["token_end"] = 1
    assert "a.jsonl:1, span 1: " in cli.fails("convert", save({"a.jsonl": lines(task)}), "-o", "-")


@pytest.mark.parametrize(
    ("marks", "chosen"), [({}, "A"), ({"A": {"was_cancelled": True}}, "B"), ({"C": {"ground_truth": True}}, "C")]
)
def test_label_studio_takes_one_annotation_of_a_task(converted, marks, chosen):
    annotations = [label_studio_task("Ana", [(0, 3, x)], **marks.get(x, {}))["annotations"][0] for x in "ABC"]
    result = converted(save({"a.json": array({"data": {"body": "Ana"}, "completions": annotations})}))
    assert result.texts == [(chosen, "Ana")]
    assert "1 written + 2 dropped" in result.summary


def test_label_studios_minimal_export_and_several_labels(converted):
    task = {"id": 4, "text": "Ana", "label": [{"start": 0, "end": 3, "text": "Ana", "labels": ["A", "B"]}]}
    assert converted(save({"a.json": array(task)})).texts == [("A", "Ana"), ("B", "Ana")]


def test_label_studios_html_tasks_are_refused(cli):
    task = label_studio_task("Ana", [(0, 3, "A")])
    task["annotations"][0]["result"][0]["value"] |= {"start": "/p[1]/text()[1]", "end": "/p[1]/text()[1]"}
    assert "not character offsets" in cli.fails("convert", save({"a.json": array(task)}), "-o", "-")


def test_a_docbin_from_spacy(converted):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    doc = nlp(TEXT)
    outer, inner, person = (doc.char_span(*span) for span in SPANS)
    doc.spans["sc"] = [outer, inner]
    doc.spans["candidates"] = [doc[:1]]
    doc.ents = [outer, person]
    result = converted(save({"my docs.spacy": spacy.tokens.DocBin(docs=[doc]).to_bytes()}))
    assert result.texts == NESTED
    assert [record["tokens"] for record in result.records] == [FIRST, SECOND]
    assert "1 dropped: span group other than sc" in result.summary


def test_a_broken_docbin_and_a_missing_spacy(cli, monkeypatch):
    path = save({"a.spacy": "not one"})
    assert "cannot be read as a DocBin" in cli.fails("convert", path, "-o", "-")
    monkeypatch.setitem(sys.modules, "spacy", None)
    assert "nnertk[spacy]" in cli.fails("convert", path, "-o", "-")


def test_a_mentions_text_may_compose_its_accents_otherwise(converted):
    assert converted(save({"a.ann": "T1\tPER 0 3\tZoe\u0308\n", "a.txt": "Zo\u00eb"})).texts == [("PER", "Zo\u00eb")]


def test_doccanos_unit_is_that_of_the_whole_file(converted):
    clear = {"text": "😀 Ana met Tom in Velmora", "label": [[3, 7, "PER"], [11, 14, "PER"]]}
    unclear = {"text": "😀我住在北京市里", "label": [[5, 7, "GPE"]]}
    assert [text for _, text in converted(save({"a.jsonl": lines(unclear, clear)})).texts] == ["北京", "Ana", "Tom"]
    assert "fit either unit" in converted(save({"a.jsonl": lines(unclear)})).summary
    assert converted("a.jsonl", "--offsets", "utf-16").texts == [("GPE", "北京")]


def test_doccano_is_written_with_its_unit_and_without_false_annotation(cli, converted):
    tagged = {"text": "🎉🎉🎉 #NYCFun", "entities": [{"char_start": 5, "char_end": 8, "type": "GPE"}]}
    cli("convert", save({"a.jsonl": lines(tagged, {"tokens": ["Ana"]})}), "--to", "doccano", "-o", "b.jsonl")
    first, second = converted("b.jsonl").records
    assert first["entities"][0]["text"] == "NYC"
    assert "entities" not in second


def test_label_studio_as_its_editor_exports(converted):
    span = {"start": 0, "end": 7, "text": "Ana\\nRue", "labels": ["PER"]}
    row = {"ner": "Ana\nRue", "url": "a much longer string", "id": 1, "created_at": "2024-01-01", "label": [span]}
    result = converted(save({"a.json": array(row | {"annotation_id": 1}, row | {"annotation_id": 2})}))
    assert result.texts == [("PER", "Ana Rue")]
    assert "1 dropped: further annotation" in result.summary
    task = label_studio_task("Ana", [(0, 3, "PER")])
    task["annotations"].insert(0, {"skipped": True, "result": []})
    assert converted(save({"a.json": array(task)})).texts == [("PER", "Ana")]


def test_a_docbin_with_broken_or_untyped_entity_tags(cli, converted):
    import spacy

    doc = spacy.tokens.Doc(spacy.vocab.Vocab(), words=["Ana", "Rue"], ents=["B-PER", "I-PER"])
    untyped = spacy.tokens.DocBin(["ENT_IOB"], docs=[doc, spacy.tokens.Doc(doc.vocab)])
    assert [(r["entities"], "pos" in r) for r in converted(save({"a.spacy": untyped.to_bytes()})).records] == [
        ([], False)
    ] * 2
    orphan = spacy.tokens.DocBin(["ENT_IOB", "ENT_TYPE"], docs=[doc])
    orphan.tokens[0][0, orphan.attrs.index(spacy.attrs.ENT_IOB)] = 1
    assert "cannot be read as a DocBin" in cli.fails("convert", save({"b.spacy": orphan.to_bytes()}), "-o", "-")


def spans_task(data, *values, **result):
    return {"data": data, "annotations": [{"result": [{"value": value, **result} for value in values]}]}


def test_label_studios_field_is_decided_once_for_the_file(cli, converted):
    bare = {"start": 0, "end": 3, "labels": ["PER"]}
    tasks = [
        spans_task({"text": "Tom wrote a much longer body", "title": "Eve came"}, bare),
        spans_task({"text": "A body", "title": "Nobody"}),
        spans_task({"text": "Bob wrote another body", "title": "Ana left", "ticket": 7}, bare | {"text": "Ana"}),
    ]
    assert converted(save({"a.json": array(*tasks)})).tokens == ["Eve came", "Nobody", "Ana left"]
    assert converted(save({"a.json": array(*tasks[:2])})).texts == [("PER", "Tom")]
    assert converted("a.json", "--field", "text=title").texts == [("PER", "Eve")]
    assert "text, title" in cli.fails("convert", "a.json", "--field", "text=titel", "-o", "-")
    path = save({"a.json": array(tasks[2])})
    assert converted(path, "--field", "id=ticket").records[0]["doc_id"] == 7


def test_label_studios_field_is_never_guessed(cli):
    task = spans_task({"body": "Tom wrote a body", "title": "Eve came"}, {"start": 0, "end": 3, "labels": ["PER"]})
    assert "--field text=" in cli.fails("convert", save({"a.json": array(task)}), "-o", "-")


def test_label_studio_may_label_two_fields(converted):
    task = spans_task({"q": "Ana asks", "a": "Tom says"})
    for tag, text in (("first", "Ana"), ("second", "Tom")):
        value = {"start": 0, "end": 3, "text": text, "labels": ["PER"]}
        task["annotations"][0]["result"].append({"to_name": tag, "value": value})
    result = converted(save({"a.json": array(task)}))
    assert result.tokens == ["Ana asks", "Tom says"]
    assert result.texts == [("PER", "Ana"), ("PER", "Tom")]


def test_label_studios_taxonomy(converted):
    span = {"start": 0, "end": 3, "taxonomy": [["A", "B"], ["C"]]}
    whole = {"taxonomy": [["Sport"]]}
    for task in (spans_task({"text": "Ana"}, span, whole), {"text": "Ana", "kind": [span], "topic": [whole]}):
        assert converted(save({"a.json": array(task)})).texts == [("B", "Ana"), ("C", "Ana")]
    described = spans_task({"text": "Ana"}, {"start": 0, "end": 3, "labels": ["PER"]}, span, id="r1")
    assert converted(save({"a.json": array(described)})).texts == [("PER", "Ana")]


@pytest.mark.parametrize("link", ["https://example.org/a.txt", "s3://notes/a b.txt", "/data/local-files/?d=a.txt"])
def test_a_link_in_place_of_label_studios_text_is_refused(cli, link):
    bare = {"start": 0, "end": 3, "labels": ["PER"]}
    for spans in ([], [bare], [bare | {"text": "Ana"}]):
        assert "link" in cli.fails("convert", save({"a.json": array(spans_task({"text": link}, *spans))}), "-o", "-")


def test_a_post_that_is_only_a_link_is_a_text(converted):
    link = "https://example.org"
    tasks = label_studio_task(link, []), label_studio_task(link, [(8, 19, "ORG")]), label_studio_task("Ana", [])
    result = converted(save({"a.json": array(*tasks)}))
    assert len(result.records) == 3
    assert result.texts == [("ORG", "example.org")]


@pytest.mark.parametrize(
    ("keys", "fits"),
    [
        ({"spans": [{"start": 0, "end": 3, "label": "PER"}]}, False),
        ({"spans": [{"start": 0, "end": 3, "label": "PER", "answer": "reject"}]}, True),
        ({"spans": [], "_input_hash": 1}, True),
        ({"spans": [], "tokens": [{"start": 0, "end": 3}]}, True),
        ({"answer": "accept", "_task_hash": 1}, True),
        ({"spans": [{"begin": 0, "stop": 3, "kind": "PER"}]}, False),
        ({"spans": [{"start": 0, "end": 1, "label": "PER"}], "tokens": ["Ana"]}, False),
        ({"spans": [], "answer": "Paris"}, False),
    ],
)
def test_prodigy_is_known_by_its_own_evidence(tmp_path, keys, fits):
    (source,) = list_sources(save({"a.jsonl": lines({"text": "Ana"} | keys)}, tmp_path))
    assert prodigy.fits(source) is fits


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_brat_mentions_text_may_hold_a_cr(cli, converted, end):
    annotation = f"T1\tPER 0 4;5 8\tAna\r Rue{end}T2\tPER 0 8\tAna\rRue{end}"
    assert converted(save({"a.ann": annotation, "a.txt": "Ana\r\nRue"})).texts == [("PER", "Ana Rue")]
    assert "a.ann:3: " in cli.fails("convert", save({"a.ann": f"{annotation}broken"}), "-o", "-")


def test_brats_types_are_legal_and_distinct_and_come_back(cli, converted):
    types = ["Job Title", "Job_Title", "Job/Title", "Ört", "人名", "地名", "!x", "#y", "[events]", "--", 'a|"b', "PER"]
    write_jsonl("a.jsonl", [sentence("Ana", *((0, 1, type_) for type_ in types))])
    cli("convert", "a.jsonl", "--to", "brat", "-o", "out")
    declared = Path("out/annotation.conf").read_text().partition("[relations]")[0].split("\n")[1:-1]
    assert len(declared) == len(types)
    assert all(re.fullmatch("[A-Za-z0-9][A-Za-z0-9_-]*", name) for name in declared)
    assert {line.split()[1] for line in next(Path("out").glob("*.ann")).read_text().splitlines()} == set(declared)
    assert "Ort | Ört" in Path("out/visual.conf").read_text(encoding="utf-8")
    assert [type_ for type_, _ in converted("out").texts] == sorted(types)


def test_space_around_a_type_makes_no_other_type(cli, converted):
    row = {"text": "Ana", "label": [[0, 3, "PER"], [0, 3, "PER "], [0, 3, "\u00a0PER"]]}
    assert converted(save({"a.jsonl": lines(row)})).texts == [("PER", "Ana")]
    write_jsonl("b.jsonl", [sentence("Ana Tom", (0, 1, "PER"), (1, 2, "PER "))])
    assert [mention.type for record in read_records(Path("b.jsonl")) for mention in record.mentions] == ["PER", "PER"]


def test_doccano_does_not_join_two_lists_of_labels(cli):
    path = save({"a.jsonl": lines({"text": TEXT, "label": SPANS[:1], "entities": SPANS[1:], "Comments": []})})
    assert "--field entities=label or --field entities=entities" in cli.fails("convert", path, "-o", "-")


@pytest.mark.parametrize(("field", "reader"), [("id=meta.id", "prodigy"), ("entities=spans", "json")])
def test_a_field_does_not_bring_back_what_prodigy_rejected(converted, field, reader):
    org, gpe, per = ({"start": start, "end": end, "label": type_} for start, end, type_ in SPANS)
    task = {"text": TEXT, "_input_hash": 1, "meta": {"id": "d"}}
    accepted = task | {"spans": [org, gpe | {"answer": "reject"}], "answer": "accept"}
    result = converted(
        save({"a.jsonl": lines(accepted, task | {"spans": [per], "answer": "reject"})}), "--field", field
    )
    assert result.texts == NESTED[:1]
    assert result.summary.startswith(f"{reader}: 3 mentions read")


def test_a_prodigy_task_that_nobody_answered_is_unannotated(converted):
    tasks = {"text": "No", "_input_hash": 1, "answer": "accept"}, {"text": "Ana", "_input_hash": 2}
    assert [record.get("entities") for record in converted(save({"a.jsonl": lines(*tasks)})).records] == [[], None]


ANA = {"start": 0, "end": 3, "text": "Ana", "labels": ["PER"]}


@pytest.mark.parametrize(
    "task",
    [
        {"text": "Ana left", "annotation_id": 1, "label": ANA},
        {"text": "Ana left", "annotation_id": 1, "label": json.dumps([ANA])},
        {"data": {"doc": {"body": "Ana left"}, "source": "web"}, "annotations": [{"result": [{"value": ANA}]}]},
        {"id": 1, "result": [{"value": ANA}], "task": {"id": 5, "data": {"text": "Ana left"}}},
    ],
    ids=["one span", "through a table", "nested field", "target storage"],
)
def test_label_studios_other_exports(converted, task):
    assert converted(save({"a.json": array(task)})).texts == [("PER", "Ana")]


def test_a_minimal_export_may_label_two_fields(converted):
    row = {"title": "Ana left", "body": "Bob came", "in_title": [ANA], "in_body": [ANA | {"text": "Bob"}]}
    assert converted(save({"a.json": array(row)})).texts == [("PER", "Ana"), ("PER", "Bob")]


def test_an_empty_list_of_label_studios_spans_is_a_negative_example(converted):
    path = save({"a.jsonl": lines({"text": "Ana", "spans": [ANA]}, {"text": "No", "spans": []})})
    assert converted(path).records[1]["entities"] == []
