"""The traps of the formats that count tokens."""

import pytest

from tests.converters.samples import array, lines, save
from tests.helpers import spans


@pytest.mark.parametrize(
    "tags",
    [
        "I-PER I-PER B-PER O I-LOC",
        "B-PER I-PER B-PER O B-LOC",
        "B-PER E-PER S-PER O S-LOC",
        "B-PER L-PER U-PER O U-LOC",
        "b-PER i-per b-PER o b-LOC",
    ],
)
@pytest.mark.parametrize("separator", ["\t", " ", "   "])
def test_tag_schemes(converted, tags, separator):
    rows = zip(["Ana", "Rue", "Tom", "#", "Kessar"], tags.split(), strict=True)
    path = save({"a.txt": "".join(f"{token}{separator}{tag}\n" for token, tag in rows)})
    assert converted(path).texts == [("PER", "Ana Rue"), ("PER", "Tom"), ("LOC", "Kessar")]


def test_layers_may_be_many_and_may_cross(converted):
    path = save({"a.iob2": "a\tB-X\tO\tB-Z\tO\nb\tI-X\tB-Y\tI-Z\tO\nc\tO\tI-Y\tI-Z\tB-W\n"})
    assert spans(converted(path).records[0]) == [(0, 2, "X"), (0, 3, "Z"), (1, 3, "Y"), (2, 3, "W")]


def test_a_nametag_mention_ends_when_the_list_gets_shorter(converted):
    path = save({"a.conll": "a\tB-X|B-Y\nb\tI-X|I-Y|U-Z\nc\tI-X\nd\tI-X|B-Y\n"})
    assert spans(converted(path).records[0]) == [(0, 2, "Y"), (0, 4, "X"), (1, 2, "Z"), (3, 4, "Y")]


def test_a_germeval_token_may_be_a_hash(converted):
    (record,) = converted(save({"a.tsv": "#\tpaper\n1\t#\tO\tO\n2\tKessarsee\tB-LOC\tB-LOCpart\n"})).records
    assert (record["tokens"], record["source"], len(record["entities"])) == (["#", "Kessarsee"], "paper", 2)


@pytest.mark.parametrize(("line", "message"), [("Tom", "has 1 of 2 columns"), ("Tom\tPER", "'PER' is not a tag")])
def test_a_broken_line_stops_or_its_sentence_is_counted(cli, converted, line, message):
    path = save({"a.conll": f"Ana\tB-PER\nleft\tO\n\nand\tO\n{line}\n\nZoë\tB-PER\n"})
    error = cli.fails("convert", path, "-o", "-")
    assert "a.conll:5: " in error
    assert message in error
    result = converted(path, "--on-error", "skip")
    assert result.tokens == ["Ana left", "Zoë"]
    assert "1 broken records or files skipped" in result.summary


@pytest.mark.parametrize("has_pos", [True, False])
def test_statnlp_mention_lines_may_be_empty(converted, has_pos):
    blocks = [("a b", "X X", ""), ("c  d\u00a0e f", "X X X", "1,3 G#DNA|0,1,0,1 PER,NAM"), ("g", "X", "")]
    text = "".join(f"{tokens}\n" + f"{pos}\n" * has_pos + f"{mentions}\n\n" for tokens, pos, mentions in blocks)
    records = converted(save({"a.data": text})).records
    assert [record["tokens"] for record in records] == [["a", "b"], ["c", "d\u00a0e", "f"], ["g"]]
    assert [spans(record) for record in records] == [[], [(0, 1, "PER"), (1, 3, "DNA")], []]
    assert all(("pos" in record) == has_pos for record in records)


def test_statnlp_keeps_a_sentence_whose_tags_are_too_few(converted):
    result = converted(save({"a.data": "a b\nX X\n0,1 T\n\nc d\nX\n0,2 T\n\n"}))
    assert len(result.texts) == 2
    assert "pos" not in result.records[1]
    assert "1 sentences whose POS" in result.summary


def test_statnlp_may_count_characters_or_name_its_documents(converted):
    assert converted(save({"a.data": "Velmora fell.\n0,7 GPE\n\nSee Kessar.\n4,10 LOC\n\n"})).texts == [
        ("GPE", "Velmora"),
        ("LOC", "Kessar"),
    ]
    (record,) = converted(save({"a.data": "Ana left\nN V\n0,1 PER\nd1 10,3 14,4\n\n"})).records
    assert (record["doc_id"], record["offsets"]) == ("d1", [[10, 13], [14, 18]])


GAPPED = {
    "a.json": array({"sentence": ["red", "and", "white", "cells"], "ner": [{"index": [0, 3], "type": "T"}]}),
    "a.data": "red and white cells\n0,1+3,4 T\n\n",
    "a.ann": "T1\tT 0 3;14 19\tred cells\n",
}


@pytest.mark.parametrize("file", GAPPED)
@pytest.mark.parametrize(
    ("policy", "mentions", "note"),
    [
        ([], ["red cells"], "1 discontinuous mentions read with their gaps"),
        (["--discontinuous", "span"], ["red and white cells"], "1 discontinuous mentions stretched"),
        (["--discontinuous", "split"], ["red", "cells"], "1 discontinuous mentions split"),
        (["--discontinuous", "drop"], [], "1 dropped: discontinuous"),
    ],
)
def test_discontinuous_mentions(converted, file, policy, mentions, note):
    result = converted(save({file: GAPPED[file], "a.txt": "red and white cells"}), *policy)
    assert [text for _, text in result.texts] == mentions
    assert note in result.summary


