"""Mentions as strings with no offsets, and spans with no label."""

import json

import pytest

from tests.converters.samples import array, conversation, lines, save

TEXT = "Ana met Anatol and Ana Rue"
STRINGS = [{"text": "Ana", "type": "PER"}, {"text": "Tom", "type": "PER"}]
SHAPES = [
    STRINGS,
    [{"entity": "Ana", "label": "PER", "id": 1}, {"entity": "Tom", "label": "PER", "id": 2}],
    [["Ana", "PER"], ["Tom", "PER"]],
    [["PER", "Ana"], ["PER", "Tom"]],
    {"PER": ["Ana", "Tom", "Ana"], "LOC": []},
    {"Ana": "PER", "Tom": "PER"},
]


def check(result):
    assert [(entity["start"], entity["type"]) for entity in result.entities] == [(0, "PER"), (4, "PER")]
    assert "1 dropped: string that the text does not spell" in result.summary


@pytest.mark.parametrize("content", [{"text": TEXT}, {"tokens": TEXT.split()}])
@pytest.mark.parametrize("entities", SHAPES)
def test_a_string_stands_for_each_place_that_spells_it(converted, content, entities):
    check(converted(save({"a.jsonl": lines(content | {"entities": entities})})))


@pytest.mark.parametrize("entities", SHAPES)
def test_a_chat_may_answer_with_every_type_at_once(converted, entities):
    turns = [
        {"role": "system", "content": "Find the names."},
        {"role": "user", "content": f"List the people.\nText: {TEXT}"},
        {"role": "assistant", "content": f"```json\n{json.dumps({'entities': entities})}\n```"},
    ]
    check(converted(save({"a.jsonl": lines({"messages": turns})})))


def test_fields_name_the_strings_and_their_types(converted):
    found = json.dumps([{"name": "Ana", "kind": "PER"}, {"name": "Tom", "kind": "PER"}])
    path = save({"a.jsonl": lines({"input": TEXT, "output": found})})
    check(converted(path, "--field", "text=input", "--field", "entities=output", "--field", "type=kind"))


def test_offsets_under_unknown_keys_are_not_passed_over(cli):
    path = save({"a.jsonl": lines({"text": TEXT, "entities": [{"text": "Ana", "type": "PER", "a": 0, "z": 3}]})})
    assert "--field start=KEY" in cli.fails("convert", path, "-o", "-")


def test_other_commands_read_strings_and_refuse_one_that_is_not_spelled(cli):
    cli("stats", save({"a.jsonl": lines({"text": TEXT, "entities": STRINGS[:1]})}))
    message = cli.fails("stats", save({"b.jsonl": lines({"text": TEXT, "entities": STRINGS})}))
    assert "b.jsonl:1: the entity 'Tom'" in message
    assert "nnertk convert" in message


def test_chats_about_one_text_are_joined(converted):
    result = converted(save({"a.json": array(conversation(TEXT, LOC=[]), conversation(TEXT, PER="['Ana', 'Tom']"))}))
    assert len(result.records) == 1
    check(result)


def test_an_answer_that_is_no_list_is_a_fault(cli, converted):
    path = save({"a.jsonl": lines(conversation(TEXT, PER=["Ana", "Tom"]), conversation("Hi", PER="Nobody."))})
    assert "a.jsonl:2: the answer about 'PER'" in cli.fails("convert", path, "-o", "-")
    check(converted(path, "--on-error", "skip"))


def _span(label, start):
    return {"start": start, "end": start + 3, "label": label}


NO_LABEL = {
    "json": lambda none: {"content": TEXT, "mentions": [_span("PER", 0), _span(none, 4)]},
    "doccano": lambda none: {"text": TEXT, "label": [[0, 3, "PER"], [4, 7, none]]},
    "prodigy": lambda none: {"text": TEXT, "spans": [_span("PER", 0), _span(none, 4)], "answer": "accept"},
    "jsonl": lambda none: {
        "tokens": TEXT.split(),
        "entities": [{"start": 0, "end": 1, "type": "PER"}, {"start": 1, "end": 2, "type": none}],
    },
}


