"""The general JSON reader: spans under any keys, their ends and units, and keys that cannot be read."""

import json
from pathlib import Path

import pytest

from tests.converters.samples import FIRST, NESTED, SAMPLES, SPANS, TEXT, array, lines, save

BANK = NESTED[:2]


def each(make):
    return [make(start, end, type_) for start, end, type_ in SPANS]


def over_tokens():
    return [{"start": 0, "end": 3, "label": "ORG"}]


@pytest.mark.parametrize(
    "annotation",
    [
        {"entities": each(lambda s, e, x: {"start": s, "end": e, "type": x})},
        {"ents": each(lambda s, e, x: {"start_char": s, "end_char": e, "label": x}), "tokens": [{"start": 0}]},
        {"Entities": each(lambda s, e, x: {"BeginOffset": s, "EndOffset": e, "Type": x, "Text": TEXT[s:e]})},
        {"entities": each(lambda s, e, x: {"offset": s, "length": e - s, "category": x})},
        {"entities": each(lambda s, e, x: {"start": s, "end": e, "entity": x, "value": "normal form"})},
        {"entities": each(lambda s, e, x: {"offsets": [[s, e]], "type": x, "text": [TEXT[s:e]]})},
        {"entity_list": each(lambda s, e, x: {"from": str(s), "to": float(e), "tag": x}), "tags": ["news"]},
        {"mentions": each(lambda s, e, x: {"span": [s, e], "type": x, "entity": "Q1", "context": TEXT})},
        {"ner": each(lambda s, e, x: [x, s, e - 1, TEXT[s:e]])},
        {"spans": {"sc": each(lambda s, e, x: {"start": s, "end": e, "label": x})}},
        {"spans": dict(zip(("start", "end", "label"), zip(*SPANS, strict=True), strict=True))},
        {"spans": each(lambda s, e, x: {"start": s, "end": e - 1, "label": x, "text": TEXT[s:e]})},
        {"spans": each(lambda s, e, x: {"start": s, "end": e, "type": "entity", "label": x}), "labels": []},
        {"entities": each(lambda s, e, x: [x, s, e])},
        {"entities": each(lambda s, e, x: [s, e, x, TEXT[s:e]])},
        {"entities": each(lambda s, e, x: {"start_offset": s, "end_offset": e - 1, "label": x, "text": TEXT[s:e]})},
        {
            "entities": each(
                lambda s, e, x: {"token_start": 0, "start_char": s, "end_char": e, "label": x, "token_end": 1}
            )
        },
        {"entities": {x: [[s, e]] for s, e, x in SPANS}},
        {"entities": str(SPANS)},
        {"label": {x: {TEXT[s:e]: [[s, e - 1]]} for s, e, x in SPANS}},
        {"denotations": each(lambda s, e, x: {"span": {"begin": s, "end": e}, "obj": x})},
        {"annotation": each(lambda s, e, x: {"label": [x], "points": [{"start": s, "end": e - 1, "text": TEXT[s:e]}]})},
        {"spans": json.dumps(each(lambda s, e, x: {"start": s, "end": e, "label": x}))},
    ],
)
def test_spans_under_other_keys(converted, annotation):
    result = converted(save({"a.jsonl": lines({"id": 7, "text": TEXT, **annotation})}))
    assert result.summary.startswith("json: ")
    assert result.texts == NESTED
    assert [record["doc_id"] for record in result.records] == [7, 7]


PAIRS = [["No one.", {"entities": []}], [TEXT, {"entities": SPANS}]]


@pytest.mark.parametrize(
    "content",
    [
        lines(*PAIRS),
        json.dumps([["No one.", []], [TEXT, SPANS]]),
        json.dumps({"classes": ["ORG"], "annotations": [*PAIRS, None]}),
        json.dumps({"nlu": {"examples": [{"text": text, **rest} for text, rest in PAIRS], "synonyms": []}}),
        json.dumps({f"d{number}": {"text": text, **rest} for number, (text, rest) in enumerate(PAIRS)}),
        json.dumps({"text": {"0": "No one.", "1": TEXT}, "entities": {"0": [], "1": SPANS}}),
        json.dumps({"version": 1, "data": [{"text": text, **rest} for text, rest in PAIRS]}, indent=2),
    ],
)
def test_pairs_and_wrapped_records(converted, content):
    result = converted(save({"a.json": content}))
    assert result.texts == NESTED
    assert result.records[0]["entities"] == []


