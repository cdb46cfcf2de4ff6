"""PubTator, BioC and BioNLP."""

import json
from pathlib import Path

import pytest

from tests.converters.samples import SAMPLES, array, bioc_annotation, bioc_xml, lines, save

PUBTATOR = (
    "1|t|Voles. A|t|B survey\n1|a|Marsh fever spread.\n"
    "1\t0\t5\tVoles\tSpecies\t\n1\t20\t31\tMarsh fever\tDisease\tD1\n\n"
    "2|t|Goat pox\n2|a|\n2\t0\t8\tGoat pox\tDisease\tD2|D3\n\n"
)


def test_pubtator_has_a_title_of_its_own_sentences_and_lines_of_any_width(converted):
    more = "2\t0\t4\tGoat\tSpecies\n2\t5\t8\tpox\tDisease\tD4\tpox\n2\tCID\tD2\tD3\n2\tBind\t65\t66\tNovel\n"
    result = converted(save({"a.txt": "\n" + PUBTATOR.replace("\n\n", "\n") + more}))
    assert [r["text"] for r in result.records] == ["Voles.", "A|t|B survey", "Marsh fever spread.", "Goat pox"]
    assert [record["doc_id"] for record in result.records] == ["1", "1", "1", "2"]
    found = [(entity["text"], entity["char_start"], entity.get("identifier")) for entity in result.entities]
    assert found[:2] == [("Voles", 0, None), ("Marsh fever", 20, "D1")]
    assert found[2:] == [("Goat", 0, None), ("Goat pox", 0, "D2|D3"), ("pox", 5, "D4")]
    assert "2 relations" in result.summary


def test_pubtator_comes_back_byte_for_byte(cli):
    assert cli("convert", save({"a.txt": PUBTATOR}), "--to", "pubtator", "-o", "-").out == PUBTATOR


def test_spaces_after_a_pubtator_title_may_be_counted_or_not(converted):
    for start in (4, 5):
        path = save({"a.txt": f"1|t|Pox \n1|a|Goats\n1\t{start}\t{start + 5}\tGoats\tS\n"})
        assert converted(path).texts == [("S", "Goats")]


def test_pubtator_is_written_without_what_would_part_its_lines(cli, converted):
    save({"a.jsonl": lines({"id": "a|b", "text": "Ana\r\nof\tthe\nBank", "label": [[0, 16, "x\ty"]]})})
    assert "written as _" in cli("convert", "a.jsonl", "--to", "pubtator", "-o", "out.txt").err
    assert Path("out.txt").read_text() == "a_b|t|Ana \na_b|a|of the Bank\na_b\t0\t16\tAna  of the Bank\tx_y\t\n\n"
    assert converted("out.txt").texts == [("x_y", "Ana of the Bank")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t20\t31", "\t19\t30", "a.txt:4: the offsets give 'Marsh feve'"),
        ("\t20\t31", "\t20\t3l", "a.txt:4: this is not a line of PubTator"),
        ("1\t20", "9\t20", "a.txt:4: the line has the id '9'"),
        ("2|t|Goat pox\n", "", "a.txt:6: the document does not start with its title"),
    ],
)
def test_a_pubtator_fault_is_placed_or_skipped(cli, converted, old, new, message):
    save({"a.txt": PUBTATOR.replace(old, new)})
    assert message in cli.fails("convert", "a.txt", "-o", "-")
    assert len(converted("a.txt", "--on-error", "skip").texts) == 2


@pytest.fixture(params=["xml", "json"])
def bioc(request):
    """Saves documents as one line of either kind."""

    def write(*documents):
        text = bioc_xml(*documents) if request.param == "xml" else json.dumps({"documents": documents})
        return save({f"a.{request.param.upper()}": text.replace("\n", "")})

    return write


def test_bioc_has_annotations_at_every_level_and_any_gaps(converted, bioc):
    sentences = [
        {"offset": 40, "text": "St. Ana. Ltd", "annotations": [bioc_annotation("ORG", "Ana", (44, 3))]},
        {"offset": 52, "text": "pox & fever"},
    ]
    title = {"offset": 3, "infons": {"type": "title"}, "text": "Goats"}
    body = {"offset": 40, "sentences": sentences, "annotations": [bioc_annotation("D", "pox", (52, 3))]}
    relations = [{"infons": {"type": "Association"}}]
    document = {"passages": [title, body], "annotations": [bioc_annotation("S", "Goats", (3, 5))]}
    result = converted(bioc(document | {"id": "d", "relations": relations}, {"id": "empty"}))
    assert [record["text"] for record in result.records] == ["Goats", "St. Ana. Ltd", "pox & fever"]
    assert [(e["type"], e["char_start"]) for e in result.entities] == [("S", 3), ("ORG", 44), ("D", 52)]
    assert "1 relations" in result.summary
    assert "without text, left out: empty" in result.summary


