"""The reader of files with a token a row."""

import csv
import io
import json
import random

import pytest

from nnertk.converters.columns.reader import decode_column
from nnertk.converters.formats import FORMATS
from nnertk.data import Mention
from nnertk.errors import InputError
from nnertk.io.source import list_sources
from tests.converters.samples import save
from tests.helpers import spans

ANA = [("PER", "Ana Rue"), ("GPE", "Orun")]


def rows(text, delimiter=" "):
    """A file's text, with `/` for a line end and a space for the delimiter."""
    return text.replace(" ", delimiter).replace("/", "\n") + "\n"


@pytest.fixture
def read(converted):
    return lambda text, *flags: converted(save({"a.txt": text}), *flags)


@pytest.fixture
def refused(cli):
    return lambda text, *flags: cli.fails("convert", save({"a.txt": text}), *flags, "-o", "-")


@pytest.mark.parametrize("delimiter", [" ", "\t"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a B-X/b I-X B-Y/c I-Y", [(0, 2, "X"), (1, 3, "Y")]),
        ("a B-X B-Y/b I-Y I-X//c O", [(0, 2, "X"), (0, 2, "Y")]),
        ("a B-X/b I-X B-X/c I-X I-X/d I-X", [(0, 4, "X"), (1, 3, "X")]),
        ("a B-X/b B-X I-X/c I-X", [(0, 3, "X"), (1, 2, "X")]),
        ("a B-X/b I-X B-X/c E-X I-X/d E-X", [(0, 4, "X"), (1, 3, "X")]),
        ("a B-X/b I-X I-Y/c O/d I-X", [(0, 2, "X"), (1, 2, "Y"), (3, 4, "X")]),
        ("a B-X/b I-X|B-Y/c I-Y", [(0, 2, "X"), (1, 3, "Y")]),
    ],
    ids=["moves left", "swaps", "in itself", "inner first", "BIOES", "stray I", "stacked"],
)
def test_ragged_tags_are_matched_by_type(read, text, expected, delimiter):
    assert spans(read(rows(text, delimiter)).records[0]) == expected


def test_ragged_rows_give_back_any_mentions_that_do_not_cross_their_own_type(read):
    generator = random.Random(1)
    blocks = []
    expected = []
    for _ in range(100):
        mentions = set()
        for _ in range(5):
            (start, end) = sorted(generator.sample(range(7), 2))
            type_ = generator.choice("XY")
            if not any(t == type_ and (s < start < e < end or start < s < end < e) for s, e, t in mentions):
                mentions.add((start, end, type_))
        expected.append(sorted(mentions))
        tags = [[f"{'B' if s == at else 'I'}-{t}" for s, e, t in expected[-1] if s <= at < e] for at in range(6)]
        blocks.append("".join(f"w {' '.join(generator.sample(row, len(row))) or 'O'}\n" for row in tags))
    assert [spans(record) for record in read("\n".join(blocks)).records] == expected


@pytest.mark.parametrize("flags", [[], ["--on-error", "skip"], ["--from", "conll"], ["--field", "tags=2"]])
def test_the_first_wide_row_may_come_late(read, monkeypatch, flags):
    monkeypatch.setattr("nnertk.converters.columns.detection._SAMPLE_LINES", 3)
    result = read(rows("Ana B-PER/left O//Bank B-ORG/Orun I-ORG B-GPE"), *flags)
    assert result.texts == [("PER", "Ana"), ("ORG", "Bank Orun"), ("GPE", "Orun")]


def test_the_first_bare_type_may_come_late(read, monkeypatch):
    monkeypatch.setattr("nnertk.converters.columns.detection._SAMPLE_LINES", 3)
    assert read(rows("It O/fell O//. O/Ana PERSON")).texts == [("PERSON", "Ana")]


def test_a_layer_keeps_to_its_column(read):
    assert spans(read(rows("a B-X B-X/b B-X I-X/c B-X I-X//d O O")).records[0])[:2] == [(0, 1, "X"), (0, 3, "X")]


