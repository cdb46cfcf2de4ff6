"""A model on text with invisible characters, or with no spaces."""

import pytest

import nnertk
from nnertk.data.tokenizer import Tokenizer
from nnertk.data.tokens import each_token_span, visible, without_ignorables
from nnertk.display.excerpts import select_excerpts
from nnertk.features.paths import read_paths
from nnertk.features.vectors import read_vectors
from nnertk.training.corpus import read_corpus
from tests.helpers import TINY_FLAGS, sentence, write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore:This model was trained on tokens")


def raw(text, *mentions, **keys):
    """A raw record, with a mention where each of the given strings first stands."""
    spans = [(text.index(mention), text.index(mention) + len(mention)) for mention in mentions]
    return {"text": text, "entities": [{"char_start": a, "char_end": b, "type": "X"} for a, b in spans], **keys}


@pytest.mark.parametrize("char", "\xad\u200c\u200d\ufe0f")
def test_an_ignorable_character_changes_nothing_that_is_found(model_folder, char):
    recognizer = nnertk.Recognizer.load(model_folder)
    plain = "Bank of Velmora fell. the mayor of Velmora spoke to Ana Rue"
    expected = [(e.text, e.type, e.score) for e in recognizer(plain)]
    text = char.join(plain)
    found = [(without_ignorables(text[e.char_start : e.char_end]), e.type, e.score) for e in recognizer(text)]
    assert found == expected
    assert ("Velmora", "GPE") in [mention[:2] for mention in found]
    words = ["Bank", "of", f"Vel{char}mora", "fell"]
    (tagged,), (same,) = (recognizer.stream([{"tokens": w}]) for w in (words, list(map(without_ignorables, words))))
    assert tagged.tokens == words
    assert [e.score for e in tagged.entities] == [e.score for e in same.entities]


def test_training_words_vectors_and_clusters_are_spelled_as_they_are_looked_up(tmp_path):
    (labelled,) = read_corpus([sentence("Vel\xadmora \u200d", (0, 1, "X"))]).read_by(Tokenizer())
    assert labelled.sentence.tokens == ["Velmora"]
    (tmp_path / "a.vec").write_text("Vel\u200cmora 1.0 2.0\n", encoding="utf-8")
    (tmp_path / "paths").write_text("0\tAna\n1\tA\xadna\n1\tVel\u200cmora\n", encoding="utf-8")
    assert read_vectors(tmp_path / "a.vec", ["velmora"], 0).words == ["velmora"]
    assert [read_paths(tmp_path / "paths")[word] for word in ("Ana", "Velmora")] == ["0", "1"]


def test_mentions_inside_unspaced_phrases_are_found_in_raw_text(cli):
    texts = {
        "เขาอยู่ที่กรุงเทพมานาน": "กรุงเทพ",
        "ລາວຢູ່ວຽງຈັນດົນ": "ວຽງຈັນ",
        "គាត់នៅភ្នំពេញយូរ": "ភ្នំពេញ",
        "သူရန်ကုန်မှာနေ": "ရန်ကုန်",
        "かれはソニーにいる": "ソニー",
    }
    write_jsonl("raw.jsonl", [raw(*pair) for pair in texts.items()])
    assert "token cuts" not in cli("convert", "raw.jsonl", "-o", "a.jsonl").err
    assert "warning" not in cli("train", "a.jsonl", "-o", "model", "--epochs", "40", *TINY_FLAGS).err
    found = nnertk.Recognizer.load("model").stream(list(texts))
    assert [[entity.text for entity in record.entities] for record in found] == [[name] for name in texts.values()]


@pytest.mark.parametrize("lead", ["", "\r\n\r\n"])
@pytest.mark.parametrize("version", [1, 2])
def test_tokens_of_either_version_are_set_against_raw_text(version, lead):
    text = "Vel\xadmora ❤\ufe0f ソニー Ana"
    offsets = list(each_token_span(text, 0, len(text), version))
    entities = [{"char_start": 0, "char_end": 8, "type": "X"}, {"char_start": 16, "char_end": 19, "type": "X"}]
    gold = [{"doc_id": "d", "tokens": [text[a:b] for a, b in offsets], "offsets": offsets, "entities": entities}]
    found = [raw(lead + text, "Vel\xadmora", "Ana", doc_id="d")]
    assert nnertk.evaluate(gold, found).total == nnertk.evaluate(found, gold).total == nnertk.Counts(2, 2, 2)
    (excerpt,), _ = select_excerpts(gold, found, False, None)
    assert [visible(excerpt.text[mark.start : mark.end]) for mark in excerpt.marks] == ["Velmora", "Ana"]