@pytest.mark.parametrize("offset", [0, 10**11])
def test_a_bioc_passage_that_does_not_fit_moves_with_its_mentions(converted, bioc, offset):
    second = {"offset": offset, "text": "A pox", "annotations": [bioc_annotation("D", "pox", (offset + 2, 3))]}
    result = converted(bioc({"id": "d", "passages": [{"offset": 0, "text": "Goats"}, second]}))
    assert [(e["text"], e["char_start"]) for e in result.entities] == [("pox", 8)]
    assert "moved with their mentions" in result.summary


def one_passage(*annotations):
    return {"id": "d", "passages": [{"offset": 0, "text": "lung or skin cancer", "annotations": annotations}]}


@pytest.mark.parametrize("spelling", ["lung cancer", "lung or skin cancer"])
def test_several_bioc_locations_are_a_mention_with_gaps(converted, bioc, spelling):
    path = bioc(one_passage(bioc_annotation("D", spelling, (13, 6), (0, 4)), bioc_annotation("Topic", "")))
    assert converted(path).texts == [("D", "lung cancer")]
    result = converted(path, "--discontinuous", "split")
    assert result.texts == [("D", "lung"), ("D", "cancer")]
    assert "1 dropped: no location" in result.summary


def test_bioc_faults_and_another_infon(cli, converted, bioc):
    path = bioc(one_passage(bioc_annotation("D", "lung", (0, 4)) | {"infons": {"class": "Organ"}}))
    assert "--field type=NAME. It has: class" in cli.fails("convert", path, "-o", "-")
    assert converted(path, "--field", "type=class").texts == [("Organ", "lung")]
    named = [] if path.suffix == ".XML" else ["--from", "bioc"]
    assert "bioc has no role 'text'" in cli.fails("convert", path, *named, "--field", "text=x", "-o", "-")
    shifted = bioc(one_passage(bioc_annotation("D", "lung", (1, 4))))
    assert "the offsets give 'ung'" in cli.fails("convert", shifted, "-o", "-")
    broken = bioc({"id": "x", "passages": [{"offset": "ten"}]}, one_passage(bioc_annotation("D", "lung", (0, 4))))
    assert "offset" in cli.fails("convert", broken, "-o", "-")
    assert converted(broken, "--on-error", "skip").texts == [("D", "lung")]


@pytest.mark.parametrize("layout", [lines, array, lambda document: array({"documents": [document]})])
def test_bioc_json_need_not_be_one_collection(converted, layout):
    path = save({"a.json": layout(one_passage(bioc_annotation("D", "lung", (0, 4))))})
    assert converted(path).texts == [("D", "lung")]


def test_bioc_xml_streams_within_its_guards(cli, converted, monkeypatch):
    document = one_passage(bioc_annotation("D", "lung", (0, 4)))
    monkeypatch.setattr("nnertk.converters.markup.xml.HEAD_BYTES", 100)
    assert len(converted(save({"a.xml": bioc_xml(document, document, document)})).texts) == 3
    assert "a.xml:5: broken XML" in cli.fails("convert", save({"a.xml": bioc_xml(document)[:-18]}), "-o", "out.jsonl")
    declared = bioc_xml(document).replace('SYSTEM "BioC.dtd"', '[<!ENTITY x SYSTEM "own.txt">]').replace("skin", "&x;")
    assert "never expanded" in cli.fails("convert", save({"a.xml": declared, "own.txt": "skin"}), "-o", "out.jsonl")
    monkeypatch.setattr("nnertk.converters.markup.xml.MAX_ELEMENT_BYTES", 150)
    assert "larger than the limit" in cli.fails("convert", save({"a.xml": bioc_xml(document)}), "-o", "out.jsonl")
    assert not Path("out.jsonl").exists()


def test_bionlp_reads_a1_and_a2_but_for_the_triggers(converted):
    answers = "T1\tFall 4 8\tfell\nT2\tHabitat 12 15\tgut\nE1\tFall:T1 Site:T2\n*\tEquiv T0 T8\n"
    files = {"a.txt": "Pox fell in gut", "a.a1": "T0\tBacteria 0 3\tPox\n", "a.a2": answers}
    save(files | {"b.a1": "", "b.txt": "No."}, "in")
    result = converted("in")
    assert result.texts == [("Bacteria", "Pox"), ("Habitat", "gut")]
    assert result.records[-1]["entities"] == []
    assert "1 event triggers" in result.summary
    assert converted("in/a.a1").texts == result.texts
    assert converted("in/a.a2").texts == result.texts


@pytest.mark.parametrize("given", [{"a.a1": "T1\tTitle 0 10\tPox in gut\n"}, {}], ids=["with a1", "without"])
def test_bionlps_ner_tasks_have_their_mentions_in_a2(converted, given):
    answers = "T2\tHabitat 7 10\tgut\nT3\tExp 0 10\tPox in gut\t0 3\tPox\n"
    save({"a.txt": "Pox in gut", "a.a2": answers} | given, "in")
    assert converted("in").texts == [("Exp", "Pox in gut"), ("Habitat", "gut")]


