"""UIMA's XMI: layers, units, and the archives that INCEpTION exports."""

import io
import zipfile

import pytest

from tests.converters.samples import save, xmi

TEXT = "Ana left Orun"
TYPE_SYSTEM = '<typeSystemDescription xmlns="http://uima.apache.org/resourceSpecifier"><types/></typeSystemDescription>'
ANA = ("ner:NamedEntity", 0, 3, 'value="PER"')
ORUN = ("ner:NamedEntity", 9, 13, 'value="LOC"')


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def work(user, *annotations):
    return zipped({f"{user}.xmi": xmi(TEXT, *annotations), "TypeSystem.xml": TYPE_SYSTEM})


def test_its_own_sentences_tokens_and_tags_are_kept(converted):
    tokens = [("seg:Token", *span) for span in [(0, 2), (3, 10), (11, 15)]]
    sentences = [("seg:Sentence", 0, 10), ("seg:Sentence", 11, 15)]
    tag = ("pos:POS", 3, 10, 'PosValue="NNP"')
    content = xmi("🙂 Ana-Rue left", *tokens, *sentences, tag, ("ner:Person", 3, 6))
    result = converted(save({"a.xmi": content}))
    assert result.tokens == ["🙂 Ana -Rue", "left"]
    assert result.texts == [("Person", "Ana")]
    assert result.records[0]["pos"] == ["_", "NNP", "NNP"]
    assert result.records[0]["text"] == "🙂 Ana-Rue"


def test_text_outside_its_tokens_is_not_lost(converted):
    content = xmi(TEXT, ("seg:Sentence", 0, 3), ("seg:Token", 0, 3), ORUN)
    assert converted(save({"a.xmi": content})).tokens == ["Ana", "left Orun"]


def test_what_java_writes_is_read(converted):
    content = xmi("A@B# Orun", ("ner:NamedEntity", 6, 10, 'value="LOC"'), version="1.1")
    content = content.replace("#", "&#55357;&#56898;").replace("@", "&#12;")
    assert converted(save({"a.xmi": content})).texts == [("LOC", "Orun")]


def test_the_only_custom_layer_is_read_and_relations_are_not(converted):
    name = ("custom:Name", 0, 3, 'kind="PER" sure="true" wikiID="Q1"')
    relation = ("custom:Link", 0, 3, 'Governor="2" Dependent="2" label="self"')
    assert converted(save({"a.xmi": xmi(TEXT, name, relation)})).texts == [("PER", "Ana")]


def test_a_feature_may_have_several_values(converted):
    content = xmi(TEXT, ("custom:Name", 9, 13, "@")).replace("@/>", "><tag>LOC</tag><tag>ORG</tag></custom:Name>")
    assert converted(save({"a.xmi": content})).texts == [("LOC", "Orun"), ("ORG", "Orun")]


def test_several_custom_layers_need_a_choice(cli, converted):
    save({"a.xmi": xmi(TEXT, ("custom:Actor", 0, 3, 'role="PER"')), "b.xmi": xmi(TEXT, ("custom:Place", 9, 13))}, "in")
    assert "Actor.role" in cli.fails("convert", "in", "-o", "-")
    by_feature = converted("in", "--field", "type=role")
    assert by_feature.texts == [("PER", "Ana")]
    assert "the layer Place, which is not read" in by_feature.summary
    by_layer = converted("in", "--field", "entities=actor", "--field", "entities=Place")
    assert by_layer.texts == [("Actor", "Ana"), ("Place", "Orun")]


def test_spans_that_are_no_mentions_are_counted(converted):
    content = xmi(TEXT, ANA, ("ner:NamedEntity", 4, 8), ("ner:NamedEntity", 4, 4, 'value="X"'), ORUN, members="2 3 4")
    result = converted(save({"a.xmi": content}))
    assert result.texts == [("PER", "Ana")]
    assert "4 mentions read = 1 written + 3 dropped" in result.summary


def test_a_file_with_no_layer_is_unannotated(converted):
    assert "entities" not in converted(save({"a.xmi": xmi(TEXT)})).records[0]


def test_an_offset_past_the_text_has_its_line(cli):
    path = save({"a.xmi": xmi(TEXT, ("ner:NamedEntity", 9, 99, 'value="LOC"'))})
    assert "a.xmi:4: the span 9-99" in cli.fails("convert", path, "-o", "-")


def test_a_documents_zip_is_read(converted):
    assert converted(save({"doc.zip": work("admin", ANA)})).texts == [("PER", "Ana")]
    save({"one.zip": work("admin", ANA), "two.zip": work("admin", ORUN)}, "in")
    assert len({record["doc_id"] for record in converted("in").records}) == 2


@pytest.mark.parametrize("is_unpacked", [False, True])
def test_a_project_gives_each_document_once(cli, converted, is_unpacked):
    files = {
        "exportedproject.json": '{"name": "trip", "layers": []}',
        "source/a.txt": TEXT,
        "source/b.conll": "Ana B-PER\nleft O\n",
        "annotation_ser/a.txt/kim.ser": b"\xac\xed\0\5",
        "annotation/a.txt/kim.zip": work("kim", ANA),
        "annotation/a.txt/lee.zip": work("lee", ORUN),
        "annotation/b.conll/INITIAL_CAS.zip": work("INITIAL_CAS"),
        "annotation/b.conll/kim.zip": work("kim", ORUN),
    }

    def project(name):
        save(files if is_unpacked else {"export.zip": zipped(files)}, name)
        return name

    assert "kim, lee" in cli.fails("convert", project("open"), "-o", "-")
    assert converted("open", "--annotator", "lee").texts == [("LOC", "Orun")]
    assert converted("open", "--merge", "union").texts == [("PER", "Ana"), ("LOC", "Orun")]
    files["curation/a.txt/CURATION_USER.zip"] = work("CURATION_USER", ANA)
    result = converted(project("curated"))
    assert [record["doc_id"] for record in result.records] == ["a.txt", "b.conll"]
    assert result.texts == [("PER", "Ana"), ("LOC", "Orun")]
