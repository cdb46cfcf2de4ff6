"""What doccano's and Label Studio's offsets count."""

import json
from pathlib import Path

import pytest
import regex

from tests.converters.samples import array, lines, save, unmark

MARKED = "Notes\r\n\r\n👩\u200d🔬 [PER Ilka Brandt] left\r\n🇳🇴 for the [ORG Bank of\r\n[GPE Velmora]] today."
MENTIONS = [("PER", "Ilka Brandt"), ("ORG", "Bank of Velmora"), ("GPE", "Velmora")]


def utf_16(text):
    return memoryview(text.encode("utf-16-le")).cast("H")


COUNTINGS = {
    "code points": lambda text: text,
    "UTF-16": utf_16,
    "CRLF as one": lambda text: text.replace("\r\n", "\n"),
    "UTF-16 and CRLF as one": lambda text: utf_16(text.replace("\r\n", "\n")),
    "graphemes": lambda text: regex.findall(r"\X", text),
}


def doccano(marked, counting="code points"):
    text, spans = unmark(marked, COUNTINGS[counting])
    return {"text": text, "label": spans}


@pytest.mark.parametrize("counting", COUNTINGS)
def test_each_counting_gives_the_same_mentions(converted, counting):
    row = doccano(MARKED, counting)
    assert converted(save({"a.jsonl": lines(row)})).texts == MENTIONS
    spellings = {type_: text.replace("of ", "of\\n") for type_, text in MENTIONS}
    for spelled in (spellings, {}):
        values = [{"start": s, "end": e, "labels": [x], "text": spelled.get(x)} for s, e, x in row["label"]]
        task = {"data": {"text": row["text"]}, "annotations": [{"result": [{"value": value} for value in values]}]}
        assert converted(save({"a.json": array(task)})).texts == MENTIONS


def test_the_file_decides_for_a_text_that_cannot_and_the_flag_for_a_file(converted):
    unclear, clear = (doccano(marked, "CRLF as one") for marked in ("你好\r\n我住在[GPE 北京]市里", MARKED))
    result = converted(save({"a.jsonl": lines(unclear, clear)}))
    assert result.texts == [("GPE", "北京"), *MENTIONS]
    assert "2 texts whose offsets count a CRLF as one" in result.summary
    assert "--crlf" in converted(save({"a.jsonl": lines(unclear)})).summary
    assert converted("a.jsonl", "--crlf", "1").texts == [("GPE", "北京")]
    assert converted("a.jsonl", "--crlf", "2").texts == [("GPE", "在北")]


def test_imported_and_edited_texts_may_count_differently_in_one_file(converted):
    rows = [doccano(MARKED, counting) for counting in ("CRLF as one", "CRLF as one", "code points")]
    assert converted(save({"a.jsonl": lines(*rows)})).texts == MENTIONS * 3


def test_a_mention_inside_a_word_is_not_moved_to_fit(converted):
    rows = doccano("🎉🎉🎉🎉 [GPE NYC]s fun", "UTF-16"), doccano(MARKED, "UTF-16")
    assert converted(save({"a.jsonl": lines(*rows)})).texts == [("GPE", "NYC"), *MENTIONS]


def test_doccano_is_written_as_its_editor_counts(cli, converted):
    text, spans = unmark(MARKED)
    entities = [{"char_start": start, "char_end": end, "type": type_} for start, end, type_ in spans]
    cli("convert", save({"a.jsonl": lines({"text": text, "entities": entities})}), "--to", "doccano", "-o", "b.jsonl")
    row = json.loads(Path("b.jsonl").read_bytes())
    assert row["text"] == text
    assert sorted(map(tuple, row["label"])) == sorted(doccano(MARKED, "UTF-16")["label"])
    row["label"].append([len(utf_16(text)) - 6, len(utf_16(text)) - 1, "DATE"])  # As the editor would add it.
    for exported in (row, {"text": text, "label": row["label"]}):
        assert converted(save({"c.jsonl": lines(exported)})).texts == [*MENTIONS, ("DATE", "today")]


def test_a_doccano_file_that_says_code_points_is_believed(converted):
    row = doccano("😀😀😀😀 fun [GPE NYC]s") | {"offsets_in": "code-points"}
    assert converted(save({"a.jsonl": lines(row)})).texts == [("GPE", "NYC")]