def test_a_bionlp_test_set_is_unannotated(converted):
    save({"a.txt": "Pox in gut", "a.a1": "T1\tTitle 0 10\tPox in gut\n"}, "in")
    assert "entities" not in converted("in").records[0]


ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
TITLE = f"Zoë on TNF-{ALPHA} in pox"
ABSTRACT = f"Über IL-1{ALPHA} and gout"
TERMS = [f"TNF-{ALPHA}", "pox", f"IL-1{ALPHA}", "gout"]


def in_bytes(term):
    """Its offset and length in the title, a separator and the abstract."""
    return f"{TITLE} {ABSTRACT}".encode().index(term.encode()), len(term.encode())


def test_bioc_offsets_may_count_bytes(converted, bioc):
    annotations = [bioc_annotation("X", term, in_bytes(term)) for term in TERMS]
    title = {"offset": 0, "text": TITLE, "annotations": annotations[:2]}
    abstract = {"offset": len(TITLE.encode()) + 1, "text": ABSTRACT, "annotations": annotations[2:]}
    result = converted(bioc({"id": "d", "passages": [title, abstract]}))
    found = [(entity["text"], entity["char_start"]) for entity in result.entities]
    assert found == [(term, f"{TITLE} {ABSTRACT}".index(term)) for term in TERMS]
    assert "1 texts whose offsets count UTF-8 bytes" in result.summary


@pytest.mark.parametrize("name", ["pubtator", "brat", "json"])
def test_other_formats_may_count_bytes_too(converted, name):
    spans = [(start, start + length, term) for term in TERMS for start, length in [in_bytes(term)]]
    text = f"{TITLE} {ABSTRACT}"
    files = {
        "pubtator": {
            "a.txt": f"1|t|{TITLE}\n1|a|{ABSTRACT}\n" + "".join(f"1\t{s}\t{e}\t{t}\tX\n" for s, e, t in spans)
        },
        "brat": {"a.ann": "".join(f"T{s}\tX {s} {e}\t{t}\n" for s, e, t in spans), "a.txt": text},
        "json": {
            "a.json": lines(
                {"text": text, "spans": [{"start": s, "end": e, "text": t, "type": "X"} for s, e, t in spans]}
            )
        },
    }
    assert converted(save(files[name])).texts == [("X", term) for term in TERMS]


@pytest.mark.parametrize(
    ("written", "spelling"),
    [(f"TNF-{ALPHA}", "TNF-a"), (f"TNF-{ALPHA}", "TNF-alpha"), ("TNF-a", f"TNF-{ALPHA}"), ("Sjögren®", "Sjogren")],
)
def test_a_mention_may_be_spelled_in_ascii(converted, bioc, written, spelling):
    text = f"On {written} here"
    passage = {"offset": 0, "text": text, "annotations": [bioc_annotation("X", spelling, (3, len(written)))]}
    assert converted(bioc({"id": "d", "passages": [passage]})).texts == [("X", written)]
    path = save({"a.txt": f"1|t|{text}\n1|a|\n1\t3\t{3 + len(written)}\t{spelling}\tX\n"})
    assert converted(path).texts == [("X", written)]


@pytest.mark.parametrize(("text", "spelling"), [(f"TNF-{ALPHA}", "TGF-a"), ("肺癌と胃癌", "TNF-a"), ("éTNF-", "TNF-")])
def test_another_word_is_no_ascii_spelling(cli, text, spelling):
    path = save({"a.txt": f"1|t|{text}\n1|a|\n1\t0\t5\t{spelling}\tX\n"})
    assert "the offsets give" in cli.fails("convert", path, "-o", "-")


def test_a_brat_folder_may_have_a1_files_too(converted):
    save(SAMPLES["brat"] | {"a.a1": "T1\tX 0 4\tBank\n"}, "in")
    assert len(converted("in").texts) == 3
    assert converted("in", "--from", "bionlp").texts == [("X", "Bank")]


@pytest.mark.corpora
@pytest.mark.parametrize(("name", "mentions"), [("ncbi-disease-devel.txt.gz", 787), ("biored-dev.bioc.json.gz", 3533)])
def test_real_files_have_their_counts_and_survive_pubtator(cli, converted, corpora, name, mentions):
    result = converted(corpora / "samples" / name)
    assert len(result.entities) == mentions
    cli("convert", corpora / "samples" / name, "--to", "pubtator", "-o", "out.txt")
    assert converted("out.txt").records == result.records


def test_pubtator_may_spell_a_quotation_mark_as_a_space(converted):
    path = save({"a.txt": '1|t|Pox "plus" fever\n1|a|\n1\t0\t16\tPox  plus  fever\tDisease\tD1\n'})
    assert converted(path).texts == [("Disease", 'Pox "plus" fever')]


def test_titles_and_paragraphs_of_bionlp_are_no_mentions(converted):
    save({"a.txt": "Pox in gut", "a.a1": "T1\tTitle 0 10\tPox in gut\nT2\tHabitat 7 10\tgut\n"}, "in")
    result = converted("in")
    assert result.texts == [("Habitat", "gut")]
    assert "1 dropped: a title or a paragraph" in result.summary
