from pathlib import Path

import pytest

from tests.converters.samples import ace, save, without_tags

MAYOR = "[PER The mayor of [GPE Velmora]] spoke."


def test_extents_carry_their_heads_and_offsets_count_without_tags(converted):
    files = ace(MAYOR)
    save(files)
    outer, _ = converted("data").entities
    counted = without_tags(list(files.values())[1])
    assert counted[outer["char_start"] : outer["char_end"]] == outer["text"] == "The mayor of Velmora"
    assert counted[outer["head"]["char_start"] : outer["head"]["char_end"]] == outer["head"]["text"] == "Velmora"
    assert (outer["subtype"], outer["mention_type"], outer["class"]) == ("Sub", "NAM", "SPC")


def test_heads_on_request(converted):
    save(ace("[PER The old mayor] spoke."))
    (head,) = converted("data", "--heads").entities
    assert (head["text"], head["extent"]["text"]) == ("mayor", "The old mayor")


@pytest.mark.parametrize(
    ("marked", "mention"),
    [
        ("Then [ORG Rue &AMP; Harl] fell.", "Rue & Harl"),
        ("&Cx1f; a & b &#8226; [ORG Harl] fell.", "Harl"),
        ("A [ORG Harl\nand  Sons] van.", "Harl and Sons"),
        ('<QUOTE PREVIOUSPOST="one\ntwo"/> So [ORG Harl] fell.', "Harl"),
        ("The anti[ORG Harl]ites won.", "Harl"),
        ("😀 [ORG Harl] fell.", "Harl"),
        ("他去了[ORG 东方\n银行]。", "东方银行"),
    ],
)
def test_offsets_are_exact(converted, marked, mention):
    save(ace(marked))
    assert converted("data").texts == [("ORG", mention)]


def test_turns_end_sentences_and_an_unannotated_header_is_left_out(converted):
    save(ace("<TURN>\nhello [PER Ana]\n<TURN>\nhello back"))
    result = converted("data")
    assert result.tokens == ["hello Ana", "hello back"]
    assert "1 fields outside <TEXT>" in result.summary


@pytest.fixture
def passes(cli):
    for name, folder in [("A", "nw/timex2norm"), ("A", "nw/adj"), ("A", "nw/fp1"), ("B", "bn/ADJ"), ("C", "nw/fp1")]:
        save(ace(f"[PER {name} {folder}]", name, f"data/english/{folder}"))
    save(ace("[PER 王]", "D", "data/Chinese/nw/adj"))


@pytest.mark.parametrize(
    ("flags", "mentions", "note"),
    [
        ("", ["B bn/ADJ", "A nw/timex2norm"], "no timex2norm or adj pass, left out: C"),
        ("--pass adj", ["B bn/ADJ", "A nw/adj"], "2 documents read from adj"),
        ("--annotation fp1", ["A nw/fp1", "C nw/fp1"], "no fp1 pass, left out: B"),
        ("--genre BN", ["B bn/ADJ"], "3 documents of other languages or genres"),
        ("--language chinese", ["王"], "3 documents of other languages or genres"),
        ("--language all --genre nw", ["王", "A nw/timex2norm"], "1 documents of other languages or genres"),
    ],
)
def test_each_document_is_read_once(converted, passes, flags, mentions, note):
    result = converted("data", *flags.split())
    assert sorted(text for _, text in result.texts) == sorted(mentions)
    assert note in result.summary


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--genre nww", "Did you mean 'nw'"), ("--pass fp2", "what is there: adj"), ("--pass ere", "no such pass")],
)
def test_a_choice_that_leaves_nothing_is_refused(cli, passes, flags, message):
    assert message in cli.fails("convert", "data", "-o", "-", *flags.split())


def test_a_missing_text_stops_or_is_counted(cli, converted):
    save(ace(MAYOR, "A") | ace(MAYOR, "B"))
    next(Path().rglob("A.sgm")).unlink()
    assert "A.apf.xml: its text, A.sgm, is missing" in cli.fails("convert", "data", "-o", "-")
    assert "2 dropped: source document missing" in converted("data", "--on-error", "skip").summary


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</document>", "", "broken XML"),
        ('START="', 'START="x', "not a whole number"),
        (' TYPE="GPE"', "", "<entity> has no TYPE"),
        ('END="', 'END="9', "out of range"),
        ("<source_file>", '<!DOCTYPE a [<!ENTITY x SYSTEM "secret.txt">]><source_file>&x;', "never expanded"),
    ],
)
def test_a_broken_annotation_stops_or_is_counted(cli, converted, old, new, message):
    apf = save(ace(MAYOR, "A") | ace(MAYOR, "B") | {"secret.txt": "secret"})
    apf.write_text(apf.read_text().replace(old, new))
    error = cli.fails("convert", "data", "-o", "-")
    assert "A.apf.xml:" in error
    assert message in error
    assert "--on-error skip" in error
    result = converted("data", "--on-error", "skip")
    assert len(result.texts) == 2
    assert "1 broken records or files" in result.summary or "+ 2 dropped" in result.summary
