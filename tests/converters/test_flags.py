"""`convert` prints what it detected as flags, which give the same records when they are fed back."""

import re
import shlex

import pytest

from tests.converters.samples import SAMPLES, lines, save

WORDS = ["Ana", "left"]
CASES = {
    "characters": (
        {"a.jsonl": lines({"content": "Ana left", "mentions": [{"begin": 0, "end": 3, "category": "PER"}]})},
        "--field text=content --field entities=mentions --field start=begin --field end=end --field type=category "
        "--ends exclusive",
    ),
    "inclusive tokens": (
        {"a.jsonl": lines({"text": "Ana left", "words": WORDS, "spans": [[0, 0, "PER", "Ana"]]})},
        "--field tokens=words --field entities=spans --field start=1 --field end=2 --field type=3 --ends inclusive",
    ),
    "lengths": (
        {"a.jsonl": lines({"text": "Ana left", "doc_id": 1, "ents": [{"offset": 0, "length": 3, "tag": "PER"}]})},
        "--field text=text --field id=doc_id --field entities=ents --field start=offset --field end=length "
        "--field type=tag",
    ),
    "layers of tags": (
        {"a.jsonl": lines({"id": 7, "tokens": WORDS, "ner_tags": ["B-PER", "O"], "ner_tags_2": ["O", "B-X"]})},
        "--field tokens=tokens --field tags=ner_tags --field tags=ner_tags_2",
    ),
    "header": (
        {"a.csv": "Sentence #,Word,POS,Tag\n1,Ana,NNP,B-PER\n,left,VBD,O\n2,Tom,NNP,B-PER\n"},
        "--field tokens=Word --field tags=Tag --field 'sentence=Sentence #'",
    ),
    "no header": ({"a.txt": "Ana NNP B-NP B-PER\nleft VBD B-VP O\n"}, "--field tokens=1 --field tags=4"),
}


def printed_flags(summary):
    (flags,) = re.findall(r"files read as if with: (.*)", summary)
    return flags


@pytest.mark.parametrize("name", CASES)
def test_the_flags_name_what_was_detected(converted, name):
    files, flags = CASES[name]
    detected = converted(save(files))
    assert printed_flags(detected.summary) == flags
    assert converted(save(files), *shlex.split(flags)).records == detected.records


@pytest.mark.parametrize("name", ["json", "huggingface", "columns", "conll", "iob", "germeval", "nametag"])
def test_each_formats_flags_give_the_same_records(converted, name):
    save(SAMPLES[name], "in")
    detected = converted("in")
    assert converted("in", *shlex.split(printed_flags(detected.summary))).records == detected.records
