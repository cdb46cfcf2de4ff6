"""Cuts inside words, and the way between a sentence's tokens and a model's words."""

import unicodedata

import pytest

from nnertk.data import Account, Entity, Mention, Record
from nnertk.data.cuts import Cuts
from nnertk.data.raw import to_sentence
from nnertk.data.reading import Reading, learn_tokenizer
from nnertk.data.tokenizer import Tokenizer
from nnertk.data.tokens import JOINER


def converted(marked):
    """A sentence whose mentions stand in braces, as `convert` writes it."""
    text = ""
    entities = []
    for number, part in enumerate(marked.replace("}", "{").split("{")):
        if number % 2:
            entities.append(Entity(char_start=len(text), char_end=len(text) + len(part), type="X"))
        text += part
    return to_sentence(Record(doc_id="d", text=text, entities=entities), Account(False))


def read(tokenizer, text):
    return " ".join(tokenizer(text).all_words()[0]).replace(f" {JOINER}", "|")


FILLER = ["the long words of plain prose never need any cutting whatever"] * 40
ARABIC_FILLER = ["ذهب الرجل الكبير الى المدينة القديمة صباحا"] * 40


@pytest.mark.parametrize(
    ("corpus", "text", "expected"),
    [
        (["{서울}에 갔다", "{부산}은 크다", "{대구}에서 왔다"], "광주가 3일 Seoul", "광|주|가 3일 Seoul"),
        ([unicodedata.normalize("NFD", "{서울}에 {부산}은 {대구}로")], "광주가", "광|주|가"),
        (["و{مصر} و{تونس} و{قطر}", *ARABIC_FILLER], "ولبنان لبنان", "و|لبنان لبنان"),
        (["m{rna} t{rna} si{rna}", *FILLER], "miRNA and mouse", "mi|RNA and mouse"),
        (["{Ulm}liga {Tarn}liga {Oden}liga", *FILLER], "Velmoraliga", "Velmora|liga"),
        (["m{RNA} t{RNA} si{RNA}", *["{a} {b} {c}"] * 300], "mRNA", "mRNA"),
        ([" ".join("서울에2024갔다")] * 20, "부산은 12 ok", "부 산 은 1 2 ok"),
    ],
)
def test_a_tokeniser_learns_the_cuts_that_its_corpus_needs(corpus, text, expected):
    assert read(learn_tokenizer([converted(marked) for marked in corpus]), text) == expected


SYLLABLES = Tokenizer(cuts=Cuts(between=(("hangul", "hangul"),)))


@pytest.mark.parametrize("tokenizer", [Tokenizer(), SYLLABLES])
@pytest.mark.parametrize(
    "marked",
    [
        "{서울}에 IL-2",
        "서{울에} {I}L-2",
        "**{Vel}-\nmora** <b>{Gas}</b>",
        "Zoe\u0308{s} ﬁ",
    ],
)
def test_what_is_read_of_a_converted_sentence_is_what_is_read_of_its_raw_text(tokenizer, marked):
    words = Reading.of(converted(marked), tokenizer).sentence.words
    assert words == tokenizer(marked.replace("{", "").replace("}", "")).all_words()[0]
    assert Reading.of(Record(tokens=words), tokenizer).sentence.words == words


def test_other_tokens_are_cut_again_with_their_labels_and_tags():
    entities = [Entity(start=1, end=2, type="X")]
    source = Record(tokens=["-LRB-", "IL-2", "do", "n't"], pos=list("abcd"), entities=entities)
    sentence, supervision = Reading.of(source, Tokenizer()).labelled()
    assert sentence.words == ["(", "IL", "-", "2", "don", "'", "t"]
    assert sentence.pos == list("abbbcdd")
    assert supervision.true == {Mention(1, 4, "X")}


def test_bare_tokens_are_no_markdown():
    assert Reading.of(Record(tokens=["#", "Tarn", "**"]), Tokenizer()).sentence.words == ["#", "Tarn", "*", "*"]


def test_a_mention_inside_an_uncut_word_is_counted():
    _, supervision = Reading.of(converted("m{RNA} {Tarn}"), Tokenizer()).labelled()
    assert supervision.true == {Mention(1, 2, "X")}
    assert supervision.unreachable == {Mention(1, 2, "X")}


def test_a_converted_word_is_cut_for_a_mention_and_a_users_token_never_is():
    found = {Mention(0, 2, "X"): 0.9, Mention(0, 1, "X"): 0.6}
    reading = Reading.of(converted("서울에 갔다"), SYLLABLES)
    tagged = reading.tagged(found, may_cut_tokens=True)
    assert tagged.tokens == ["서", "울", "에", "갔다"]
    assert [(entity.text, entity.char_span) for entity in tagged.entities] == [("서", (0, 1)), ("서울", (0, 2))]
    bare = Reading.of(Record(tokens=["서울에", "갔다"]), SYLLABLES)
    for tagged in (reading.tagged(found, may_cut_tokens=False), bare.tagged(found, may_cut_tokens=True)):
        assert tagged.tokens == ["서울에", "갔다"]
        assert [(entity.mention, entity.score) for entity in tagged.entities] == [(Mention(0, 1, "X"), 0.9)]
