import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnertk.data.records import Entity, Mention, Record, documents
from nnertk.data.validation import MAX_SENTENCE_TOKENS, parse_record
from nnertk.errors import InputError
from nnertk.io import reading as files
from nnertk.io.json import decode_json
from nnertk.io.jsonl import encode_record, parse_line, read_records, write_records
from tests.helpers import SENTENCES, records, sentence, write_jsonl

OFFSETS = [[0, 4], [5, 7], [8, 15]]


def entity_of(**keys):
    value = {"tokens": ["Bank", "of", "Velmora"], "offsets": OFFSETS, "entities": [{"type": "ORG", **keys}]}
    return parse_record(value, "f:1").entities[0]


@st.composite
def sentences(draw):
    tokens = draw(st.lists(st.text(min_size=1, max_size=5), min_size=1, max_size=6))
    starts = draw(st.lists(st.integers(0, len(tokens) - 1), max_size=4))
    entities = [{"start": s, "end": draw(st.integers(s + 1, len(tokens))), "type": "T", "note": s} for s in starts]
    unknown = draw(
        st.dictionaries(
            st.sampled_from(["id", "extra", "place", "file", "line"]), st.integers() | st.text() | st.none()
        )
    )
    return {"tokens": tokens, "entities": entities, **unknown}


@given(st.lists(sentences(), max_size=3), st.sampled_from(["a.jsonl", "a.jsonl.gz"]))
def test_round_trip(tmp_path_factory, values, name):
    path = tmp_path_factory.mktemp("trip") / name
    write_records(records(values), path)
    assert [json.loads(encode_record(record)) for record in read_records(path)] == values


ODD_VALUES = st.sampled_from(
    [None, 0, 1, 1.0, 2**70, -1, True, "", "a", "\ud800", [], ["a"], [[0, 1]], [[0, 1, 2]], {}]
)


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from([*Record.__struct_fields__, "other"]), ODD_VALUES, max_size=1),
    st.dictionaries(st.sampled_from([*Entity.__struct_fields__, "other"]), ODD_VALUES, max_size=1),
)
def test_parsing_in_one_pass_gives_the_same_record_or_fault(of_record, of_entity):
    line = json.dumps({"tokens": ["a"], "entities": [{"start": 0, "end": 1, "type": "T"} | of_entity]} | of_record)

    def outcome(parse):
        try:
            record = parse()
        except InputError as error:
            return str(error)
        assert json.loads(encode_record(record)) == record.as_dict()
        return record

    assert outcome(lambda: parse_line(line, "f", 1)) == outcome(lambda: parse_record(decode_json(line, "f"), "f", 1))


def test_integers_of_any_size_pass_through(tmp_path):
    value = {"tokens": [], "id": 2**80 + 1, "deep": {"n": [-(10**30) - 1]}}
    (record,) = read_records(write_jsonl(tmp_path / "a.jsonl", [value]))
    assert json.loads(encode_record(record)) == value


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \t\n"),
        lambda data: data.rstrip(),
    ],
    ids=["bom", "crlf", "blank lines", "no last newline"],
)
def test_files_as_people_save_them(tmp_path, resave):
    clean = write_jsonl(tmp_path / "clean.jsonl", SENTENCES)
    (tmp_path / "saved.jsonl").write_bytes(resave(clean.read_bytes()))
    assert list(map(encode_record, read_records(tmp_path / "saved.jsonl"))) == list(
        map(encode_record, read_records(clean))
    )


