"""Text as it is really written gives the words of its plain form, at its own offsets."""

import html
import textwrap
import unicodedata
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnertk.data import tokenize
from nnertk.data.sentences import sentence_spans
from nnertk.data.text import plain as steps
from nnertk.data.text.normal_form import fold_case, normal_form
from nnertk.data.tokenizer import Tokenizer

KNOWN = {"velmora", "cell", "specific", "in", "based"}


def read(text):
    """The sentences, with a space between words and a bar between sentences."""
    tokenized = Tokenizer(known_words=KNOWN)(text)
    sentences = (tokenized.words(list(tokenized.word_spans(*span))) for span in tokenized.sentence_spans())
    return " | ".join(" ".join(words) for words in sentences if words)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("ＩＬ‐２ met Quessﬁeld’s “Zoe\u0308”", 'IL-2 met Quessfield\'s "Zoë"'),
        ("Ca²⁺ at 5\u00a0℃…", "Ca2+ at 5 °C..."),
        (unicodedata.normalize("NFD", "서울에 갔다"), "서울에 갔다"),
        ("Vel\u00admora and Vel\u00ad\nmora", "Velmora and Velmora"),
        ("to Vel-\r\n  mora and Quess-\nfield", "to Velmora and Quessfield"),
        ("a cell-\nspecific, Tarn-\nbased, anti-\nTarn one", "a cell-specific, Tarn-based, anti-Tarn one"),
        ("**IL-2** and *T* __cells__ ***bind*** ~~it~~ `now`", "IL-2 and T cells bind it now"),
        ("anti-**CD3**, **(IL-2)**R and 在**北京**了", "anti-CD3, (IL-2)R and 在北京了"),
        ('[**Tarn** Gas](https://x.org/a_(b) "Title") and ![a map](map.png)', "Tarn Gas and a map"),
        ("See [Tarn][1] and a\\_b.\n\n[1]: https://x.org", "See Tarn and a_b.\n\n[1]: https://x.org"),
        ("> The Bank of\n> Tarn fell.", "The Bank of Tarn fell."),
        ('<a href="a>b" class=x>IL</a>-2 <B>and</B> Ca<sup>2+</sup>', "IL-2 and Ca2+"),
        ("AT&amp;T &#945;&nbsp;&lt;b&gt; <!-- a <b>note</b> --> R&D; &notable;", "AT&T α < b > R&D; &notable;"),
        ("<!DOCTYPE html><style>p { a: b }</style><script>if (a<b) c()</script>Hi", "Hi"),
        ("<name>Ann</name><city>Ulm</city>", "Ann Ulm"),
        ("- [x] [[Tarn Gas]] and [[Ulm (town)|Ulm]]", "Tarn Gas and Ulm"),
        ("Curie² and <b>Tarn</b><sup>1</sup> in m² or m<sup>3</sup>", "Curie 2 and Tarn 1 in m2 or m3"),
        ("p<n.s. in <i>Tarn</i>", "p<n.s. in Tarn"),
    ],
)
def test_other_spellings_give_the_same_words(written, plain):
    assert read(written).replace("| ", "") == " ".join(tokenize(plain))


@pytest.mark.parametrize(
    "text",
    [
        "p < 0.05 and q > 3, or p<0.05 and q>3",
        "HLA-A*02 and HLA-B*07, 2**3 and 4**5, a*b and c*d",
        "snake_case and other_snake_case",
        "Pax6<Sey> if a <b and c> d",
        "[Ca2+](i) and [3H](thymidine)",
        ">90% had ~5 or ~6",
        "a <script> tag, or <!-- an open comment",
        "x | y, 1½ Tarn™",
    ],
)
def test_what_only_looks_like_markup_stays_text(text):
    assert read(text).replace(" | ", " ") == " ".join(tokenize(text)).replace(" | ", " ")