def test_a_short_row_among_layers_is_a_fault_whose_mentions_are_counted(read, refused):
    text = rows("Bank O B-ORG/of O/Orun B-GPE I-ORG//Ana B-PER O")
    assert "a.txt:2: the line has 2 of 3 columns" in refused(text)
    assert "4 mentions read = 1 written + 3 dropped" in read(text, "--on-error", "skip").summary


@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ";"])
@pytest.mark.parametrize(
    "text",
    [
        "Ana B-PER +/Rue I-PER +/left O +/for O +/Orun B-GPE -",
        "B-PER Ana/I-PER Rue/O left/O for/B-GPE Orun",
        "B-PER 0 3 Ana/I-PER 4 7 Rue/O 8 12 left/O 13 16 for/B-GPE 17 21 Orun",
        "1 Ana B-PER - x/2 Rue I-PER - x/3 left O - -/4 for O - -/5 Orun B-GPE - x",
        "s7 1 Ana B-PER/s7 2 Rue I-PER/s7 3 left O/s7 4 for O/s7 5 Orun B-GPE",
        "Ana N B-PER B-NP/Rue N I-PER I-NP/left V O B-VP/for P O B-PP/Orun N B-GPE B-NP",
        "1 Ana N B-NP B-PER/2 Rue N I-NP I-PER/3 left V B-VP O/4 for P B-PP O/5 Orun N B-NP B-GPE",
        "Ana B-PER/Rue I-PER/left _/for _/Orun B-GPE",
        "Ana PER-B/Rue PER-I/left O/for O/Orun GPE-B",
        "Ana B:PER/Rue I:PER/left O/for O/Orun B:GPE",
        "Ana PER/Rue PER/left O/for O/Orun GPE",
    ],
)
def test_tags_may_be_in_any_column_and_spelling(read, text, delimiter):
    result = read(rows(text, delimiter), *(["--from", "columns"] if delimiter in ",;" else []))
    assert (result.tokens, result.texts) == (["Ana Rue left for Orun"], ANA)


def test_a_column_of_links_is_not_part_of_a_type(read):
    text = "Ana B-PER Q1/Rue I-PER Q1/left O/Orun B-GPE NIL"
    assert read(rows(text, "\t")).texts == read(rows(text)).texts == ANA


def test_bare_types_may_look_like_prefixes(read):
    result = read("mail\tE-mail\nto\tO\nthe\tO\nhead\tJob Title\nAna\tPER\nRue\tPER\n")
    assert result.texts == [("E-mail", "mail"), ("Job Title", "head"), ("PER", "Ana Rue")]
    assert "files with bare types" in result.summary


@pytest.mark.parametrize("line", ["Annual report", "New\tYork\tGPE"])
def test_a_stray_word_is_not_a_bare_type(refused, line):
    assert "a.txt:1: the line has" in refused(f"{line}\nAna\tPER\nleft\tO\nus\tO\n")


@pytest.mark.parametrize(
    "text", [", , O\n1,000 CD B-X\n", 'sent, word, tag\n1, ",", O\n, "1,000", B-X\n', '",", O\n"1,000", B-X\n']
)
def test_a_comma_may_be_a_token_or_the_delimiter(read, text):
    assert read(text).tokens == [", 1,000"]


def test_letters_alone_are_not_types(read):
    assert read(rows("a B/b I/c B/d O/e O")).texts == [("ENTITY", "a b"), ("ENTITY", "c")]


def test_integer_tags_are_refused(refused):
    assert "a.txt:2: '1' is not a tag" in refused(
        rows("word,tag/Ana,1/left,0/us,0"), "--from=columns", "--field=tags=2"
    )


@pytest.mark.parametrize(
    ("text", "type_"),
    [
        ("#head B-Job Title/man I-Job Title/left O", "Job Title"),
        ("#head B-Type 2 Job +/man I-Type 2 Job +/left O +/us O -/. O +", "Type 2 Job"),
        ("-DOCSTART- -X- O/#head -X- _ B-Work E-mail/man -X- _ I-Work E-mail/left -X- _ O", "Work E-mail"),
    ],
)
def test_a_type_may_have_spaces(read, text, type_):
    assert read(rows(text)).texts == [(type_, "#head man")]


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_an_empty_token_is_left_out_and_cuts_no_mention(read, delimiter):
    result = read(rows(" N O/Ana N B-PER/ N I-PER/Rue N I-PER/left V O/Orun N B-GPE/us N O// N B-X", delimiter))
    assert (result.tokens, result.texts, result.records[0]["pos"]) == (["Ana Rue left Orun us"], ANA, list("NNVNN"))
    assert "3 rows with an empty token" in result.summary
    assert "1 dropped: only empty tokens" in result.summary


