"""Annotations whose texts are files of their own, and tables of texts with no annotation."""

import json

import pytest

from tests.converters.samples import azure, save

ANA = "T1\tPER 0 3\tAna\n"
TOM = "T1\tPER 0 3\tTom\n"


@pytest.mark.parametrize("ending", ["ann", "a1"])
@pytest.mark.parametrize("layout", ["{part}/{kind}", "{kind}/{part}"])
def test_a_text_may_lie_in_another_folder(converted, layout, ending):
    for part, annotation, text in [("train", ANA, "Ana left"), ("test", TOM, "Tom left")]:
        save({f"1.{ending}": annotation}, "in/" + layout.format(part=part, kind="labels"))
        save({"1.TXT": text}, "in/" + layout.format(part=part, kind="texts"))
    result = converted("in")
    assert result.texts == [("PER", "Tom"), ("PER", "Ana")]
    assert "left out" not in result.summary


def test_the_two_folders_may_be_named_apart(cli, converted):
    save({"ann/1.ann": ANA, "txt/1.txt": "Ana left", "txt/2.txt": "Hi", "old/1.txt": "Ana went"})
    assert "name its folder too" in cli.fails("convert", "ann", "-o", "-")
    assert "without an .ann, left out: txt/2.txt" in converted("ann", "txt").summary
    assert "could be txt/1.txt or old/1.txt" in cli.fails("convert", "ann", "txt", "old", "-o", "-")


def test_azure_counts_utf_16_and_finds_its_texts(converted):
    save(
        {"labels.json": azure(("1.txt", 11, [(3, 6, "PER")])), "texts/1.txt": "🙂 Ana left", "texts/2.txt": "Hi"}, "in"
    )
    result = converted("in")
    assert result.texts == [("PER", "Ana")]
    assert "do not name, left out: in/texts/2.txt" in result.summary


@pytest.mark.parametrize("saved", ["\n", "\r\n"])
@pytest.mark.parametrize("labelled", ["\n", "\r\n"])
@pytest.mark.parametrize("has_true_length", [True, False])
def test_azure_texts_may_have_other_line_ends_than_they_had(converted, saved, labelled, has_true_length):
    original = labelled.join(["Dear", "", "Ana left"])
    start = original.index("Ana")
    labels = azure(("1.txt", len(original) if has_true_length else 500, [(start, start + 3, "PER")]))
    assert converted(save({"a.json": labels, "1.txt": original.replace(labelled, saved)})).texts == [("PER", "Ana")]


@pytest.mark.parametrize(
    "document",
    [
        {"extractors": [{"regionLength": 8, "labels": [{"extractorName": "PER", "offset": 0, "length": 3}]}]},
        {"entities": [{"regionStart": 0, "regionLength": 8, "labels": [{"entity": 0, "start": 0, "length": 3}]}]},
    ],
)
def test_azures_preview_versions_are_read(converted, document):
    project = {"entityNames": ["PER"], "documents": [{"location": "1.txt"} | document]}
    assert converted(save({"a.json": json.dumps(project), "1.txt": "Ana left"})).texts == [("PER", "Ana")]


def test_azure_reports_a_missing_text_and_one_outside_its_region(cli, converted):
    path = save({"a.json": azure(("1.txt", 3, [(0, 3, "PER")]), ("2.txt", 3, [(0, 3, "PER")])), "1.txt": "Ana left"})
    assert "a.json, document 2: its text, 2.txt, is missing" in cli.fails("convert", path, "-o", "-")
    summary = converted(path, "--on-error", "skip").summary
    assert "1 dropped: source document missing" in summary
    assert "outside their labelled regions" in summary


def table(name, rows):
    if name.endswith(".csv"):
        return save({name: "".join(";".join(row) + "\r\n" for row in rows)})
    workbook = pytest.importorskip("openpyxl").Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(name)
    return name


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_table_of_texts_is_read_as_predict_reads_it(cli, converted, name):
    rows = [["Survey"], ["id", "Text", "mood"], ["k", "Ana left, at last.", "good"], ["l", "Tom came.", "bad"]]
    records = converted(table(name, rows)).records
    assert [(record["doc_id"], record["text"], record["mood"]) for record in records] == list(map(tuple, rows[2:]))
    assert not any("entities" in record for record in records)
    rows[1][1] = "answer"
    assert "text=NAME" in cli.fails("convert", table(name, rows), "-o", "-")
    assert converted(name, "--field", "text=answer").records == records


@pytest.mark.parametrize("cells", [{"entities": "Ana (PER)"}, {"start": "0", "end": "3", "label": "PER"}])
def test_a_table_with_unreadable_mentions_does_not_pass_for_unannotated(cli, converted, cells):
    path = table("a.csv", [["text", *cells], ["Ana left", *cells.values()]])
    assert "looks like mentions" in cli.fails("convert", path, "-o", "-")
    assert "not read as mentions" in converted(path, "--field", "text=text").summary