def test_the_first_mention_may_come_late(converted):
    last = {"text": "Ana left", "mentions": [{"begin": 0, "end": 2, "type": "PER", "mention": "Ana"}]}
    result = converted(save({"a.jsonl": lines(*[{"text": "No", "mentions": []}] * 501, {"text": "New"}, last)}))
    assert result.records[-1]["entities"][0]["text"] == "Ana"
    assert "1 records without annotation" in result.summary


def test_fields_name_what_is_not_detected(cli, converted):
    found = each(lambda s, e, x: {"a": s, "z": e, "is": {"kind": x}})
    path = save({"a.jsonl": lines({"key": "d", "doc": {"body": TEXT}, "found": found})})
    fields = []
    for hint, given in [
        ("--field text=KEY", "text=doc.body id=key entities=found"),
        ("--field start=KEY --field end=KEY --field type=KEY", "start=a end=Z type=is.kind"),
    ]:
        assert hint in cli.fails("convert", path, *fields, "-o", "-")
        fields += (f"--field={field}" for field in given.split())
    result = converted(path, *fields)
    assert result.texts == NESTED
    assert result.records[0]["doc_id"] == "d"


def test_a_field_wins_over_a_special_format(converted):
    path = save({"a.jsonl": lines({"text": TEXT, "label": SPANS, "second": SPANS[2:]})})
    assert converted(path).summary.startswith("doccano: ")
    result = converted(path, "--field", "entities=second")
    assert result.texts == NESTED[2:]
    assert '1 records with "label", which is not read' in result.summary


@pytest.mark.parametrize(
    ("field", "message"), [("text=bdy", "one of: content, mentions"), ("sentence=n", "a token a row")]
)
def test_a_field_that_cannot_be_followed(cli, field, message):
    assert message in cli.fails("convert", save(SAMPLES["json"]), "--field", field, "-o", "-")


def test_a_special_format_wins_and_a_mixed_folder_is_refused(cli, converted):
    save(SAMPLES["doccano"] | {"notes.json": SAMPLES["json"]["a.jsonl"]}, "in")
    assert converted("in").summary.startswith("doccano: 3 ")
    Path("in/notes.json").rename("in/b.jsonl")
    assert "b.jsonl in json" in cli.fails("convert", "in", "-o", "-")


@pytest.mark.parametrize("key", ["entities", "mentions"])
@pytest.mark.parametrize("last", [0, 1], ids=["exclusive", "inclusive"])
@pytest.mark.parametrize("offsets", [[(0, 3), (2, 3)], [(0, 15), (8, 15)]], ids=["tokens", "characters"])
def test_the_mentions_text_decides_the_unit_and_the_ends(converted, key, last, offsets):
    found = [
        {"start": start, "end": end - last, "type": type_, "text": text}
        for (start, end), (type_, text) in zip(offsets, BANK, strict=True)
    ]
    result = converted(save({"a.json": array({"text": "Bank of Velmora fell.", "tokens": FIRST, key: found})}))
    assert result.texts == BANK
    assert result.records[0]["tokens"] == FIRST
    assert "--ends chooses" not in result.summary


def test_the_name_of_a_key_does_not_make_ends_inclusive(converted):
    found = [{"start_idx": 0, "end_idx": 2, "type": "sym", "entity": "耳尖"}]
    assert converted(save({"a.json": array({"text": "耳尖发蓝", "entities": found})})).texts == [("sym", "耳尖")]


def test_one_mention_does_not_choose_its_own_ends(cli, converted):
    found = [
        {"start_idx": s, "end_idx": e, "type": "X", "entity": "耳尖发蓝"[s : s + 1]}
        for s, e in [(0, 0), (1, 1), (2, 3)]
    ]
    path = save({"a.jsonl": lines({"text": "耳尖发蓝", "entities": found})})
    assert "a.jsonl:1, entity 3: the offsets give '发蓝'" in cli.fails("convert", path, "-o", "-")
    assert "3 mentions read = 2 written + 1 dropped" in converted(path, "--on-error", "skip").summary