@pytest.mark.parametrize(
    ("text", "gold"),
    [
        ("Ana N B-NP B-PER B-PER/Rue N I-NP I-PER O/left V B-VP O O/Orun N B-NP B-GPE B-ORG", "4"),
        ("Ana B-PER B-PER/Rue I-PER I-PER/left O O/Orun B-GPE B-ORG", "2"),
        ("1 Ana B-PER B-PER/2 Rue I-PER I-PER/3 left O O/4 Orun B-GPE O", "3"),
        ("word,gold,predicted/Ana,B-PER,O/Rue,I-PER,B-PER/left,O,O/Orun,B-GPE,O", "gold"),
        ("Ana PER PER/Rue PER O/left O O/us O O/Orun GPE ORG", "2"),
        ("Ana B-NP B-PER/Rue I-NP I-PER/left B-VP O/Orun B-NP B-GPE", "3"),
        ("Ana B-PER N O/Rue I-PER N B-X/left O V O/Orun B-GPE N O", "2"),
    ],
)
def test_rival_columns_are_never_merged(read, refused, text, gold):
    message = refused(rows(text), "--on-error", "skip")
    assert "--from" in message
    assert "--field" in message
    assert read(rows(text), "--field", f"tags={gold}").texts == ANA


def test_phrase_chunks_are_mentions_only_on_request(read, refused):
    assert "phrase chunks" in refused(text := rows("Ana N B-NP/left V B-VP"))
    assert read(text, "--field", "tags=3").texts == [("NP", "Ana"), ("VP", "left")]
    assert read(rows("Ana N B-NP B-PER/left V B-VP O"), "--from", "iob").texts == [("PER", "Ana")]


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@pytest.mark.parametrize("every_row", [False, True])
def test_a_table_is_parsed_as_csv(read, delimiter, every_row):
    sentences = [["Ana", ",", ";", '"', "NA", "null", "#", "1,5"], ["None", "|", "left"]]
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerows([["My corpus"], [], ["Sentence #", "Word", "POS", "Tag"]])
    for number, words in enumerate(sentences):
        for at, word in enumerate(words):
            writer.writerow([f"Sentence: {number}" if every_row or not at else "", word, word, "O" if at else "B-per"])
        writer.writerow([""] * 4)
    result = read("\ufeff" + text.getvalue())
    assert [record["tokens"] for record in result.records] == [record["pos"] for record in result.records] == sentences
    assert result.texts == [("per", "Ana"), ("per", "None")]
    assert "1 lines above a header" in result.summary


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("doc_id,sent_id,token,ner/d,1,Ana,B-PER/d,1,Rue,I-PER/d,2,left,O/e,2,Orun,B-GPE", ""),
        ("tag,word,sentence,file/PER,Ana,1,d/PER,Rue,,/O,left,2,/GPE,Orun,1,e", ""),
        (
            "Wort;Art;Nr;Ort/Ana;PER;1;d/Rue;PER;1;d/left;O;2;d/Orun;GPE;3;e",
            "tokens=wort tags=Art sentence=3 id=Ort",
        ),
        ("d,Ana,B-PER/d,Rue,I-PER//d,left,O/e,Orun,B-GPE", "id=1 tokens=2"),
    ],
)
def test_columns_name_sentences_and_documents(read, text, flags):
    result = read(rows(text), "--from=columns", *(f"--field={flag}" for flag in flags.split()))
    assert (result.tokens, result.texts) == (["Ana Rue", "left", "Orun"], ANA)
    assert [record["doc_id"] for record in result.records] == list("dde")


