"""What `features extract` says of the spans that a record does not settle, or that are past its cap."""

from tests.helpers import parse_jsonl, sentence, write_jsonl

LONG = sentence("a b c d e f g h", (0, 8, "X"))


def test_a_partial_record_gets_no_tags_that_say_no_mention(cli):
    write_jsonl("a.jsonl", [LONG, sentence("Ana left", nnertk={"complete": False})])
    message = cli.fails("features", "extract", "a.jsonl", "--to", "crfsuite", "-o", "-")
    assert "a.jsonl:2: the record is only partly labelled" in message


def test_mentions_past_the_cap_are_counted_and_no_cap_has_them_all(cli):
    command = ["features", "extract", write_jsonl("a.jsonl", [LONG]), "-o", "-"]
    assert "leave out 1 mention of over 6 words" in cli(*command).err
    (value,) = parse_jsonl(cli(*command, "--set", "max_length=none").out)
    assert [(span["start"], span["end"]) for span in value["span_features"] if span["types"]] == [(0, 8)]
