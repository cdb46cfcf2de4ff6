from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from tests.converters.samples import edl, ere, forum, save

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
both_kinds = pytest.mark.parametrize("package", [ere, edl])


@both_kinds
def test_offsets_count_markup_and_references(converted, package):
    files = package(forum('See <a href="x?a=1&amp;b">this</a> on [ORG Rue &amp; Harl].'))
    save(files)
    (record,) = converted("data").records
    (entity,) = record["entities"]
    source = list(files.values())[1]
    assert record["text"] == "See this on Rue & Harl."
    assert source[entity["char_start"] : entity["char_end"]] == "Rue &amp; Harl"
    assert [source[start:end] for start, end in record["offsets"]][:5] == ["See", "this", "on", "Rue", "&amp;"]


@both_kinds
def test_nested_quotes_are_left_out_and_their_mentions_counted(converted, package):
    save(package(forum('<quote orig_author="x">a <quote>[PER Ana]</quote> [PER Tom]</quote>\n[PER Zoë] agrees.')))
    result = converted("data")
    assert result.tokens == ["Zoë agrees ."]
    assert "2 dropped: inside a quote" in result.summary


@both_kinds
@pytest.mark.parametrize("counted", [True, False])
def test_a_declaration_may_be_counted_or_not(converted, package, counted):
    files = package(DECLARATION * counted + forum("[PER Ana] left."))
    save(files)
    if not counted:
        save({name: DECLARATION + text for name, text in files.items() if "source" in name})
    assert converted("data").texts == [("PER", "Ana")]


def test_titles_are_dropped_and_quotation_marks_are_not_csv(converted):
    save(edl(forum('[TTL Mayor] [PER "Red" Rue] and [ORG "Harl] met.')))
    result = converted("data")
    assert result.texts == [("PER", '"Red" Rue'), ("ORG", '"Harl')]
    assert "1 dropped: title (TTL)" in result.summary


def test_several_packages_in_one_call(converted):
    post = forum("[PER Ana] left.")
    save(ere(post, "ENG_1", "one") | ere(post, "ENG_1", "two") | ere(post, "ENG_2", "two") | ere(post, "SPA_3", "two"))
    save({"two/source/ENG_4.xml": "<doc>Unannotated.</doc>"})
    result = converted("one", "two")
    assert [record["doc_id"] for record in result.records] == ["ENG_1", "ENG_2"]
    for note in ("repeated in a later package", "in another language", "1 source documents without annotation"):
        assert note in result.summary
    assert [record["doc_id"] for record in converted("two", "--language", "spanish").records] == ["SPA_3"]


def test_a_source_may_have_several_ere_files(converted):
    first, source = ere("[PER Ana] met Tom.").values()
    second, _ = ere("Ana met [PER Tom].").values()
    save({"p/ere/d_0-3.rich_ere.xml": first, "p/ere/d_4-12.rich_ere.xml": second, "p/source/d.cmp.txt": source})
    (record,) = converted("p").records
    assert record["doc_id"] == "d"
    assert len(record["entities"]) == 2


def test_a_source_may_be_ltf(converted):
    table, source = edl(forum("[PER Ana] &amp; [PER Tom] left.")).values()
    segments = "".join(
        f'<SEG start_char="{source.index(line)}"><ORIGINAL_TEXT>{escape(line)}</ORIGINAL_TEXT></SEG>'
        for line in source.splitlines()
    )
    save({"p/gold.tab": table, "p/ENG_DF_1.df.ltf.xml": f"<LCTL_TEXT><DOC><TEXT>{segments}</TEXT></DOC></LCTL_TEXT>"})
    result = converted("p")
    assert result.tokens == ["Ana & Tom left ."]
    assert len(result.texts) == 2


@both_kinds
def test_a_changed_source_stops_or_is_counted(cli, converted, package):
    save(package(forum("[PER Ana] met [PER Tom].")))
    source = next(Path().rglob("ENG_DF_1.xml"))
    source.write_text(source.read_text().replace("met", "has met"))
    assert "3: the offsets give 'met', but the annotation says 'Tom'" in cli.fails("convert", "data", "-o", "-")
    result = converted("data", "--on-error", "skip")
    assert result.texts == [("PER", "Ana")]
    assert "1 dropped: offsets do not match" in result.summary


@both_kinds
def test_a_missing_source_stops_or_is_counted(cli, converted, package):
    save(package(forum("[PER Ana] left."), "ENG_1", "a") | package(forum("[PER Tom] left."), "ENG_2", "b"))
    next(Path().rglob("ENG_1.xml")).unlink()
    assert "1: the source document ENG_1 is missing" in cli.fails("convert", "a", "b", "-o", "-")
    assert "2 dropped: source document missing" in converted("a", "b", "--on-error", "skip").summary


def test_a_broken_row_gets_its_line(cli):
    table = save(edl(forum("[PER Ana] left.")))
    table.write_text(table.read_text() + "LDC M3 Ana\n")
    assert "gold.tab:3: this is not a row" in cli.fails("convert", "data", "-o", "-")


def test_an_id_may_end_as_a_part_does(converted):
    save(ere("[PER Ana] left.", "news_2015-03"))
    assert converted("data").records[0]["doc_id"] == "news_2015-03"