def test_mrc_groups_by_id_and_pairs_by_position(converted):
    question = {"context": "a b c", "query": "X", "start_position": [0, 1], "end_position": [2, 1]}
    path = save({"mrc-ner.x": array(*(question | {"qas_id": name} for name in ("0.1", "1.1")))})
    assert [spans(record) for record in converted(path).records] == [[(0, 3, "X"), (1, 2, "X")]] * 2


def test_dygie_joins_sentences_under_a_mention(converted):
    path = save({"a.json": lines({"doc_key": "d", "sentences": [["a"], ["b"], ["c"]], "ner": [[], [[1, 2, "X"]], []]})})
    result = converted(path)
    assert result.tokens == ["a", "b c"]
    assert result.texts == [("X", "b c")]


@pytest.mark.parametrize(
    "value",
    [
        {"tokens": ["a"], "entities": [{"start": 0, "end": 2, "type": "X"}]},
        {"sentence": ["a"], "ner": [{"index": [-1], "type": "X"}]},
        {"tokenized_text": ["a"], "ner": [[1, 1, "X"]]},
        {"doc_key": "d", "sentences": [["a"]], "ner": [[[0, 1, "X"]]]},
        {"tokens": ["a"], "entity_mentions": [{"start": 0, "end": 1, "entity_type": "X", "text": "b"}]},
        {"qas_id": "0.0", "context": "a", "entity_label": "X", "start_position": [0], "end_position": [1]},
    ],
)
def test_a_faulty_span_stops_or_is_counted(cli, converted, value):
    path = save({"a.json": array(value)})
    assert "a.json:2, item 1, entity 1: " in cli.fails("convert", path, "-o", "-")
    result = converted(path, "--on-error", "skip")
    assert result.tokens == ["a"]
    assert "1 mentions read = 0 written + 1 dropped" in result.summary


def test_tokens_are_kept_unless_they_are_to_be_cut_again(converted):
    path = save({"a.data": "anti-Zq cells.\nJJ NNS\n0,1 X|1,2 Y\n\n"})
    assert converted(path).tokens == ["anti-Zq cells."]
    (record,) = converted(path, "--retokenize").records
    assert (record["tokens"], record["pos"]) == (["anti", "-", "Zq", "cells", "."], ["JJ"] * 3 + ["NNS"] * 2)
    assert spans(record) == [(0, 3, "X"), (3, 5, "Y")]


@pytest.mark.parametrize("numbers", [("1.0", "2.0", "3.0"), ("1", "n/a", "3")])
def test_germevals_numbers_never_become_tokens(converted, numbers):
    text = "{}\tAna\tB-PER\tO\n{}\tging\tO\tO\n{}\t.\tO\tO\n".format(*numbers)
    assert converted(save({"a.tsv": text})).tokens == ["Ana ging ."]


@pytest.mark.parametrize("between", ["", "\n"])
def test_any_line_of_a_statnlp_record_may_be_empty(converted, between):
    blocks = [
        "Ana left\nN V\n0,1 PER\nd 0,3 4,4\n",
        "It rained\nP V\n\nd 9,2 12,6\n",
        "Tom left\n\n0,1 PER\nd 20,3 24,4\n",
    ]
    result = converted(save({"a.txt": between.join([*blocks, "1,000 people\nC N\n\ne 0,5 6,6\n"])}))
    assert result.tokens == ["Ana left", "It rained", "Tom left", "1,000 people"]
    assert result.texts == [("PER", "Ana"), ("PER", "Tom")]
    assert [r["doc_id"] for r in result.records] == list("ddde")


def test_one_sentence_can_show_that_statnlp_counts_characters(converted):
    path = save({"a.data": "Al left the bank.\n0,2 PER\n\nSee Kessar.\n4,10 LOC\n"})
    assert converted(path).texts == [("PER", "Al"), ("LOC", "Kessar")]


@pytest.mark.parametrize(
    "text",
    [
        "# sent_id = s-1\nAna N B-NP B-PER\nleft V B-VP O\nwhom W B-WHNP O\n",
        "#begin of a text\nAna B-PER\nleft O\nwhom O\n",
        "#\ts-bahn.de\n1\tAna\tB-PER\tO\n2\tleft\tO\tO\n3\twhom\tO\tO\n",
    ],
)
def test_comments_and_chunks_are_not_mentions(converted, text):
    result = converted(save({"a.txt": text}))
    assert (result.tokens, result.texts) == (["Ana left whom"], [("PER", "Ana")])


def test_a_hashtag_is_not_a_comment(converted):
    assert converted(save({"a.txt": "#Velmora\tGPE\nfell\tO\n.\tO\n"})).texts == [("GPE", "#Velmora")]


def test_each_sentence_may_have_its_own_number_of_layers(converted):
    assert len(converted(save({"a.txt": "a\tB-X\n\nb\tB-X\tB-Y\n\nc\tB-X\tB-Y\tB-Z\n"})).texts) == 6
