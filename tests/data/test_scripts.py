"""Tokens and sentences beyond plain English."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnertk.data import Account, Entity, Mention, Record
from nnertk.data.raw import to_sentence
from nnertk.data.sentences import each_sentence_span, sentence_spans
from nnertk.data.tokens import each_token_span, tokenize, without_ignorables

IGNORABLES = "\xad\u200c\u200d\u200e\u2060\ufe0f\U000e0100"


def sentences(text, version=None):
    spans = each_sentence_span(text, version) if version else sentence_spans(text)
    return [text[start:end].strip() for start, end in spans]


@pytest.mark.parametrize(
    "cut",
    [
        "Vel\xadmora|می\u200cرود|क्\u200dष|❤\ufe0f|葛\U000e0100|城",
        "ที่|เ|มื|อ|ง|น้ำ|๒๕๖๐",
        "ວ|ຽ|ງ|ຈັ|ນ",
        "ភ្|នំ|ពេ|ញ",
        "ရ|န်|ကု|န်",
        "ソ|ニ|ー|Music|の|か\u3099|ｶﾞ|ｽ",
        "서울에서|ελλάδα",
    ],
)
def test_tokens(cut):
    tokens = cut.split("|")
    assert tokenize("".join(t if len(t) < 4 else f" {t} " for t in tokens)) == tokens


def test_version_1_keeps_its_tokens():
    text = "Vel\xadmora ❤\ufe0f ソニーMusic ที่เมือง"
    tokens = [text[start:end] for start, end in each_token_span(text, 0, len(text), 1)]
    assert tokens == ["Vel", "mora", "❤", "\ufe0f", "ソニーMusic", "ที่เมือง"]


@pytest.mark.parametrize(
    "cut",
    [
        "We met T.R.K. Holloway, J.-P. Sartre and J.\xa0R.\xa0R. Tolkien.|They left.",
        "Это написал А.С. Пушкин.|А не «А. Блок» и не Дж. Буш.",
        "Sie kam am 3. Mai nach Ulm.|Im 2. Stock wohnt z.B. Ana.",
        "Ulm, 3. April 2020.|Ludwig XIV. starb vom 3. bis 5. Juni.",
        "Er blieb bis 3.|Dann ging er.",
        "He won in 1999.|Police came at 5.|May was 12.|August came late.",
        "I am 30.|Police say it rose by 2.5.|Mai left after World War II.|Ana stayed.",
        "She moved to L.A.|The rest stayed.",
        "राम आया।|ए.पी.जे. कलाम बोले, “हाँ।”|श्लोक॥|अंत",
        "هل أنت هنا؟!|نعم۔|Բարեւ։|ሰላም።|ខ្មែរ។|မြန်မာ။|end",
    ],
)
def test_sentences(cut):
    assert sentences(cut.replace("|", " ")) == cut.split("|")


def test_version_1_keeps_its_sentences():
    text = "T.R.K. Rue kam am 3. Mai। हाँ"
    assert sentences(text, version=1) == ["T.R.K.", "Rue kam am 3.", "Mai। हाँ"]


def test_a_part_of_a_text_is_cut_at_the_whole_one_s_offsets():
    assert sentence_spans("Le\xadft. A\xadna ca\xadme. Rue won. Out", 7, 27) == [(7, 18), (19, 27)]


PIECES = ["Prof", "T.R.", "am 3", "Mai", "fell", ".", ". ", " ", "\n", "।", "”", "ที่", "か\u3099", "東", "❤", "1"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.randoms())
def test_ignorable_characters_change_no_token_or_sentence(plain, random):
    text = "".join(char + random.choice(["", "", *IGNORABLES]) for char in plain)
    found = [list(map(without_ignorables, tokenize(sentence))) for sentence in sentences(text)]
    assert list(filter(None, found)) == list(map(tokenize, sentences(plain)))


def test_a_cut_at_a_soft_hyphen_leaves_it_out_of_both_pieces():
    entities = [Entity(type="X", char_start=0, char_end=3), Entity(type="Y", char_start=4, char_end=8)]
    sentence = to_sentence(Record(text="Vel\xadmora fell", entities=entities), Account())
    assert sentence.tokens == ["Vel", "mora", "fell"]
    assert sentence.mentions == [Mention(0, 1, "X"), Mention(1, 2, "Y")]