@pytest.mark.parametrize("line", ['{"text": null}', '{"id": 2, "text": null}', '{"text": null, "tokens": null}'])
def test_a_null_text_is_an_empty_one(line):
    assert parse_line(line, "a.jsonl", 1).text == ""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"tokens": ["a"]', "broken JSON"),
        ("[" * 100_000, "nested too deeply"),
        ('{"tokens": ["\\ud800"]}', "lone surrogate"),
        ("[1]", "not a JSON object"),
        ('{"doc_id": "d"}', 'neither "tokens" nor "text"'),
        ('{"tokens": "a b"}', "$.tokens"),
        ('{"tokens": ["a", ""]}', "token 1 is empty"),
        ('{"tokens": ["a"], "pos": []}', '"pos" has 0 items for 1 tokens'),
        ('{"tokens": ["a", "b"], "offsets": [[2, 3], [0, 1]]}', "out of order"),
        ('{"tokens": ["a"], "entities": [[0, 1, "X"]]}', "$.entities[0]"),
        ('{"tokens": ["a"], "entities": [{"start": 0, "end": 1}]}', "`type`"),
        ('{"tokens": ["a"], "entities": [{"start": false, "end": true, "type": "X"}]}', "got `bool`"),
        ('{"tokens": ["a"], "entities": [{"start": 0, "type": "X"}]}', 'only one of "start" and "end"'),
        ('{"tokens": ["a"], "entities": [{"type": "X"}]}', 'needs "start" and "end"'),
        (json.dumps(sentence("a", (0, 2, "X"))), "out of range for 1 tokens"),
        (json.dumps(sentence("a", (1, 1, "X"))), "empty"),
        (json.dumps(sentence("a", (-1, 1, "X"))), "negative"),
        (json.dumps(sentence("a", (0, 1, " "))), "type is empty"),
        (json.dumps({"tokens": ["a"] * (MAX_SENTENCE_TOKENS + 1)}), "past the limit"),
        ('{"text": "a", "entities": [{"start": 0, "end": 1, "type": "X"}]}', '"char_end" only'),
        ('{"text": "a", "entities": [{"char_start": 0, "char_end": 2, "type": "X"}]}', "out of range"),
        ('{"text": "a b", "entities": [{"char_start": 1, "char_end": 2, "type": "X"}]}', "only whitespace"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_record_is_named_with_its_line(tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text(f'{{"tokens": []}}\n\n{line}\n')
    with pytest.raises(InputError) as error:
        list(read_records(tmp_path / "a.jsonl"))
    assert error.value.place.startswith(f"{tmp_path / 'a.jsonl'}:3")
    assert cause in error.value.cause


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.jsonl", '{"tokens": ["é"]}'.encode("latin-1"), "a.jsonl:1: the text is not UTF-8"),
        ("a.jsonl", '{"tokens": []}'.encode("utf-16"), "not UTF-8"),
        ("a.jsonl.gz", b'{"tokens": []}', "cannot be decompressed"),
        ("a.jsonl.gz", gzip.compress(b'{"tokens": []}\n' * 99, mtime=0)[:-9], "cannot be decompressed"),
        ("a.jsonl", b" " * 2000, "longer than the limit"),
    ],
    ids=["latin-1", "utf-16", "not gzip", "cut gzip", "long line"],
)
def test_unreadable_files(tmp_path, monkeypatch, name, data, cause):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 1000)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=cause):
        list(read_records(tmp_path / name))


def test_token_and_character_spans_complete_each_other():
    assert entity_of(start=1, end=3).char_span == (5, 15)
    assert entity_of(char_start=4, char_end=8).mention == Mention(1, 2, "ORG")
    assert entity_of(start=1, end=2, char_start=4, char_end=8).char_span == (5, 7)


@pytest.mark.parametrize("chars", [(0, 7), (1, 4), (0, 99), (4, 5)])
def test_spans_that_disagree_are_refused(chars):
    with pytest.raises(InputError, match="disagree"):
        entity_of(start=0, end=1, char_start=chars[0], char_end=chars[1])


def test_whitespace_is_trimmed_from_raw_spans():
    record = parse_record({"text": "a \n b c", "entities": [{"char_start": 1, "char_end": 6, "type": "X"}]}, "f:1")
    assert record.entities[0].char_span == (4, 5)


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({}, "Zq - 4 gene"),
        ({"text": "the  Zq-4\ngene"}, "Zq-4 gene"),
        ({"text": "something else"}, "Zq - 4 gene"),
        ({"offsets": [(0, 3), (4, 6), (6, 7), (7, 8), (12, 16)]}, "Zq-4 gene"),
    ],
)
def test_an_entity_gets_its_spacing_back(keys, text):
    assert Record(tokens=["the", "Zq", "-", "4", "gene"], **keys).entity(Mention(1, 5, "X")).text == text


def test_documents_are_runs_of_one_id():
    values = [{"tokens": [], "doc_id": name} for name in ("a", "a", None, None, "a")] + [{"text": "", "doc_id": "a"}]
    assert [len(document) for document in documents(records(values))] == [2, 1, 1, 1, 1]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def failing():
        yield Record(tokens=["a"])
        raise KeyboardInterrupt

    (tmp_path / "old.jsonl").write_text("old")
    for target in ("old.jsonl", "new/deep/out.jsonl"):
        with pytest.raises(KeyboardInterrupt):
            write_records(failing(), tmp_path / target)
    assert [path.name for path in tmp_path.iterdir()] == ["old.jsonl"]
    assert (tmp_path / "old.jsonl").read_text() == "old"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_a_full_disk_is_a_message():
    with pytest.raises(InputError, match="No space left"):
        write_records([Record(tokens=["a"])], Path("/dev/full"))
