import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.helpers import parse_jsonl, read_jsonl, texts

NESTED = (
    '<cons sem="G#other_name"><cons sem="G#DNA_domain_or_region"><cons sem="G#protein_molecule">Zq-4</cons> gene'
    '</cons> loss</cons> needs <cons sem="G#cell_component">sacs</cons> &amp; anti<cons sem="G#RNA_N/A">Kx</cons>.'
)
COORDINATED = (
    '<cons sem="(AND G#cell_type G#cell_line)"><cons lex="red*">red</cons> and <cons lex="white*">'
    '<cons sem="G#protein_molecule">white</cons></cons> <cons lex="*cell">cells</cons></cons> grew.'
)
SHARED_SPAN = (
    '<cons sem="G#protein_complex"><cons sem="G#protein_molecule"><cons sem="G#DNA_molecule">Vy</cons></cons></cons>'
)
MERGED = (
    '<cons sem="G#protein_molecule"><w c="NN">Zq-4</w></cons> <w c="VBZ">is</w> <cons sem="G#protein_molecule">'
    '<w c="*">Kx</w></cons><w c="JJ">-dependent</w> <w c="FW">in vitro</w> '
    '<cons sem="G#DNA_N/A">Q(Y)</cons><w c="">.</w>'
)


def article(*sentences, name="MEDLINE:1"):
    title, *rest = (f"<sentence>{sentence}</sentence>\n" for sentence in sentences)
    info = f"<articleinfo><bibliomisc>{name}</bibliomisc></articleinfo>"
    return f"<article>{info}<title>{title}</title><abstract>{''.join(rest)}</abstract></article>\n"


def corpus(*articles):
    return f'<?xml version="1.0"?>\n<!DOCTYPE set SYSTEM "gpml.dtd">\n<set><import/>\n{"".join(articles)}</set>'


@pytest.fixture
def convert(cli):
    def run(xml, *flags):
        Path("g.xml").write_text(xml)
        result = cli("convert", "g.xml", "--from", "genia", "-o", "-", *flags)
        return parse_jsonl(result.out), result.err

    return run


def test_terms_tokens_and_offsets(convert):
    (title, record), summary = convert(corpus(article("A title.", NESTED)))
    assert record["tokens"] == ["Zq", "-", "4", "gene", "loss", "needs", "sacs", "&", "anti", "Kx", "."]
    assert texts([record]) == [("protein", "Zq-4"), ("DNA", "Zq-4 gene"), ("RNA", "Kx")]
    document = f"{title['text']} {record['text']}"
    assert [document[start:end] for start, end in record["offsets"]] == record["tokens"]
    assert all(document[e["char_start"] : e["char_end"]] == e["text"] for e in record["entities"])
    assert "5 mentions read = 3 written + 2 dropped" in summary
    assert "2 dropped: class outside the five types" in summary
    assert "1 token cuts" in summary


def test_fine_grained_classes(convert):
    values, _ = convert(corpus(article(NESTED)), "--fine-grained")
    classes = ["protein_molecule", "DNA_domain_or_region", "other_name", "cell_component", "RNA_N/A"]
    assert [type_ for type_, _ in texts(values)] == classes


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], [("cell_line", "red and white cells")]),
        (["--coordination", "conjuncts"], [("cell_type", "red and white cells")]),
        (["--coordination", "skip"], []),
        (["--variant", "yan-song-2022"], []),
        (["--variant", "yan-song-2022", "--coordination", "whole"], [("cell_line", "red and white cells")]),
    ],
)
def test_coordination(convert, flags, expected):
    assert texts(convert(corpus(article(COORDINATED)), *flags)[0]) == [*expected, ("protein", "white")]


@pytest.mark.parametrize(
    ("flags", "types", "reason"),
    [
        ([], ["DNA", "protein"], "1 dropped: exact duplicate"),
        (["--keep-duplicates"], ["DNA", "protein", "protein"], "+ 0 dropped"),
        (["--variant", "wang-lu-2018"], ["DNA", "protein", "protein"], "+ 0 dropped"),
        (["--variant", "yan-song-2022"], ["protein"], "1 dropped: second type on one span"),
    ],
)
def test_shared_spans(convert, flags, types, reason):
    values, summary = convert(corpus(article(SHARED_SPAN)), *flags)
    assert [type_ for type_, _ in texts(values)] == types
    assert reason in summary


@pytest.mark.parametrize(
    ("flags", "tagged"),
    [
        ([], "Zq-4/NN is/VBZ Kx/JJ -dependent/JJ in/FW vitro/FW Q/_ (/_ Y/_ )/_ ./_"),
        (["--retokenize"], "Zq/NN -/NN 4/NN is/VBZ Kx/JJ -/JJ dependent/JJ in/FW vitro/FW Q/_ (/_ Y/_ )/_ ./_"),
    ],
)
def test_merged_file(convert, flags, tagged):
    (record,), _ = convert(corpus(article(MERGED)), *flags)
    assert " ".join(map("{}/{}".format, record["tokens"], record["pos"])) == tagged
    assert texts([record]) == [("protein", "Zq-4"), ("protein", "Kx"), ("DNA", "Q(Y)")]


