from pathlib import Path

import pytest

from nnertk.converters.formats import inline_xml
from nnertk.io.source import list_sources
from tests.converters.samples import EXPECTED, FIXTURES, SAMPLES, save


def saved(text):
    return save({"a.xml": text})


def test_references_are_decoded_and_comments_left_out(converted):
    result = converted(saved("<doc><s>R&amp;D<!-- <X>no</X> --> at <ORG>Z&#246;<![CDATA[&]]>Co</ORG>, ok</s></doc>"))
    assert result.records[0]["text"] == "R&D at Zö&Co, ok"
    assert [(e["text"], e["char_start"], e["char_end"]) for e in result.entities] == [("Zö&Co", 7, 12)]


def test_structure_ends_sentences_and_formatting_does_not(converted):
    body = "<p>A <b><drug>sal<sub>2</sub></drug></b><br/>dose</p><s>One. Said <TITLE>Dr</TITLE></s>"
    body += "<item><drug>iron</drug></item><p>No <drug>tin</drug></p>"
    result = converted(saved(f"<set><review><stars>5</stars><title>Pills</title>{body}</review></set>"))
    assert [r["text"] for r in result.records] == ["5", "Pills", "A sal2 dose", "One. Said Dr", "iron", "No tin"]
    assert result.texts == [("drug", "sal2"), ("TITLE", "Dr"), ("drug", "iron"), ("drug", "tin")]
    assert "<stars> outside running text" in result.summary


@pytest.mark.parametrize(
    ("markup", "type_"),
    [
        ('<ne class="PER">Ana</ne>', "PER"),
        ('<span label="PER">Ana</span>', "PER"),
        ('<name type="person">Ana</name>', "person"),
        ('<PER type="NAM">Ana</PER>', "PER"),
        ('<persName xmlns="urn:example"> <w>Ana</w> </persName>', "persName"),
    ],
)
def test_the_type_is_an_attribute_or_the_name(converted, markup, type_):
    assert converted(saved(f"<article><p>Hi {markup}</p></article>")).texts == [(type_, "Ana")]


def test_words_need_no_spaces_between_them(converted):
    path = saved('<text><s><ne type="ORG"><w>Vel</w><w>Bank</w></ne><w>fell</w></s></text>')
    assert converted(path).texts == [("ORG", "Vel Bank")]


def test_documents_need_no_common_root(converted):
    text = "<DOC><DOCNO> n1 </DOCNO>Hi <PER>Ana</PER></DOC>\n<DOC id='n2'>No</DOC>\n<DOC>Bye</DOC>\n"
    records = converted(saved(f'<?xml version="1.0"?>\n{text}')).records
    assert [(r["doc_id"], r["text"]) for r in records] == [("n1", "Hi Ana"), ("n2", "No"), ("a:3", "Bye")]
    assert converted(saved("Hi <PER>Ana</PER>."), "--from", "inline-xml").texts == [("PER", "Ana")]


def test_a_mention_may_hold_sentences_or_nothing(converted):
    result = converted(saved('<doc><ne type="W"><s>Go.</s><s>Now <PER>Ana</PER><LOC/></s></ne></doc>'))
    assert result.texts == [("W", "Go. Now Ana"), ("PER", "Ana")]
    assert "1 dropped: no visible text" in result.summary


def test_field_names_the_attribute_and_the_elements(cli, converted):
    path = saved('<doc>\nSee <ne cat="PER">Ana</ne> <note>sic</note> now</doc>')
    assert "a.xml:2: the mention has no type" in cli.fails("convert", path, "-o", "-")
    result = converted(path, "--field", "type=cat", "--field", "entities=NE")
    assert result.texts == [("PER", "Ana")]
    assert result.tokens == ["See Ana sic now"]
    assert "no such element" in cli.fails("convert", path, "--field", "entities=nee", "-o", "out.jsonl")


def test_broken_markup_and_entities_are_refused(cli):
    assert "a.xml:2: broken XML" in cli.fails("convert", saved("<doc>Hi <PER>Ana</PER>\n<LOC>Vel</doc>"), "-o", "-")
    save({"own.txt": "Vel"})
    declared = '<!DOCTYPE doc [<!ENTITY x SYSTEM "own.txt">]><doc>Hi <PER>Ana</PER> &x;</doc>'
    assert "never expanded" in cli.fails("convert", saved(declared), "-o", "-")


OTHER_XML = {
    "graph.ag.xml": '<AGSet><AG><Annotation type="entity"><Feature name="TYPE">PER</Feature></Annotation></AG></AGSet>',
    "readme.xml": "<html><body><p>See <code>data</code> here.</p></body></html>",
    "forum.xml": '<doc><post author="a">See <a href="x">this</a> <quote>and that</quote> <img src="y"/></post></doc>',
    "parsed.xml": "<root><sentence><tokens><token><word>Ana</word><NER>PER</NER></token></tokens></sentence></root>",
    "standoff.xml": '<doc><sentence><text>Ana</text><entity type="PER" start="0">Ana</entity></sentence></doc>',
}


