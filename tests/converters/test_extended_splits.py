"""Adding documents to a split."""

from pathlib import Path

from tests.helpers import read_jsonl, write_jsonl


def document(number, name=None):
    return {"doc_id": number if name is None else name, "text": f"Text {number} is here. It goes on.", "entities": []}


def parts(folder):
    """Each document's part, by its first sentence."""
    found = (
        (part, value["tokens"]) for part in ("train", "dev", "test") for value in read_jsonl(f"{folder}/{part}.jsonl")
    )
    return {tokens[1]: part for part, tokens in found if tokens[0] == "Text"}


def test_old_documents_stay_and_new_ones_fill_the_shares(cli):
    cli("convert", write_jsonl("a.jsonl", map(document, range(20))), "--split", "8:1:1", "-o", "data")
    before = parts("data")
    write_jsonl("b.jsonl", [document(number, name=49 - number) for number in range(50)])  # Every id is another's.
    cli("convert", "b.jsonl", "--split", "8:1:1", "-o", "anew")
    assert not before.items() <= parts("anew").items()
    assert "30 documents that are new" in cli("convert", "b.jsonl", "--extend", "data", "-o", "more").err
    after = parts("more")
    assert before.items() <= after.items() and [[*after.values()].count(p) for p in ("train", "dev")] == [40, 5]
    cli("convert", "b.jsonl", "--extend", "data", "--split", "1:0:0", "-o", "data")
    assert parts("data") == dict.fromkeys(after, "train") | before


def test_copies_of_a_text_stay_in_their_several_parts(cli):
    write_jsonl("a.jsonl", [{"tokens": [str(number % 2)], "entities": []} for number in range(20)])
    cli("convert", "a.jsonl", "--split", "6:2:2", "-o", "data"), cli("convert", "a.jsonl", "--extend=data", "-o", "new")
    for part in ("train", "dev", "test"):
        old, new = (sorted(v["tokens"] for v in read_jsonl(f"{folder}/{part}.jsonl")) for folder in ("data", "new"))
        assert old == new


def test_an_edited_document_is_known_by_its_id_and_a_missing_one_is_counted(cli):
    cli("convert", write_jsonl("a.jsonl", map(document, range(9))), "--split", "1:1:1", "-o", "data")
    write_jsonl("b.jsonl", [document(100 + number, name=number) for number in range(8)])
    assert (
        "1 documents of the earlier split that the source lacks"
        in cli("convert", "b.jsonl", "--extend", "data", "-o", "new").err
    )
    assert {str(int(name) - 100): part for name, part in parts("new").items()}.items() <= parts("data").items()
    before = parts("data")
    assert "would be lost" in cli.fails("convert", "b.jsonl", "--extend", "data", "-o", "data")
    assert "also an input" in cli.fails(
        "convert", "a.jsonl", "--extend=data", "-o", "other", "--dropped=data/dev.jsonl"
    )
    assert parts("data") == before
    for path in Path("data").glob("*.jsonl"):
        path.write_text("")
    assert "has no documents" in cli.fails("convert", "b.jsonl", "--extend", "data", "-o", "other")
    assert "has no train.jsonl" in cli.fails("convert", "b.jsonl", "--extend", "absent", "-o", "other")
    assert not Path("other").exists()
