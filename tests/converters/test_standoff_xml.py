"""XML whose elements point into a text by offsets, in the shapes of several corpora and tools."""

from pathlib import Path

import pytest

from nnertk.converters.formats import standoff_xml
from nnertk.io.source import list_sources
from tests.converters.samples import FIXTURES, SAMPLES, save

BOTH = [("PER", "Ana Rue"), ("LOC", "Orun")]


def note(tags, text="Ana Rue left Orun."):
    return f"<note>\n<TEXT><![CDATA[{text}]]></TEXT>\n<TAGS>\n{tags}\n</TAGS>\n</note>"


def ddi(entities, text="Ana Rue left Orun."):
    return f'<document id="d"><sentence id="s0" text="{text}">{entities}</sentence></document>'


PER = '<NAME start="0" end="7" text="Ana Rue" TYPE="PER"/>'
KINDS = {
    "MAE": note('<PER id="P0" spans="0~7" text="Ana Rue"/><LOC spans="13~17" text="Orun"/><LINK fromID="P0"/>'),
    "counted CRLF": note(PER + '<NAME start="14" end="18" text="Orun" TYPE="LOC"/>', "Ana Rue\r\nleft Orun."),
    "UTF-16": note(PER + '<NAME start="13" end="17" text="Orun" TYPE="LOC"/>', "Ana Rue 🙂🙂 Orun."),
    "bare ampersand": note(PER + '<NAME start="13" end="17" text="Orun" TYPE="LOC" comment="a & b"/>'),
    "text past the first bytes": note(
        PER + '<NAME start="13" end="17" text="Orun" TYPE="LOC"/>', "Ana Rue left Orun." + " " * 70_000
    ),
    "exclusive ranges": ddi(
        '<entity charOffset="0-7" type="PER" text="Ana Rue"/><entity charOffset="13-17" type="LOC" text="Orun"/>'
        '<analyses><tokenization><token charOffset="0-3" text="Ana" POS="N"/></tokenization></analyses>'
    ),
    "from and to": "<sentences><sentence><text>Ana Rue left Orun.</text><Opinions>"
    '<Opinion target="Ana Rue" category="PER" from="0" to="7"/>'
    '<Opinion target="Orun" category="LOC" from="13" to="17"/>'
    '<Opinion target="NULL" category="LOC" from="0" to="0"/></Opinions></sentence></sentences>',
    "sections by id": '<Label><Text><Section id="S1">Ana Rue left.</Section><Section id="S2">In Orun.</Section></Text>'
    '<Mentions><Mention id="M1" section="S1" type="PER" start="0" len="7" str="Ana Rue"/>'
    '<Mention id="M2" section="S2" type="LOC" start="3" len="4" str="Orun"/></Mentions></Label>',
    "children": "<data><title>A trip</title><text>Ana Rue left Orun.</text><annotations>"
    "<entity><span>0,7</span><type>PER</type></entity>"
    "<entity><start>13</start><end>17</end><label>LOC</label></entity></annotations></data>",
    "offsets in the document": '<doc><s offset="0" text="Ana Rue left."><e offset="0" len="7" type="PER">Ana Rue</e>'
    '</s><s offset="14" text="In Orun."><e offset="17" len="4" type="LOC">Orun</e></s></doc>',
    "GATE": '<GateDocument><TextWithNodes><Node id="0"/>Ana Rue<Node id="7"/> left <Node id="13"/>Orun<Node id="17"/>'
    '</TextWithNodes><AnnotationSet><Annotation Id="1" Type="PER" StartNode="0" EndNode="7"/>'
    '<Annotation Id="2" Type="Token" StartNode="13" EndNode="17"/>'
    '<Annotation Id="3" Type="LOC" StartNode="13" EndNode="17"/></AnnotationSet></GateDocument>',
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_detected(converted, kind):
    result = converted(save({"a.xml": KINDS[kind]}))
    assert result.summary.startswith("standoff-xml: ")
    assert result.texts == BOTH
    assert "title" not in " ".join(result.tokens)


@pytest.mark.parametrize(
    ("choice", "expected"), [("span", ["alpha and beta cells"]), ("split", ["alpha", "cells"]), ("drop", [])]
)
@pytest.mark.parametrize(
    "mention",
    [
        '<entity charOffset="0-4;15-19" type="X" text="alpha cells"/>',
        '<X spans="0~5,15~20" text="alpha ... cells"/>',
        '<Mention type="X" start="0,15" len="5,5" str="alpha and beta cells"/>',
    ],
)
def test_a_mention_may_have_gaps(converted, mention, choice, expected):
    result = converted(save({"a.xml": ddi(mention, "alpha and beta cells")}), "--discontinuous", choice)
    assert [text for _, text in result.texts] == expected


def test_fields_name_what_is_not_detected(cli, converted):
    path = save({"a.xml": '<r key="k"><said>Ana Rue left</said><hit a="0" z="7" sort="PER"/><miss a="8" z="12"/></r>'})
    cli.fails("convert", path, "-o", "-")
    fields = ["text=said", "entities=hit", "start=a", "end=z", "type=sort", "id=key"]
    result = converted(path, *(f"--field={field}" for field in fields))
    assert result.texts == BOTH[:1]
    assert result.records[0]["doc_id"] == "k"
    assert "<miss> with offsets, not read" in result.summary
    assert converted(save({"b.xml": note(PER)}), "--field", "type=.").texts == [("NAME", "Ana Rue")]
    assert "no element has" in cli.fails("convert", "b.xml", "--field", "entities=nome", "-o", "-")


def test_ends_with_no_text_to_check_them_are_not_guessed(cli, converted):
    path = save({"a.xml": ddi('<entity charOffset="0-6" type="PER"/>')})
    assert "--ends inclusive" in cli.fails("convert", path, "-o", "-")
    assert converted(path, "--ends", "inclusive").texts == BOTH[:1]


@pytest.mark.parametrize(
    ("tag", "cause"),
    [
        ('<NAME start="12" end="15" text="Orun" TYPE="LOC"/>', "the annotation says 'Orun'"),
        ('<NAME start="x" end="17" TYPE="LOC"/>', "not whole numbers"),
        ('<NAME start="13" end="99" TYPE="LOC"/>', "out of range"),
        ('<entity start="13" end="17"/>', "has no type"),
    ],
)
def test_a_faulty_mention_has_its_line_and_costs_only_itself(cli, converted, tag, cause):
    path = save({"a.xml": note(f"{PER}\n{tag}")})
    message = cli.fails("convert", path, "-o", "-")
    assert "a.xml:5: " in message
    assert cause in message
    assert converted(path, "--on-error", "skip").texts == BOTH[:1]


def test_tags_for_the_whole_text_are_counted(converted):
    result = converted(save({"a.xml": note(PER + '<NAME TYPE="PER"/><MOOD spans="-1~-1"/>')}))
    assert "2 dropped: no offsets" in result.summary


def test_a_file_with_no_mention_is_a_negative_example_only_beside_others(converted):
    save({"a.xml": note(""), "b.xml": note(PER)}, "in")
    assert [len(record["entities"]) for record in converted("in").records] == [0, 1]
    assert "entities" not in converted("in/a.xml").records[0]


def test_no_other_xml_is_claimed():
    for name in ("genia", "ace", "kbp", "kbp table", "bioc", "inline-xml", "xmi"):
        save(SAMPLES[name], Path("in", name))
    save({"diary.xml": '<diary><text>Rest</text><event start="2031-05-03" end="2031-05-04"/></diary>'}, "in")
    files = [path for folder in (Path("in"), FIXTURES) for path in folder.rglob("*.xm?")]
    assert [path for path in files if standoff_xml.fits(*list_sources(path))] == []