@pytest.mark.parametrize(
    "value",
    [
        {"text": TEXT, "mentions": each(lambda s, e, x: {"start": s, "end": e - 1, "type": x})[:2]},
        {"tokens": FIRST, "mentions": [[0, 2, "ORG"], [2, 2, "GPE"]]},
        {"text": TEXT, "spans": each(lambda s, e, x: {"start": s, "end": e - 1, "label": x})[:2]},
        {"text": TEXT, "entities": each(lambda s, e, x: [s, e - 1, x])[:2]},
    ],
)
def test_ends_that_look_inclusive_need_the_flag_if_there_is_no_text(cli, converted, value):
    path = save({"a.jsonl": lines(value)})
    assert "--ends inclusive or --ends exclusive" in cli.fails("convert", path, "-o", "-")
    assert converted(path, "--ends", "inclusive").texts == BANK


def test_ends_that_nothing_decides_are_exclusive_and_the_account_says_so(converted):
    path = save({"a.jsonl": lines({"words": FIRST, "spans": over_tokens()})})
    result = converted(path)
    assert result.texts == BANK[:1]
    assert "1 spans with no text to check them, read with exclusive" in result.summary
    assert "no text to check" not in converted(path, "--ends", "exclusive").summary


def test_spans_that_fit_characters_and_tokens_need_a_field(cli, converted):
    path = save({"a.jsonl": lines({"text": "Al Rue left", "words": ["Al", "Rue", "left"], "ner": [[0, 2, "PER"]]})})
    assert "could count characters or tokens" in cli.fails("convert", path, "-o", "-")
    assert converted(path, "--field", "text=text").texts == [("PER", "Al")]
    assert converted(path, "--field", "tokens=words").texts == [("PER", "Al Rue")]


def test_offsets_may_count_an_emoji_as_two(converted):
    found = [{"begin": 5, "end": 12, "type": "GPE", "text": "Velmora"}]
    assert converted(save({"a.jsonl": lines({"text": "😀😀 Velmora fell", "mentions": found})})).texts == NESTED[1:2]


@pytest.mark.parametrize(("text", "start"), [("😀 Velmora fell", 3), ("A\r\nVelmora fell", 2)])
def test_offsets_shifted_by_one_do_not_pass_for_inclusive(converted, text, start):
    value = {"text": text, "spans": [{"start": start, "end": start + 7, "label": "GPE"}]}
    assert converted(save({"a.jsonl": lines(value)})).texts == NESTED[1:2]


def test_triples_beside_tokens_may_count_them(converted):
    value = {"text": "Bank of Velmora fell.", "tokens": FIRST, "label": [[0, 3, "ORG"], [2, 3, "GPE"]]}
    assert converted(save({"a.jsonl": lines(value)})).texts == BANK


def test_token_offsets_are_not_read_as_characters(cli, converted):
    path = save({"a.jsonl": lines({"text": "Al Rue left", "ents": [{"token_start": 0, "token_end": 2, "type": "X"}]})})
    assert "--field tokens=KEY" in cli.fails("convert", path, "-o", "-")
    assert converted(path, "--field", "tokens=text").texts == [("X", "Al Rue")]


def test_mentions_may_be_listed_inside_another(cli, converted):
    def value(start):
        inner = [{"start": start, "end": start + 7, "label": "GPE"}]
        return {"text": "The Bank of Velmora", "spans": [{"start": 4, "end": 19, "label": "ORG", "children": inner}]}

    assert converted(save({"a.jsonl": lines(value(12))})).texts == BANK
    assert "outside the mention" in cli.fails("convert", save({"a.jsonl": lines(value(0))}), "-o", "-")


def test_a_null_annotation_beside_a_prediction_is_unannotated(converted):
    found = [{"start": 0, "end": 3, "label": "PER"}]
    rows = [{"text": "Ana", "prediction": found, "annotation": gold} for gold in (found, None)]
    assert ["entities" in record for record in converted(save({"a.jsonl": lines(*rows)})).records] == [True, False]


def test_rival_keys_need_a_field_and_may_be_joined(cli, converted):
    path = save({"a.jsonl": lines({"tokens": FIRST, "gold_spans": over_tokens(), "pred_spans": [[2, 3, "GPE"]]})})
    assert "--field entities=gold_spans or --field entities=pred_spans" in cli.fails("convert", path, "-o", "-")
    assert converted(path, "--field", "entities=gold_spans", "--field", "entities=pred_spans").texts == BANK


