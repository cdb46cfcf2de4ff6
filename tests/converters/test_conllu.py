import pytest

from tests.converters.samples import conllu, save


def saved(*parts):
    return save({"a.conllu": "".join(parts)})


def test_a_chains_id_nests_in_itself_and_other_values_are_not_brackets(converted):
    rows = "Ana Entity=(e1-person-1(e1-place)|Gloss=(x-y", "and Bridge=e1<e2", "co Entity=(e1-org", "op Entity=e1)e1)"
    result = converted(saved("# global.Entity = eid-etype-head-other\n", conllu(*rows)))
    assert result.texts == [("place", "Ana"), ("person", "Ana and co op"), ("org", "co op")]
    assert result.records[0]["pos"] == ["X"] * 4


@pytest.mark.parametrize(
    ("header", "opening", "closing"),
    [
        ("# global.Entity = eid-head-etype\n", "(e1-1-person", "e1)"),
        ("# global.Entity = entity-GRP-identity\n", "(person-1-Ana", "1)"),
        ("# global.Entity = etype-identity\n", "(person-Ana", "person)"),
        ("", "(e1-person-1", "e1)"),
        ("", "(person-1", "person-1)"),
    ],
)
def test_the_header_says_which_field_is_the_type(converted, header, opening, closing):
    path = saved(header, conllu(f"Ana Entity={opening}", f"Vel Entity={closing}"))
    assert converted(path).texts == [("person", "Ana Vel")]


def test_rows_that_are_not_words(converted):
    rows = "1-2 du", "de", "le", "2.1 _ Entity=(e1-event(e2-person)", "port", "3.1 _ Entity=e1)", "ici Entity=(e3--1)"
    result = converted(saved("# text = du port ici\n", conllu(*rows)))
    assert result.tokens == ["de le port ici"]
    assert result.texts == [("event", "port")]
    assert "1 dropped: empty nodes only" in result.summary
    assert "1 dropped: no type" in result.summary


def test_parts_are_one_mention_with_a_gap(converted):
    path = saved(conllu("lung Entity=(e1[1/2]-D)", "or", "skin Entity=(e1[2/2]-D", "cancer Entity=e1[2/2])"))
    assert converted(path).texts == [("D", "lung skin cancer")]
    assert converted(path, "--discontinuous", "split").texts == [("D", "lung"), ("D", "skin cancer")]


def test_a_mention_may_cross_sentences_but_not_documents(cli, converted):
    first = "# newdoc id = a\n", conllu("Dr Entity=(e1-PER"), conllu("Ana Entity=e1)"), conllu("No Entity=(e2-X")
    path = saved(*first, conllu("more"), "# newdoc\n", conllu("Vel Entity=(e3-GPE)e2)"))
    assert "a.conllu:6: the mention that starts here is never closed" in cli.fails("convert", path, "-o", "out.jsonl")
    result = converted(path, "--on-error", "skip")
    assert result.tokens == ["Dr Ana", "No", "more", "Vel"]
    assert result.texts == [("PER", "Dr Ana"), ("GPE", "Vel")]
    assert [record["doc_id"] for record in result.records] == ["a", "a", "a", "a:2"]
    assert "2 dropped: unmatched bracket" in result.summary


def test_tags_may_come_late_and_stand_on_a_multiword_token(converted):
    tagged = conllu("1-2 del ner=S-GPE_LOC", "de", "el", "3-4 al ner=B-X", "a ner=O", "el SpaceAfter=No|ner=B-PER", "!")
    result = converted(saved(conllu("Nada"), tagged))
    assert result.records[0]["entities"] == []
    assert result.records[1]["text"] == "de el a el!"
    assert result.texts == [("GPE_LOC", "de el"), ("PER", "el")]


def test_a_treebank_is_unannotated_unless_its_other_files_have_mentions(converted):
    plain = conllu("B-52 Translit=B-52|Gloss=(plane)", "fly Translit=fly")
    assert "entities" not in converted(saved(plain)).records[0]
    save({"a.conllu": plain, "b.conllu": conllu("Ana name=B-PER")}, "in")
    assert [len(record["entities"]) for record in converted("in").records] == [0, 1]


def test_a_doubtful_key_is_the_users_choice(cli, converted):
    both = saved(conllu("Ana NER=B-PER|Entity=(e1-person)"))
    assert "--field tags=ner or --field entities=entity" in cli.fails("convert", both, "-o", "-")
    assert converted(both, "--field", "tags=NER").texts == [("PER", "Ana")]
    assert len(converted(both, "--field", "tags=NER", "--field", "entities=Entity").texts) == 2
    assert "under 'nr' in MISC" in cli.fails("convert", both, "--field", "tags=nr", "-o", "-")
    other = saved(conllu("Ana Chunk=B-NP"))
    assert "--field tags=chunk" in cli.fails("convert", other, "-o", "-")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Vel\t_", "Vel", ":2: the line has 9 of 10 columns"),
        ("2\tVel", "1\tVel", ":2: the word has the ID 1, where 2 should come"),
        ("(e2-GPE)", "e2", ":2: 'e2' is not a run of brackets"),
        ("(e2-GPE)", "(e2[1/2]-GPE)", ":2: the mention that starts here lacks one of its parts"),
    ],
)
def test_a_fault_is_placed(cli, old, new, message):
    text = conllu("Ana Entity=(e1-PER)", "Vel Entity=(e2-GPE)", "left")
    assert message in cli.fails("convert", saved(text.replace(old, new)), "-o", "-")


def test_a_value_that_is_no_tag_is_refused(cli):
    assert ":2: 'PER' is not a tag" in cli.fails("convert", saved(conllu("Hi", "Ana NE=PER")), "-o", "-")


def test_nametag_numbers_its_mentions(converted):
    words = [("Vel", "NE=ORG_1-GPE_LOC_2"), ("Bank", "NE=ORG_1|SpaceAfter=No"), ("Orun", "NE=ORG_3"), ("fell", "_")]
    text = "".join(f"{n}\t{word}\t_\t_\t_\t_\t0\t_\t_\t{misc}\n" for n, (word, misc) in enumerate(words, 1))
    entities = converted(save({"a.conllu": text})).entities
    assert sorted((e["start"], e["end"], e["type"]) for e in entities) == [
        (0, 1, "GPE_LOC"),
        (0, 2, "ORG"),
        (2, 3, "ORG"),
    ]
