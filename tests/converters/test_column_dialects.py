"""Column files with brackets, section markers, a character a row, or declared columns."""

import pytest

from tests.converters.samples import conll_2012, save

ANA = [("PER", "Ana Rue")]
BRACKETS = conll_2012(("Ana Rue left", "(PER* *) *"))


@pytest.mark.parametrize(
    "content",
    [
        BRACKETS.replace("  ", "\t"),
        "".join(line for line in BRACKETS.splitlines(True) if line[0] != "#"),
        "Ana NNP (S(NP* (PER* - (A0*\nRue NNP *) *) - *)\nleft VBD (VP*)) * leave (V*)\n",
        "1\tAna\t(PER*\n2\tRue\t*)\n3\tleft\t*\n",
    ],
)
def test_brackets_are_found_in_other_layouts(converted, content):
    result = converted(save({"a.conll": content}))
    assert result.summary.startswith("conll-2012: ")
    assert result.tokens == ["Ana Rue left"]
    assert result.texts == ANA


@pytest.mark.parametrize(
    ("cells", "cause"), [("(PER* * *", ":6: the mention of type PER is not"), ("* *) *", ":7: '*)' closes no")]
)
def test_an_unmatched_bracket_costs_its_sentence(cli, converted, cells, cause):
    path = save({"a.conll": conll_2012(("Ana Rue left", "(PER* *) *"), ("Tom Rue left", cells))})
    assert cause in cli.fails("convert", path, "-o", "-")
    assert converted(path, "--on-error", "skip").texts == ANA


def test_a_release_gives_each_document_once(cli, converted):
    skeleton = conll_2012(("[WORD] [WORD]", "(PER* *)"))
    save({"d.v4_gold_conll": BRACKETS, "d.v4_auto_conll": BRACKETS, "d.v4_gold_skel": skeleton}, "in")
    assert converted("in").texts == ANA
    assert "skeleton" in cli.fails("convert", "in/d.v4_gold_skel", "-o", "-")


def test_a_column_of_dashes_is_no_annotation(converted):
    assert "entities" not in converted(save({"a.conll": conll_2012(("Ana left", "- -"))})).records[0]


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_markers_end_sentences_and_name_documents(converted, separator):
    rows = ["<s>", "Ana B-PER", "<pb>", "Rue I-PER", "<g/>", ", O", "</s>", "<s>", "<br> O", "</s>", "</doc>"]
    content = '<doc id="7" lang="en">\n' + "".join(row.replace(" ", separator) + "\n" for row in rows)
    result = converted(save({"a.conll": content}))
    assert result.tokens == ["Ana Rue ,", "<br>"]
    assert result.texts == ANA
    assert [record["doc_id"] for record in result.records] == ["7", "7"]
    assert "8 rows that only mark a section" in result.summary


@pytest.mark.parametrize("space", [" ", "", "\u3000"])
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_space_rows_give_characters_their_text(converted, separator, space):
    rows = [("한", "B-PS"), (space, "I-PS"), ("윤", "I-PS"), ("은", "O"), (space, "O"), ("#", "O"), ('"', "O")]
    header = "## 컬럼명 : CHAR\tNE_TAG\n## klue-1\tB-boy <한 윤:PS>\n"
    content = header + "".join(separator.join(row) + "\n" for row in rows) + f"\n네{separator}O\n.{separator}O\n"
    result = converted(save({"a.tsv": content}))
    assert [record["text"] for record in result.records] == ['한 윤은 #"', "네."]
    assert result.texts == [("PS", "한 윤")]


@pytest.mark.parametrize(
    ("names", "row", "pos"),
    [
        ("ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC X:NE", "{n} {word} a N Np _ 0 root _ _ {tag}", "N"),
        ("LEMMA FORM UPOS XPOS X:NE", "a {word} _ Np {tag}", "Np"),
        ("FORM LEMMA X:NE", "{word} a {tag}", None),
    ],
)
def test_conllu_plus_declares_its_columns(converted, names, row, pos):
    words = [("Ana", "B-PER"), ("Rue", "I-PER"), ("left", "O")]
    rows = [row.replace(" ", "\t").format(n=n, word=word, tag=tag) for n, (word, tag) in enumerate(words, 1)]
    path = save({"a.conllup": "\n".join([f"# global.columns = {names}", "# text = Ana Rue left", *rows])})
    result = converted(path)
    assert result.texts == ANA
    assert result.records[0].get("pos") == (pos and [pos] * 3)
    assert converted(path, "--field", "tags=X:NE").records == result.records


def test_conllu_plus_may_number_its_mentions(cli, converted):
    rows = "1 Bank N 1:ORG\n2 of P 1\n3 Orun N 1;2:GPE\n4 fell V *\n".replace(" ", "\t")
    content = f"# global.columns = ID FORM UPOS RONEC:CLASS\n# sent_id = 1\n{rows}"
    assert converted(save({"a.conllup": content})).texts == [("ORG", "Bank of Orun"), ("GPE", "Orun")]
    assert "a.conllup:6: '3' neither" in cli.fails("convert", save({"a.conllup": content.replace("*", "3")}), "-o", "-")


@pytest.mark.parametrize("coloured", ["# global.columns = LEMMA FORM X:NE", "global.columns", "FORM", "B-PER", "Ana"])
@pytest.mark.parametrize("codes", ["\x1b[32m{}\x1b[0m", "\x1b[01;31m\x1b[K{}\x1b[m\x1b[K"])
def test_colour_codes_change_nothing(converted, coloured, codes):
    content = "# global.columns = LEMMA FORM X:NE\nana\tAna\tB-PER\nrue\tRue\tI-PER\nleave\tleft\tO\n"
    result = converted(save({"a.conllup": content.replace(coloured, codes.format(coloured))}))
    assert result.texts == ANA
    assert result.records[0]["tokens"] == ["Ana", "Rue", "left"]
