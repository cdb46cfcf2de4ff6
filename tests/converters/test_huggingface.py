"""A tag for each token: in JSON, in Parquet and in a saved dataset."""

import json
import shutil
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from tests.converters.samples import SAMPLES, array, lines, save
from tests.helpers import parse_jsonl, read_jsonl, spans, texts

TOKENS = ["Ana", "Rue", "read", "Dune"]
NAMES = ["O", "B-PER", "I-PER", "B-creative-work"]
ROW = {"id": "0", "tokens": TOKENS, "pos_tags": [0, 0, 1, 0], "ner_tags": [1, 2, 0, 3]}
MENTIONS = [("PER", "Ana Rue"), ("creative-work", "Dune")]
FEATURES = {
    "pos_tags": [{"names": ["NN", "VB"], "_type": "ClassLabel"}],
    "ner_tags": {"feature": {"names": NAMES, "_type": "ClassLabel"}, "_type": "List"},
}


def table(row=ROW, features=FEATURES):
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    return pyarrow.Table.from_pylist([row], metadata=metadata)


def save_to_disk(folder, data):
    """A folder as `Dataset.save_to_disk` and a later `map` leave it."""
    state = {"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}
    save({"dataset_info.json": json.dumps({"features": FEATURES}, indent=2), "state.json": json.dumps(state)}, folder)
    for name in ("data-00000-of-00001.arrow", "cache-d28c522db40d3109.arrow"):
        with pyarrow.ipc.new_stream(f"{folder}/{name}", data.schema) as writer:
            writer.write_table(data)


def test_string_tags_beside_integer_pos_tags(converted):
    result = converted(save({"a.json": array(ROW | {"ner_tags": [NAMES[tag] for tag in ROW["ner_tags"]]})}))
    assert result.texts == MENTIONS
    assert result.records[0].keys() == {"id", "tokens", "entities"}


@pytest.mark.parametrize(
    "value",
    [
        {"words": TOKENS, "labels": ["B-PER", "E-PER", "O", "S-creative-work"], "chunk_tags": ["B-NP"] * 4},
        {"tokens": TOKENS, "ner_tags": ["PER", "PER", "O", "creative-work"], "spans": ["PER: Ana Rue"]},
        {"sentence": TOKENS, "ner": ["PER_B", "PER_I", "-", "creative-work_B"]},
        {"text": " ".join(TOKENS), "tags": "I-PER I-PER O I-creative-work"},
    ],
)
def test_other_keys_and_schemes(converted, value):
    assert converted(save({"a.jsonl": lines(value)})).texts == MENTIONS


def test_letters_with_no_type(converted):
    result = converted(save({"a.jsonl": lines({"tokens": TOKENS, "tags": list("BIOB")})}))
    assert result.texts == [("ENTITY", "Ana Rue"), ("ENTITY", "Dune")]


@pytest.mark.parametrize(
    "tags",
    [
        {"ner_tags": [["B-X", "B-Y"], ["I-Y", "I-X"], ["I-X", "B-X"], ["O"]]},
        {"ner_tags": ["B-X|B-Y", "I-X|I-Y", "I-X|B-X", "O"]},
        {"ner_tags": ["B-X", "I-X", "I-X", "O"], "ner_tags_2": ["B-Y", "I-Y", "B-X", "O"]},
    ],
)
def test_nested_tags(converted, tags):
    (record,) = converted(save({"a.jsonl": lines({"tokens": TOKENS, **tags})})).records
    assert spans(record) == [(0, 2, "Y"), (0, 3, "X"), (2, 3, "X")]


def test_fine_tags_are_named_in_the_account_and_can_be_chosen(converted):
    path = save({"a.jsonl": lines({"tokens": ["Ana"], "ner_tags": ["person"], "fine_ner_tags": ["person-actor"]})})
    result = converted(path)
    assert result.texts == [("person", "Ana")]
    assert '1 records with "fine_ner_tags"' in result.summary
    assert converted(path, "--field", "tags=fine_ner_tags").texts == [("person-actor", "Ana")]


@pytest.mark.parametrize(
    "names",
    [
        None,
        "\ufeff" + "\r\n".join(NAMES) + "\r\n\r\n",
        json.dumps(NAMES),
        json.dumps({name: NAMES.index(name) for name in sorted(NAMES)}),
        json.dumps({"model_type": "bert", "id2label": dict(enumerate(NAMES))}, indent=2),
    ],
)
def test_integer_tags_need_their_names(cli, converted, names):
    path = save({"a.jsonl": lines(ROW), "names": names or ""})
    assert "--tag-names O,B-PER,I-PER" in cli.fails("convert", path, "-o", "out.jsonl")
    assert converted(path, "--tag-names", "names" if names else ", ".join(NAMES)).texts == MENTIONS


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ([1, 2, 0, -100], "the tag -100 has no name"),
        ([1, 2, 0, 4], "the tag 4 has no name"),
        ([1, 2, 0, None], "None is not a tag"),
        (["B-PER", "PER", "O", "O"], "'PER' is not a tag"),
        ([1, 2, 0], "does not have one tag for each of the 4 tokens"),
    ],
)
def test_faulty_tags(cli, tags, message):
    path = save({"a.jsonl": lines(ROW, ROW | {"ner_tags": tags})})
    error = cli.fails("convert", path, "--tag-names", ",".join(NAMES), "-o", "out.jsonl")
    assert "a.jsonl:2: " in error
    assert message in error