def test_a_cell_may_hold_a_tag_for_each_mention(read):
    result = read("global_sentence_id,token,tags\n1,Bank,B-ORG\n1,Orun,I-ORG B-GPE\n1,fell,O\n")
    assert result.texts == [("ORG", "Bank Orun"), ("GPE", "Orun")]


def test_a_column_that_is_not_read_is_pointed_out(read):
    result = read(rows("Bank B-ORG O/Orun I-ORG B-GPE"), "--field", "tags=3")
    assert result.texts == [("GPE", "Orun")]
    assert "1 sentences with tags in another column" in result.summary


@pytest.mark.parametrize(
    ("rest", "flags", "message"),
    [
        ('",O/a,O/",O', "", "a.txt:5: a quoted cell is not closed"),
        ('",O/a,O', "", "a.txt:5: a quoted cell is not closed"),
        ("a,", "", "a.txt:5: the line has 1 of 2 columns"),
        ("1,000,O", "", "a.txt:5: the line has 3 of 2 columns"),
        ("", "tags=ner", "there is no column 'ner'"),
        ("", "text=word", "has no 'text'"),
        ("", "tags=1 tokens=1", "given twice"),
    ],
)
def test_a_faulty_table_is_refused(refused, rest, flags, message):
    text = rows(f"word,tag/Ana,B-PER/left,O/us,O/{rest}")
    assert message in refused(text, *(f"--field={flag}" for flag in flags.split()))


HIPE = (
    "TOKEN NE-COARSE-LIT NE-FINE-LIT NE-NESTED MISC/#~hipe2022:document_id~=~d1/"
    "St B-org B-org.ent _ NoSpaceAfter/. I-org I-org.ent _ EndOfSentence/#~segment_iiif_link~=~_/"
    "Orun I-org I-org.ent B-loc.adm.town EndOfSentence/# O O _ _/\" O O _ _/d'Anas B-pers B-pers.ind _ Partial-2:5//"
    "#~hipe2022:document_id~=~d2/Later _ _ _ _"
)


def test_hipe(read):
    result = read(rows(HIPE, "\t").replace("~", " "))
    assert result.tokens == ["St . Orun", "# \" d' Ana s", "Later"]
    assert [record["doc_id"] for record in result.records] == ["d1", "d1", "d2"]
    assert "entities" not in result.records[2]
    found = [(entity["type"], entity["text"]) for record in result.records[:2] for entity in record["entities"]]
    assert found == [("org", "St. Orun"), ("loc", "Orun"), ("pers", "Ana")]


def test_hipes_fine_types_may_be_chosen(read):
    result = read(rows(HIPE, "\t").replace("~", " "), "--field", "tags=NE-FINE-LIT", "--field", "tags=NE-NESTED")
    assert spans(result.records[0]) == [(0, 3, "org.ent"), (2, 3, "loc.adm.town")]


@pytest.mark.parametrize(
    "text",
    [
        rows("1 Ana Ana O O _ 0 root _ name=B-PER/2 left left O O _ 1 dep _ _", "\t"),
        "#FORMAT=WebAnno TSV 3.3\n\n#Text=Ana left\n1-1\t0-3\tAna\tB-PER\n1-2\t4-8\tleft\t_\n",
        "1|t|B-cell\n1|a|\n1\t0\t6\tB-cell\tCell\n1\t0\t6\tB-cell\tType\n",
        "T1\tB_cell 0 6\tB-cell\n",
        '<?xml version="1.0"?>\n<a> O\n</a> O\n',
        "id,ticket,body\n1,S-104,Hello\n2,S-105,Bye\n",
        "name,blood\nAna,O\nTom,A\n",
        "text,labels\nAna left,B-PER O\nTom left,B-PER O\n",
    ],
    ids=["CoNLL-U", "WebAnno", "PubTator", "brat", "XML", "ids", "no tags", "a sentence a row"],
)
def test_other_files_are_not_claimed(tmp_path, text):
    (source,) = list_sources(save({"a.txt": text}, tmp_path))
    assert not any(FORMATS[name].fits(source) for name in ("columns", "conll", "iob", "germeval", "nametag"))


