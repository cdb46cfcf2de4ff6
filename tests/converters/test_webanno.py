import pytest

from tests.converters.samples import save

NAMED = "SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|value"
POS = "SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue|coarseValue"


def tsv(layers, *lines):
    """Rows are given with spaces for tabs."""
    header = "".join(f"#T_{layer}\n" for layer in layers)
    body = (f"\n{line}" if line.startswith("#") else line.replace(" ", "\t") + "\t" for line in lines)
    return f"#FORMAT=WebAnno TSV 3.3\n{header}\n" + "\n".join(body) + "\n"


def saved(layers, *lines):
    return save({"a.tsv": tsv(layers, *lines)})


def test_only_an_id_joins_rows(converted):
    rows = "1-1 0-1 a X", "1-2 2-3 b X", "1-3 4-5 c X[1]|X[2]", "1-4 6-7 d X[2]|*[3]", "1-5 8-9 e _"
    result = converted(saved([NAMED], "#Text=a b c\n#Text=\n#Text=d e", *rows))
    assert result.texts == [("X", "a"), ("X", "b"), ("X", "c"), ("X", "c d")]
    assert "1 dropped: no type" in result.summary


def test_offsets_become_code_points_and_subtokens_cut(converted):
    first = "#Text=😀 Ex-Vel", "1-1 0-2 😀 _", "1-2 3-9 Ex-Vel _", "1-2.1 6-9 Vel GPE"
    second = (
        "#Text=New 😀Yorker",
        "2-1 5000-5003 New GPE[1]",
        "2-2 5004-5012 😀Yorker _",
        "2-2.1 5004-5010 😀York GPE[1]",
    )
    result = converted(saved([NAMED], *first, *second, "2-2.2 5010-5012 er END", "2-2.3 5012-5012  EMPTY"))
    assert result.tokens == ["😀 Ex- Vel", "New 😀York er"]
    found = [(entity["text"], entity["char_start"], entity["char_end"]) for entity in result.entities]
    assert found == [("Vel", 5, 8), ("New 😀York", 4999, 5008), ("er", 5008, 5010)]


def test_labels_are_escaped_and_tokens_may_be(converted):
    rows = r"1-1 0-3 a\_ A\|B\[1\]", r"1-2 4-6 a\_ \*|\_\->\;\\[2]", "1-3 7-8 _ _", "1-4 9-10 # _"
    result = converted(saved([NAMED], "#Text=", *rows))
    assert result.tokens == ["a\\_ a_ _ #"]
    assert [type_ for type_, _ in result.texts] == ["A|B[1]", "*", "_->;\\"]


def test_a_mention_joins_the_sentences_that_it_crosses(converted):
    rows = (
        "#Text=Dr",
        "1-1 0-2 Dr P[1]",
        "#Text=Ana x",
        "2-1 3-6 Ana P[1]",
        "2-2 7-8 x _",
        "#Text=Bo",
        "3-1 9-11 Bo P[1]",
    )
    result = converted(saved([NAMED], *rows))
    assert result.tokens == ["Dr Ana x", "Bo"]
    assert result.texts == [("P", "Dr Ana"), ("P", "Bo")]


def test_the_header_gives_the_columns(converted):
    frame = "SP=webanno.custom.Frame|kind|ROLE_webanno.custom.Frame:Roles_webanno.custom.Link|webanno.custom.Lu"
    layers = POS, "SP=webanno.custom.Mark|", frame, NAMED, "RL=webanno.custom.Rel|value|BT_webanno.custom.Frame"
    path = saved(layers, "#Text=Ana", "1-1 0-3 Ana NNP PROPN * Move _ _ PER knows 1-1")
    result = converted(path)
    assert result.texts == [("PER", "Ana")]
    assert result.records[0]["pos"] == ["NNP"]
    assert "the layer Frame, which is not read" in result.summary
    assert converted(path, "--field", "type=Frame", "--field", "type=mark").texts == [("Mark", "Ana"), ("Move", "Ana")]
    assert converted(path, "--field", "type=4").texts == [("NNP", "Ana")]


def test_a_doubtful_column_is_the_users_choice(cli, converted):
    path = saved(["SP=webanno.custom.Referent|kind|infstat"], "#Text=Ana", "1-1 0-3 Ana person new")
    assert "--field type=NAME from: Referent.kind, Referent.infstat" in cli.fails("convert", path, "-o", "-")
    assert converted(path, "--field", "type=kind").texts == [("person", "Ana")]
    assert "no layer or feature 'entty'" in cli.fails("convert", path, "--field", "type=entty", "-o", "-")


def test_a_file_without_a_layer_of_mentions_is_unannotated(converted):
    assert "entities" not in converted(saved([POS], "#Text=Ana", "1-1 0-3 Ana NNP *")).records[0]
    assert "entities" not in converted(saved([], "#Text=Ana", "1-1 0-3 Ana _")).records[0]


def test_annotators_copies_are_not_read_as_more_documents(cli, converted):
    text = tsv([NAMED], "#Text=Ana", "1-1 0-3 Ana PER")
    save(dict.fromkeys(["annotation/d.txt/ana.tsv", "annotation/d.txt/bo.tsv", "curation/d.txt/C.tsv"], text), "in")
    assert "annotate the same document" in cli.fails("convert", "in", "-o", "-")
    assert [record["doc_id"] for record in converted("in/curation").records] == ["d.txt"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1-1 0-3 Ana * PER", "the row has 5 columns, and the header declares 4"),
        ("1-1 0-5 Ana PER", "the offsets cover 5 characters"),
        ("01-Jan 0-3 Ana PER", "this is not a row of WebAnno TSV"),
    ],
)
def test_a_fault_is_placed_or_skipped(cli, converted, row, message):
    path = saved([NAMED], "#Text=Ana", row, "#Text=Bo", "2-1 6-8 Bo PER")
    assert f"a.tsv:6: {message}" in cli.fails("convert", path, "-o", "-")
    assert converted(path, "--on-error", "skip").texts == [("PER", "Bo")]


def test_a_folder_has_one_layer_of_mentions(cli, converted):
    mood = tsv(["SP=webanno.custom.Mood|value"], "#Text=ok", "1-1 0-2 ok glad")
    save({"a.tsv": tsv([NAMED], "#Text=Ana", "1-1 0-3 Ana PER"), "b.tsv": mood}, "in")
    assert ["entities" in record for record in converted("in").records] == [True, False]
    save({"a.tsv": tsv(["SP=webanno.custom.Referent|entity|infstat"], "#Text=Ana", "1-1 0-3 Ana person new")}, "in")
    assert converted("in/a.tsv").texts == [("person", "Ana")]
    assert "several columns" in cli.fails("convert", "in", "-o", "-")


def test_the_initial_state_of_a_document_is_no_annotator(converted):
    files = {"ana.tsv": tsv([NAMED], "#Text=Ana", "1-1 0-3 Ana PER"), "INITIAL_CAS.tsv": tsv([], "1-1 0-3 Ana")}
    save(files, "in/annotation/a.txt")
    assert converted("in").texts == [("PER", "Ana")]