def test_parquet_has_its_names_in_its_schema(cli, converted):
    pyarrow.parquet.write_table(table(), "named.parquet")
    result = converted("named.parquet")
    assert result.texts == MENTIONS
    assert result.records[0]["pos"] == ["NN", "NN", "VB", "NN"]
    assert "Convert it first" in cli.fails("stats", "named.parquet")
    pyarrow.parquet.write_table(table(features=None), "bare")
    assert "bare: the tags are integers" in cli.fails("convert", "bare", "-o", "-")


def test_parquet_with_spans_as_parallel_lists(converted):
    row = {"body": "Ana left Kessar", "spans": {"start": [0, 9], "end": [3, 15], "label": [1, 0]}}
    features = {"spans": {"feature": {"label": {"names": ["LOC", "PER"]}}, "_type": "Sequence"}}
    pyarrow.parquet.write_table(table(row, features), "a.parquet")
    assert converted("a.parquet", "--field", "text=body").texts == [("PER", "Ana"), ("LOC", "Kessar")]


@pytest.mark.parametrize("features", [FEATURES, None], ids=["schema", "dataset_info.json"])
def test_a_saved_dataset_is_read_once(converted, features):
    save_to_disk("saved", table(features=features))
    result = converted("saved")
    assert result.texts == MENTIONS
    assert "left out" not in result.summary
    assert converted(shutil.make_archive("saved", "zip", "saved")).texts == MENTIONS
    assert converted("saved", "--field", "tags=ner_tags").texts == MENTIONS


def test_a_dataset_dict_keeps_its_split(cli):
    save({"saved/dataset_dict.json": '{"splits": ["train", "validation"]}'})
    save_to_disk("saved/train", table())
    save_to_disk("saved/validation", table(ROW | {"ner_tags": [1, 0, 0, 0]}))
    cli("convert", "saved", "-o", "data")
    assert (texts(read_jsonl("data/train.jsonl")), texts(read_jsonl("data/dev.jsonl"))) == (MENTIONS, [("PER", "Ana")])


def test_a_broken_table_and_a_missing_pyarrow(cli, monkeypatch):
    pyarrow.parquet.write_table(table(), "a.parquet")
    save({"cut.parquet": Path("a.parquet").read_bytes()[:-20], "a.arrow": "words"})
    assert "not a Parquet file, or it is damaged" in cli.fails("convert", "cut.parquet", "-o", "-")
    assert "not an Arrow file, or it is damaged" in cli.fails("convert", "a.arrow", "-o", "-")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "nnertk[tables]" in cli.fails("convert", "a.parquet", "-o", "-")


def test_the_written_ner_tags_are_flat_and_every_row_has_the_same_types(cli):
    rows = parse_jsonl(cli("convert", save(SAMPLES["jsonl"]), "--to", "huggingface", "-o", "-").out)
    assert [row["ner_tags"] for row in rows] == [["B-ORG", "I-ORG", "I-ORG", "O", "O"], ["B-PER", "O", "O"]]
    assert [row["nested_ner_tags"] for row in rows] == [[["O"], ["O"], ["B-GPE"], ["O"], ["O"]], [["O"]] * 3]


TAGS = [NAMES[number] for number in ROW["ner_tags"]]


@pytest.mark.parametrize(
    "value",
    [
        {"tokens": str(TOKENS), "ner_tags": str(TAGS)},
        {"tokens": json.dumps(TOKENS), "ner_tags": json.dumps(TAGS)},
        {"tokens": [TOKENS], "ner_tags": [TAGS]},
        {"text": " ".join(TOKENS), "tokens": TOKENS, "ner_tags": TAGS, "labels": []},
    ],
)
def test_tags_as_tables_save_them(converted, value):
    assert converted(save({"a.json": lines(value)})).texts == MENTIONS


def test_a_printed_array_is_refused(cli):
    path = save({"a.jsonl": lines({"tokens": "['Ana' 'left']", "ner_tags": "['B-PER' 'O']"})})
    assert "printed array" in cli.fails("convert", path, "-o", "-")


@pytest.mark.parametrize("tags", [[], [-1] * 4])
def test_withheld_tags_are_no_negative_example(converted, tags):
    assert "entities" not in converted(save({"a.jsonl": lines(ROW | {"ner_tags": tags})})).records[0]


def test_a_text_may_have_a_tag_for_each_character(converted):
    path = save({"a.jsonl": lines({"text": "他在北京", "labels": ["O", "O", "B-LOC", "I-LOC"]})})
    assert converted(path).texts == [("LOC", "北京")]


def test_names_may_have_a_zero_for_o_but_are_no_placeholders(cli, converted):
    path = save({"a.jsonl": lines(ROW), "config.json": json.dumps({"id2label": {n: f"LABEL_{n}" for n in range(4)}})})
    assert converted(path, "--tag-names", ",".join(["0", *NAMES[1:]])).texts == MENTIONS
    assert "placeholders" in cli.fails("convert", path, "--tag-names", "config.json", "-o", "-")