def test_another_format_can_decode_a_column():
    lines = [(7, []), (8, [])]
    assert [entity.mention for entity in decode_column(["B-X", "I-X"], lines, "a")] == [Mention(0, 2, "X")]
    with pytest.raises(InputError, match="a:8: 'X' is not a tag"):
        decode_column(["O", "X"], lines, "a")


def test_a_folder_may_mix_layouts(converted):
    save({"a.txt": rows("Ana B-PER/Rue I-PER"), "b.txt": rows("word,tag/Orun,B-GPE/fell,O")}, "in")
    assert converted("in").texts == ANA


@pytest.mark.corpora
def test_waiting_list_has_a_mention_for_each_b_and_each_stray_i(cli, corpora):
    assert "+ 0 dropped" in cli("convert", corpora / "waiting-list", "-o", "out").err
    columns = json.loads(cli("stats", "out/train.jsonl", "out/dev.jsonl", "out/test.jsonl", "--json").out)
    assert [column["mentions"] for column in columns] == [35475 + 5, 3970 + 1, 4287 + 2]


@pytest.mark.parametrize(
    "text",
    [
        rows("Ana B PER/Rue I PER/in O/Orun B GPE", "\t"),
        rows("Ana B PER/Rue I PER/in O/Orun B GPE"),
        rows("text ent_type_ ent_iob_/Ana PER B/Rue PER I/in  O/Orun GPE B", ","),
        rows("1 Ana PER_B/2 Rue PER_I/3 in -/4 to -/5 Orun GPE_B", "\t"),
        rows("word tag/Ana PER/Rue PER/in /to /at /Orun GPE", ","),
        rows("word tag/Ana PER/Rue PER/in NONE/to NONE/at NONE/Orun GPE", ","),
        rows("1-1 Ana B-PER/1-2 Rue I-PER/1-3 in O//2-1 Orun B-GPE", "\t"),
        rows("word tag/Ana PER/Rue PER/in O/Orun GPE", ","),
        rows("Ana B-PER/Rue I-PER/in Other/Orun B-GPE"),
        rows("Ana B-PER|O/Rue I-PER|O/in O|O/Orun O|B-GPE"),
        rows("Ana NN B_PER B_CLS/Rue NN E_PER I_CLS/in PS O I_CLS/Orun NN B_GPE E_CLS"),
        rows(" word tag/0 Ana B-PER/1 Rue I-PER/2  /3 Orun B-GPE", ","),
        "## columns: CHAR\tTAG\n#text=Ana Rue\n" + rows("Ana B-PER/Rue I-PER/in O/Orun B-GPE", "\t"),
        "# global.columns = TOKEN NE-COARSE-LIT NE-FINE-LIT\n"
        + rows("Ana B-PER B-PER.x/Rue I-PER I-PER.x/Orun B-GPE B-GPE.y", "\t"),
    ],
)
def test_other_ways_to_write_the_same_tags(read, text):
    assert read(text).texts == ANA


@pytest.mark.parametrize("mark", "+#/,;")
def test_other_marks_stack_tags(read, mark):
    assert spans(read(f"a B-X\nb I-X{mark}S-Y\nc E-X\nd O\n").records[0]) == [(0, 3, "X"), (1, 2, "Y")]


def test_a_treebank_may_have_bare_tags_in_its_last_column(read):
    words = "1 Ana B-PER/2-3 del _/2 de I-PER/3 el I-PER|SpaceAfter=No/3.1 is _/4 , SpaceAfter=No/5 ok _/6 so _"
    lines = ("{} {} _ _ _ _ 0 _ _ {}".format(*word.split()) for word in words.split("/"))
    result = read("# newdoc id = d1\n" + rows("/".join(lines), "\t"))
    assert result.tokens == ["Ana de el , ok so"]
    assert result.texts == [("PER", "Ana de el")]
    assert result.records[0]["doc_id"] == "d1"


def test_a_sentence_a_row_is_refused(refused):
    assert "a.txt:1: the row has a whole sentence" in refused("Ana Rue left\tB-PER I-PER O\nBo left\tB-PER O\n")