PROSE = "The Bank of Tarn said that Ilse Varrow of New Velmora Gas met Tobren Halvick in Port Oden on Monday."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Tarn Gas\nPrices rose", "Tarn Gas | Prices rose"),
        ("Tarn Gas\n========\nprices rose", "Tarn Gas | prices rose"),
        ("Met:\n- Ilse\n  Varrow\n- mara\n\n1. Tarn", "Met : | Ilse Varrow | mara | 1 . | Tarn"),
        ("| Name | Town |\n|---|--:|\n| Ilse | Tarn |", "Name | Town | Ilse | Tarn"),
        ("<h1>Tarn</h1><ul><li>Ilse<li>Mara</ul><table><td>A</td><td>B</td></table>", "Tarn | Ilse | Mara | A | B"),
        ("<div>\n    <p>Ilse\n    Varrow\n    Junior\n    Came</p>\n</div>", "Ilse Varrow Junior Came"),
        ("Attendees\nIlse Varrow\nTobren Halvick\nVelmora", "Attendees | Ilse Varrow | Tobren Halvick | Velmora"),
        ("Tarn Gas\nAcme Inc.\nJ. Oden\nUlm Oil", "Tarn Gas | Acme Inc . | J . Oden | Ulm Oil"),
        ("aspirin\r\nzinc oxide\r\nibuprofen\r\n", "aspirin | zinc oxide | ibuprofen"),
        ("Tarn Gas\nPrices rose again in the spring.", "Tarn Gas | Prices rose again in the spring ."),
        ("Met\n• Ilse\n• mara", "Met | • Ilse | • mara"),
        ("Ilse\tTarn\nMara\tOden", "Ilse Tarn | Mara Oden"),
        ("He visited New\nVelmora last week.", "He visited New Velmora last week ."),
        ("**It rained.** *Then* it stopped.", "It rained . | Then it stopped ."),
        ("See no. 40593/04 and Art. 6. No. It fell.", "See no . 40593 / 04 and Art . 6 . | No . | It fell ."),
        ("他来了！她走了。", "他 来 了 ! | 她 走 了 。"),
    ],
)
def test_layout_ends_sentences(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize("width", [20, 30, 45, 72])
@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_hard_wrapped_prose_runs_on(width, case):
    text = case(f"{PROSE} {PROSE}")
    assert read(textwrap.fill(text, width)) == read(text)


def test_a_written_sentence_keeps_its_own_marks():
    text = '<p><b>It rained.</b> <a href="a b">Then</a> it stopped.</p>\n<p>**Fine.** *Yes*</p>'
    assert [text[start:end] for start, end in sentence_spans(text)] == [
        "<p><b>It rained.</b>",
        '<a href="a b">Then</a> it stopped.</p>',
        "<p>**Fine.**",
        "*Yes*</p>",
    ]


def test_a_very_long_run_costs_only_itself():
    words, spans = Tokenizer()(f"Tarn {'x' * 20_000} Gas").all_words()
    assert words == ["Tarn", "x" * 100, "Gas"]
    assert spans == [(0, 4), (5, 20_005), (20_006, 20_009)]


def test_turkish_letters_fold_together():
    assert fold_case("ÇELİKOR") == fold_case("Çelikor")
    assert fold_case("IŞIK") == fold_case("ışık")
    assert fold_case("İzvelik") == fold_case("izvelik")


def full_width(word):
    return "".join(chr(ord(char) + 0xFEE0) if char.isascii() else char for char in word)


SPELLINGS = [
    str,
    full_width,
    lambda word: unicodedata.normalize("NFD", word),
    lambda word: word.replace("fi", "\ufb01"),
    lambda word: f"{word[0]}\u00ad{word[1:]}",
    lambda word: "".join(f"&#{ord(char)};" for char in word),
    lambda word: f"{word[0]}<i>{word[1:-1]}</i>{word[-1]}",
]
MARKS = [("", ""), ("**", "**"), ("_", "_"), ("<b>", "</b>"), ("[", "](http://x.org/a)"), ('<a href="/x y">', "</a>")]
SPACES = [" ", "\n", "\r\n", "\u00a0", " <br> ", "\n\n", "\n\n# ", "\n- ", " <!-- x --> ", "<div>"]
WORDS = st.sampled_from(["Velmora", "field", "Zoë", "서울에", "CD28", "Ёлка", "400"])


@given(st.lists(st.tuples(WORDS, *map(st.sampled_from, (SPELLINGS, MARKS, SPACES))), max_size=12))
def test_in_a_respelled_text_every_offset_points_at_its_word(parts):
    text = ""
    expected = []
    for word, spell, (opening, closing), space in parts:
        text += f" {opening}" if text[-1:] != "\n" else opening
        expected.append((len(text), len(text) + len(spell(word))))
        text += f"{spell(word)}{closing} {space}"
    assert Tokenizer()(text).all_words() == ([word for word, *_ in parts], expected)


PIECES = [*"ab Z1.*_`~[]()<>&;#|-\\!\n\r\t\u00ad\u0301\u2026\ufb01", "**", "<b>", "</b>", "<!--", "-->", "](/x)", "---"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_spans_in_order_that_start_and_end_with_their_words(text):
    words, spans = Tokenizer()(text).all_words()
    assert spans == sorted(spans)
    for word, (start, end) in zip(words, spans, strict=True):
        written = normal_form(html.unescape(text[start:end]))
        assert word[0] in written
        assert word[-1] in written
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert "".join("".join(sentences).split()) == "".join(text.split())


@given(st.lists(st.sampled_from([*"ab 1[]()<>&;#/!?:", "&lt;", "<b>", "](/x)", "[[", "]]"]), max_size=12).map("".join))
def test_the_quick_test_for_plain_text_misses_no_markup(text):
    quick = steps.plain_text(text).text
    with patch.object(steps, "is_plain", return_value=False):
        assert steps.plain_text(text).text == quick
