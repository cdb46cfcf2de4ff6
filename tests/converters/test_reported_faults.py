"""What users of other converters report, each with the right behaviour. The comments name the threads.

Decoding in another locale (nlpcl-lab/ace2005-preprocessing#6) is in test_readers.py, for every reader.
"""

import json
from pathlib import Path

import pytest

from tests.converters.samples import ace, array, edl, ere, forum, label_studio_task, lines, save
from tests.converters.test_genia import NESTED, SHARED_SPAN, article, corpus
from tests.helpers import read_jsonl, sentence, write_jsonl


def test_references_count_as_written_and_nothing_is_searched_for(cli, converted):
    # nlpcl-lab/ace2005-preprocessing#5
    marked = "R&amp;D &amp; Ana &amp; [PER Ana] left."
    save(ace(marked))
    assert converted("data").entities[0]["start"] == 6
    save(ace(marked, shift=-1))
    assert "ZZN_1.2.apf.xml:4, mention E1-1: the offsets give 'An'" in cli.fails("convert", "data", "-o", "-")


def test_accented_letters_count_once(converted):
    # nlpcl-lab/ace2005-preprocessing#6
    save(ace("At the [FAC Café Désirée] we met [PER Zoë]."))
    assert converted("data").texts == [("FAC", "Café Désirée"), ("PER", "Zoë")]


def test_sentences_are_joined_under_a_mention(converted):
    # nlpcl-lab/ace2005-preprocessing#11
    save(ace("We saw [ORG Stop! The Musical] twice. It was long."))
    result = converted("data")
    assert result.tokens == ["We saw Stop ! The Musical twice .", "It was long ."]
    assert "1 sentence ends removed" in result.summary
    assert "+ 0 dropped" in result.summary


def test_duplicates_have_a_policy_and_the_splitter_is_recorded(cli, converted):
    # yahshibu/nested-ner-tacl2020#2
    save(ace("[PER [PER Ana]] left.") | {"lists/train.txt": "ZZN_1.2"})
    assert "1 dropped: exact duplicate" in converted("data").summary
    cli("convert", "data", "--keep-duplicates", "--split-lists", "lists", "-o", "out")
    assert len(read_jsonl("out/train.jsonl")[0]["entities"]) == 2
    assert json.loads(cli("evaluate", "out/train.jsonl", "out/train.jsonl", "--json").out)["gold"] == 1
    assert "rule, version 3" in json.loads(Path("out/manifest.json").read_bytes())["sentence_splitter"]


def test_tokens_are_cut_at_mention_boundaries(converted):
    # dwadden/dygiepp#15
    save(ace("A pro-[GPE Velmora]n [PER ex]mayor's."))
    assert converted("data").tokens == ["A pro - Velmora n ex mayor ' s ."]


def test_a_span_keeps_both_its_types(converted):
    # yahshibu/nested-ner-tacl2020-transformers#3
    assert converted(save({"g.xml": corpus(article(SHARED_SPAN))})).texts == [("DNA", "Vy"), ("protein", "Vy")]


@pytest.fixture
def like_cnn_ner(cli):
    """A file with the counts of that project's GENIA test set."""
    mentions = [(0, 1, "X"), (1, 2, "X"), (2, 3, "X")]
    return write_jsonl("gold.jsonl", [sentence("a b c", *mentions[: 3 - (n < 77)]) for n in range(1732)])


def test_a_score_comes_with_its_golds_variant_and_checksum(cli, like_cnn_ner):
    # ShannonAI/mrc-for-flat-nested-ner#70
    scores = json.loads(cli("evaluate", like_cnn_ner, like_cnn_ner, "--json").out)
    assert (scores["gold_records"], scores["gold"], scores["gold_variant"]) == (1732, 5119, "cnn-ner genia test")
    assert f"1,732 records, SHA-256 {scores['gold_sha256'][:16]}" in cli("evaluate", like_cnn_ner, like_cnn_ner).err


def test_a_substitute_is_known_by_its_counts(cli, like_cnn_ner):
    # microsoft/binder#8
    assert "has the counts of cnn-ner genia test" in cli("stats", like_cnn_ner).err