def test_no_other_xml_is_claimed():
    for name in ("genia", "ace", "kbp", "kbp table", "bioc"):
        save(SAMPLES[name], Path("in", name))
    save(OTHER_XML, "in")
    files = [path for folder in (Path("in"), FIXTURES) for path in folder.rglob("*.xml")]
    assert len(files) > 10
    assert [path for path in files if inline_xml.fits(*list_sources(path))] == []


STANDOFF = {
    "empty elements": '<note><TEXT>Ana left.</TEXT><TAGS><NAME start="0" end="3" TYPE="PER"/></TAGS></note>',
    "text as an attribute": '<doc><sentence text="Ana left"><entity charOffset="0-2" type="PER"/></sentence></doc>',
    "after the text": '<doc><s>Ana left<entity start="0" end="3" type="PER"/></s><s>Hi <PER>Tom</PER></s></doc>',
    "quoting the text": OTHER_XML["standoff.xml"],
    "ace": '<doc><entity TYPE="PER"><extent><charseq START="0" END="2">Ana</charseq></extent></entity></doc>',
    "bioc": SAMPLES["bioc"][next(iter(SAMPLES["bioc"]))],
}


@pytest.mark.parametrize("flags", [[], ["--on-error", "skip"]])
@pytest.mark.parametrize("kind", STANDOFF)
def test_standoff_xml_is_refused(cli, kind, flags):
    message = cli.fails("convert", saved(STANDOFF[kind]), "--from", "inline-xml", *flags, "-o", "out.jsonl")
    assert "this is standoff XML" in message
    assert not Path("out.jsonl").exists()


def test_a_source_in_which_nothing_is_marked_is_no_gold(cli, converted):
    unmarked = "<note><text>Ana left.</text><found><from>0</from><to>3</to></found></note>"
    assert "no element marks a mention" in cli.fails("convert", saved(unmarked), "--from", "inline-xml", "-o", "-")
    save({"a.xml": "<doc>Nothing.</doc>", "b.xml": "<doc>Hi <PER>Ana</PER></doc>"}, "in")
    assert [len(record["entities"]) for record in converted("in").records] == [0, 1]


def test_inline_mentions_and_structure_may_have_offsets(converted):
    body = '<s start="0">Hi <pause start="2"/><PER start="3">Ana</PER></s><s><LOC start="7">Orun</LOC></s>'
    assert converted(saved(f"<doc>{body}</doc>"), "--from", "inline-xml").texts == [("PER", "Ana"), ("LOC", "Orun")]


@pytest.mark.parametrize("name", ["genia", "ace", "kbp"])
def test_a_package_is_read_whatever_xml_lies_beside_it(converted, name):
    save(SAMPLES[name] | {"graph.ag.xml": OTHER_XML["graph.ag.xml"]}, "in")
    assert converted("in", "--on-error", "skip").texts == EXPECTED[name]


def test_sgml_is_mended(converted):
    body = "<p><ENAMEX TYPE=ORG ALT='a=b c'>R&D Caf&eacute;</ENAMEX> fell < 5 &LR;<p>So <![CDATA[&lt;]]> &lt;"
    result = converted(save({"a.sgml": f"<DOC><TEXT>{body}</TEXT></DOC>"}))
    assert result.texts == [("ORG", "R&D Café")]
    assert [record["text"] for record in result.records] == ["R&D Café fell < 5 &LR;", "So &lt; <"]


def test_a_file_may_start_with_text(converted):
    assert converted(save({"a.txt": "Then <PER>Ana</PER> left.\n"})).texts == [("PER", "Ana")]


def test_only_the_names_of_tei_are_mentions(converted):
    header = "<teiHeader><author><persName>Ed</persName></author></teiHeader>"
    body = '<name type="org">Vel</name> <del>go</del><add>went</add> to <placeName type="x">Or\n<lb break="no"/>un'
    body += "</placeName> <choice><sic>wiht</sic><corr>with</corr></choice> <unclear>it</unclear><note>sic</note>"
    result = converted(saved(f'<TEI xmlns="urn:example">{header}<text><p>{body}</p></text></TEI>'))
    assert result.tokens == ["Vel went to Orun wiht it"]
    assert result.texts == [("org", "Vel"), ("placeName", "Orun")]


@pytest.mark.parametrize("markup", ['<EM CATEG="PER">Ana</EM>', '<mark data-entity="PER">Ana</mark>'])
def test_a_highlight_is_a_mention_if_it_has_a_type(converted, markup):
    assert converted(saved(f"<doc><p><em>Hi</em> <sc>to</sc> {markup}</p></doc>")).texts == [("PER", "Ana")]