@pytest.mark.parametrize(
    "value",
    [
        {"text": "Ana left", "annotations": [{"b": 0, "e": 3, "k": "PER"}]},
        {"text": "Ana left", "ents": ["Ana"]},
        {"text": "Ana left", "label": {"PER": {"Ana": [0, 2]}}},
        {"text": "Ana left", "pii": [[0, 3, "PER"]]},
        {"text": "Ana left", "sentences": [{"entities": [[0, 3, "PER"]]}]},
        {"text": "Ana left", "passages": [{"entities": [[0, 3, "PER"]]}]},
        {"tokens": ["Ana", "left"], "target": ["B-PER", "O"]},
        {"text": "Ana left", "found": [{"start": 0, "end": 3, "type": "PER"}]},
        {"text": "Ana left", "meta": {"entities": [[0, 3, "PER"]]}},
        {"tokens": ["Ana", "left"], "tags": ["NNP", "VBD"]},
        {"tokens": ["Ana", "left"], "labels": ["B-NP", "B-VP"]},
        {"tokens": ["Ana", "left"], "labels": ["O", "B-PER", "O", "O"]},
    ],
)
@pytest.mark.parametrize("command", ["convert a.jsonl -o out", "convert a.jsonl --from jsonl -o out", "stats a.jsonl"])
def test_a_mention_like_key_that_yields_no_mention_is_an_error(cli, value, command):
    save({"a.jsonl": lines(value)})
    assert "--field" in cli.fails(*command.replace("out", "out.jsonl").split())
    assert not Path("out.jsonl").exists()


@pytest.mark.parametrize("first", [{"text": "No"}, {"text": "Ana", "mentions": [[0, 3, "PER"]]}])
def test_a_key_that_first_shows_late_is_an_error_too(cli, first):
    path = save({"a.jsonl": lines(*[first] * 500, {"text": "Ana", "ents": [[0, 3, "PER"]]})})
    assert 'a.jsonl:501: "ents" looks like mentions' in cli.fails("convert", path, "-o", "out.jsonl")


def test_topics_and_accounts_are_not_mentions(cli, converted):
    value = {"text": "Hi Ana", "tags": ["e-mail", "B"], "labels": [3, 4], "mentions": ["@ana"], "token_spans": [[0, 2]]}
    (record,) = converted(save({"a.jsonl": lines(value)})).records
    assert value.items() <= record.items()
    assert "entities" not in record
    cli("stats", "a.jsonl")


def test_predictions_beside_the_gold_are_records_but_are_not_converted_by_a_guess(cli):
    save({"a.jsonl": lines({"tokens": ["Ana"], "ner_tags": ["B-PER"], "entities": []})})
    cli("stats", "a.jsonl")
    assert "--field tags=ner_tags or --field entities=entities" in cli.fails("convert", "a.jsonl", "-o", "-")


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ({"text": "Ana", "mentions": [{"start": 0, "type": "X"}]}, '"end" is missing, or is not an integer'),
        ({"text": "Ana", "mentions": [{"start": 0, "end": 3, "type": {}}]}, '"type" is missing, or is not a type'),
        ({"text": "Ana", "mentions": 3}, '"mentions" is not a list of spans'),
        ({"text": 3, "mentions": []}, '"text" is not a string'),
        ({"mentions": []}, "no text or tokens"),
        (3, "neither a JSON object nor a pair"),
    ],
)
def test_a_broken_record_stops_or_is_counted(cli, converted, broken, message):
    path = save({"a.jsonl": lines({"text": "Ana", "mentions": [{"start": 0, "end": 3, "type": "X"}]}, broken)})
    error = cli.fails("convert", path, "-o", "out.jsonl")
    assert "a.jsonl:2" in error
    assert message in error
    result = converted(path, "--on-error", "skip")
    assert result.texts == [("X", "Ana")]
    assert "a.jsonl:2" in result.summary


def test_a_json_file_that_starts_with_a_comment_is_named_as_broken(cli):
    assert "a.json:1: broken JSON" in cli.fails("convert", save({"a.json": f"// gold\n{array(*PAIRS)}"}), "-o", "-")


def test_cnn_ner_keeps_its_document_and_mention_type(converted):
    found = [{"start": 0, "end": 1, "entity_type": "PER", "mention_type": "NAM"}]
    (record,) = converted(
        save({"a.jsonl": lines({"doc_id": "d", "tokens": ["Ana"], "entity_mentions": found})})
    ).records
    assert (record["doc_id"], record["entities"][0]["mention_type"]) == ("d", "NAM")