def test_conversion_is_deterministic_and_differences_are_shown(cli):
    # yhcc/CNN_Nested_NER#38
    for name in "ABCD":
        save(ace(f"[PER Ana] left. Tom stayed in {name}.", name))
    for folder in ("one", "two"):
        cli("convert", "data", "--split", "2:1:1", "-o", folder)
    assert Path("one/manifest.json").read_bytes() == Path("two/manifest.json").read_bytes()
    table = cli("stats", "one/test.jsonl", "--against", "wang-lu,ACE2005,test", "--format", "csv").out
    assert "test.jsonl against wang-lu-2018 ace2005 test,mentions,1,3027,-3026" in table


@pytest.mark.parametrize(("flags", "text"), [([], "The old mayor"), (["--heads"], "mayor")])
def test_extents_are_the_default_and_the_choice_is_recorded(cli, flags, text):
    # thunlp/PL-Marker#1
    save(ace("[PER The old mayor] left.") | {"lists/train.txt": "ZZN_1.2"})
    assert "not the standard ACE split" in cli("convert", "data", "--split-lists", "lists", "-o", "out", *flags).err
    assert read_jsonl("out/train.jsonl")[0]["entities"][0]["text"] == text
    assert json.loads(Path("out/manifest.json").read_bytes())["options"]["heads"] == bool(flags)


def test_missing_and_unlisted_documents_are_named(cli):
    # dwadden/dygiepp#56
    save(ace("[PER Ana]", "A") | ace("[PER Tom]", "B") | {"lists/train.txt": "A\nC\n"})
    summary = cli("convert", "data", "--split-lists", "lists", "-o", "out").err
    assert "missing from the source: C" in summary
    assert "in no split list, left out: B" in summary
    assert "1 dropped: document in no split list" in summary


def test_the_first_failure_stops_everything(cli):
    # LorrinWWW/two-are-better-than-one#7
    save(ace("[PER Ana]", "A") | ace("[PER Tom]", "B", shift=1) | ace("[PER Zoë]", "C", shift=1))
    assert "B.apf.xml" in cli.fails("convert", "data", "--split", "1:1:1", "-o", "out")
    assert [path.name for path in Path().iterdir()] == ["data"]


def test_ere_and_edl_are_told_apart(cli, converted):
    # zqtan1024/sequence-to-set#6
    save(ere(forum("[PER The mayor] left."), folder="e") | edl(forum("The [PER mayor] left."), folder="t"))
    assert (converted("e").texts, converted("t").texts) == ([("PER", "The mayor")], [("PER", "mayor")])
    assert "--annotation ere or --annotation edl" in cli.fails("convert", "e", "t", "-o", "-")
    assert converted("e", "t", "--annotation", "edl").texts == [("PER", "mayor")]


def test_docstart_is_only_a_boundary(converted):
    # allenai/scibert#26
    result = converted(save({"a.txt": "-DOCSTART- O\n\nAna B-PER\n\nleft O\n-DOCSTART- O\nTom B-PER\n"}))
    assert result.tokens == ["Ana", "left", "Tom"]
    assert [record["doc_id"] for record in result.records] == ["a:1", "a:1", "a:2"]


def test_a_long_sentence_keeps_its_last_mention(converted):
    # lemonhu/NER-BERT-pytorch#16
    (record,) = converted(save({"a.conll": "and O\n" * 5000 + "Ana B-PER\n"})).records
    assert record["entities"][0]["end"] == len(record["tokens"]) == 5001


@pytest.mark.parametrize("start", [3, 5], ids=["code points", "UTF-16"])
def test_offsets_after_an_emoji(converted, start):
    # HumanSignal/label-studio#1347, doccano/doccano#99
    text = "😀😀 Velmora fell"
    task = label_studio_task(text, [(3, 10, "GPE")])
    task["annotations"][0]["result"][0]["value"] |= {"start": start, "end": start + 7}
    for content in (array(task), lines({"text": text, "label": [[start, start + 7, "GPE"]]})):
        result = converted(save({"a.json": content}))
        assert result.texts == [("GPE", "Velmora")]
        assert ("UTF-16" in result.summary) == (start == 5)


def test_dropped_genia_classes_are_counted_and_can_be_kept(converted):
    # dwadden/dygiepp#119
    path = save({"g.xml": corpus(article(NESTED))})
    assert "2 dropped: class outside the five types" in converted(path).summary
    assert "+ 0 dropped" in converted(path, "--fine-grained").summary