@pytest.mark.parametrize("none", [None, ""])
@pytest.mark.parametrize("name", NO_LABEL)
def test_a_span_with_no_label_costs_only_itself(cli, converted, name, none):
    path = save({"a.jsonl": lines(NO_LABEL[name](none))})
    assert "the type is empty" in cli.fails("convert", path, "-o", "-")
    result = converted(path, "--on-error", "skip")
    assert result.texts == [("PER", "Ana")]
    assert f"{name}: 2 mentions read = 1 written + 1 dropped" in result.summary


NEWS = "Ana Rue left Velmora."
FOUND = [{"text": "Ana Rue", "type": "PER"}, {"text": "Velmora", "type": "LOC"}]
ANSWER = json.dumps({"entities": FOUND})


def chat(prompt, *answers):
    turns = [{"role": "user", "content": prompt}, *({"role": "assistant"} | answer for answer in answers)]
    return save({"a.jsonl": lines({"messages": turns})})


def call(value):
    return {"type": "function", "function": {"name": "report", "arguments": json.dumps(value)}}


def check_news(result):
    assert [" ".join(record["tokens"]) for record in result.records] == ["Ana Rue left Velmora ."]
    assert result.texts == [("PER", "Ana Rue"), ("LOC", "Velmora")]


@pytest.mark.parametrize(
    "answers",
    [
        [{"content": [{"type": "text", "text": ANSWER}]}],
        [{"content": None, "tool_calls": [call({"entities": FOUND})]}],
        [{"tool_calls": list(map(call, FOUND))}, {"role": "tool", "content": "ok"}, {"content": "Done."}],
        [{"function_call": call(FOUND)["function"]}],
        [{"content": [{"type": "text", "text": "Here."}, {"type": "tool_use", "input": {"entities": FOUND}}]}],
    ],
)
def test_a_chat_may_have_parts_and_tool_calls(converted, answers):
    check_news(converted(chat([{"type": "text", "text": NEWS}], *answers)))


@pytest.mark.parametrize(
    "prompt",
    [
        f'Extract the entities.\n\nText: {NEWS}\n\nAnswer in JSON, like {{"PER": ["Ana Rue"]}}.',
        f"Find the names. Text: {NEWS} Return JSON only.",
        f"{NEWS}\nPlease list the entities.",
        f"Extract the entities from this: {NEWS}\nOutput:",
        f'Text: Bob ran.\nAnswer: {{"PER": ["Bob"]}}\nText: {NEWS}\nAnswer:',
    ],
)
def test_instructions_are_not_text(converted, prompt):
    check_news(converted(chat(prompt, {"content": ANSWER})))


@pytest.mark.parametrize("joint", [" Input: ", "\nInput: ", "\n\nReturn flights to "])
def test_text_is_not_taken_for_an_instruction(converted, joint):
    result = converted(chat(f"Ana Rue wrote.{joint}Velmora are late.", {"content": ANSWER}))
    assert result.texts == [("PER", "Ana Rue"), ("LOC", "Velmora")]


@pytest.mark.parametrize("origin", [0, 6])
@pytest.mark.parametrize("spelling", [{}, {"text": "Paris"}])
def test_an_answer_with_offsets_marks_only_those_places(converted, origin, spelling):
    span = {"label": "LOC", "start": origin + 18, "end": origin + 23} | spelling
    result = converted(chat("Text: Paris Hilton left Paris.", {"content": json.dumps([span])}))
    assert [(entity["start"], entity["end"]) for entity in result.entities] == [(3, 4)]


@pytest.mark.parametrize(
    ("span", "cause"),
    [
        ({"text": "Velmora", "label": "LOC", "start": 0, "end": 3}, "the offsets give 'Ana'"),
        ({"start": 0, "end": 3}, "not a list of mentions that each have a type"),
    ],
)
def test_a_faulty_answer_is_refused_with_its_cause(cli, span, cause):
    assert cause in cli.fails("convert", chat(NEWS, {"content": json.dumps([span])}), "-o", "-")
