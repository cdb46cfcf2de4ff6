import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnertk.data.examples import to_examples
from nnertk.data.records import Record
from nnertk.data.sentences import sentence_spans
from nnertk.data.tokens import cut, token_spans, tokenize, without_ignorables


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Zq-4's 3.5%", ["Zq", "-", "4", "'", "s", "3", ".", "5", "%"]),
        ("Zoe\u0308 naïve_x2", ["Zoe\u0308", "naïve", "_", "x2"]),
        ("東京にa行く", ["東", "京", "に", "a", "行", "く"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("a\xa0b\r\n\u200bc\ufeff\x00", ["a", "b", "c"]),
        ("hi😀😀...", ["hi", "😀", "😀", ".", ".", "."]),
        ("", []),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens


@given(st.text(st.characters(exclude_categories=["Cn", "Cs"])))
def test_tokens_hold_every_visible_character_and_are_stable(text):
    tokens = [text[start:end] for start, end in token_spans(text)]
    visible = (c for c in text if unicodedata.category(c) not in ("Cc", "Cf", "Zs", "Zl", "Zp"))
    assert without_ignorables("".join(tokens)) == without_ignorables("".join(visible))
    assert tokenize(" ".join(tokens)) == tokens


def test_ascii_text_is_cut_as_any_other():
    text = " ".join(f"a{c}1{c}{c}" for c in map(chr, range(128)))
    assert token_spans(text) == token_spans(f"{text} é")[:-1]


def test_cut():
    assert cut([(0, 5), (6, 9)], [0, 2, 2, 3, 5, 6, 8, 20]) == [(0, 2), (2, 3), (3, 5), (6, 8), (8, 9)]


def test_sentences():
    text = "Mr. Harl left the U.S. team. Did he?\r\n\r\nA title\n\nIt wraps\nhere. 好。好。"
    found = [text[start:end].strip() for start, end in sentence_spans(text)]
    assert found == ["Mr. Harl left the U.S. team.", "Did he?", "A title", "It wraps\nhere.", "好。", "好。"]


@given(st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.integers(0, 4)), max_size=8), st.integers(0, 6))
def test_context_is_the_nearest_words_of_the_same_document(plan, context):
    sentences = [Record(doc_id=doc, tokens=[f"{i}.{j}" for j in range(n)]) for i, (doc, n) in enumerate(plan)]
    examples = list(to_examples(sentences, context))
    assert [example.record for example in examples] == sentences

    def neighbours(indices, doc):
        for index in indices:
            if doc is None or plan[index][0] != doc:
                return
            yield sentences[index].words

    for i, example in enumerate(examples):
        before = [w for words in neighbours(range(i - 1, -1, -1), plan[i][0]) for w in reversed(words)]
        after = [w for words in neighbours(range(i + 1, len(plan)), plan[i][0]) for w in words]
        assert (example.before, example.after) == (before[:context][::-1], after[:context])