def test_a_repeated_abstract_is_kept_under_its_own_id(convert):
    values, _ = convert(corpus(article("One."), article("Two.")))
    assert [value["doc_id"] for value in values] == ["MEDLINE:1", "MEDLINE:1#2"]


@pytest.mark.parametrize(
    ("variant", "sizes"),
    [
        ("default", {"train": 85, "dev": 9, "test": 11}),
        ("wang-lu-2018", {"train": 83, "dev": 11, "test": 11}),
        ("yan-song-2022", {"train": 95, "test": 10}),
    ],
)
def test_splits_cut_the_sentences_in_order(cli, variant, sizes):
    Path("g.xml").write_text(corpus(article(*map(str, range(105)))))
    cli("convert", "g.xml", "--variant", variant, "-o", "out")
    assert {path.stem: len(read_jsonl(path)) for path in Path("out").glob("*.jsonl")} == sizes
    assert [int(value["text"]) for part in sizes for value in read_jsonl(f"out/{part}.jsonl")] == list(range(105))


def test_a_dev_file_of_another_variant_is_not_left_beside_the_new_train_file(cli):
    Path("g.xml").write_text(corpus(article(*map(str, range(30)))))
    cli("convert", "g.xml", "-o", "out")
    assert "dev.jsonl" in cli.fails("convert", "g.xml", "--variant", "yan-song-2022", "-o", "out")


def test_file_folder_and_archives_give_the_same(cli, convert):
    xml = corpus(article(NESTED, COORDINATED))
    expected, _ = convert(xml)
    saved = b"\xef\xbb\xbf" + xml.replace("\n", "\r\n").encode()
    members = {"my genia/G.XML": saved, "my genia/G.pos.xml": b"<set><article/></set>", "my genia/._G.XML": b"\0"}
    Path("my genia").mkdir()
    with tarfile.open("g.tgz", "w:gz") as tar, zipfile.ZipFile("g.zip", "w") as archive:
        for name, data in members.items():
            Path(name).write_bytes(data)
            archive.writestr(name, data)
            info = tarfile.TarInfo(f"../{name}")
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    for source in ("my genia", "g.tgz", "g.zip"):
        assert parse_jsonl(cli("convert", source, "-o", "-").out) == expected


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (corpus(article("fine", "<cons>open")), "g.xml:5: broken XML"),
        ("", "g.xml:1: broken XML"),
        ("<html/>", "not GENIA"),
        (corpus(article('<w c="NN">a</w>')), "POS tags but no terms"),
        (corpus(article("a")).replace("</title>", '<cons sem="G#cell_type">b</cons></title>'), "outside any sentence"),
        (corpus(article("&x;")).replace('SYSTEM "gpml.dtd"', '[<!ENTITY x SYSTEM "secret.txt">]'), "never expanded"),
    ],
    ids=["unclosed", "empty", "other", "pos only", "stray term", "entity"],
)
def test_bad_files_leave_no_output(cli, xml, message):
    Path("g.xml").write_text(xml)
    Path("secret.txt").write_text("secret")
    assert message in cli.fails("convert", "g.xml", "--from", "genia", "-o", "out")
    assert sorted(path.name for path in Path().iterdir()) == ["g.xml", "secret.txt"]


def test_the_same_abstracts_in_two_files_are_refused(cli):
    Path("g.xml").write_text(corpus(article(NESTED)))
    Path("g.merged.xml").write_text(corpus(article(MERGED)))
    assert "Name only one" in cli.fails("convert", ".", "-o", "-")


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("variant", "cells"),
    [
        ("default", {"sentences": [15022, 1669, 1855], "mentions": [47006, 4461, 5596]}),
        (
            "yan-song-2022",
            {
                "sentences": [16692, 1854],
                "sentences_with_overlap": [3522, 446],
                "mentions": [50509, 5506],
                "overlapping": [9064, 1199],
            },
        ),
        (
            "wang-lu-2018",
            {
                "sentences": [14836, 1855, 1855],
                "sentences_with_overlap": [3199, 366, 448],
                "mentions": [46481, 5015, 5600],
                "overlapping": [8337, 915, 1217],
                "overlapping_same_type": [4613, 479, 634],
                "overlapping_same_type_and_start": [2173, 202, 287],
            },
        ),
    ],
)
def test_the_official_archive(cli, corpora, variant, cells):
    cli("convert", corpora / "genia/GENIAcorpus3.02.tgz", "--variant", variant, "-o", "out")
    files = [path for part in ("train", "dev", "test") if (path := Path(f"out/{part}.jsonl")).exists()]
    columns = json.loads(cli("stats", "--json", *files).out)
    assert {key: [column[key] for column in columns] for key in cells} == cells
