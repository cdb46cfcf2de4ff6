"""HTML and Markdown files as inputs."""

import gzip
import shutil
from pathlib import Path

import pytest

import nnertk
from tests.helpers import SENTENCES, TINY_FLAGS, parse_jsonl, read_jsonl

pytestmark = pytest.mark.filterwarnings("ignore:This model")

TEXTS = {
    "a.html": "<!DOCTYPE html>\r\n<p>In Ostravia &amp; here</p>",
    "b.HTM": "<p>Ostravia</p>",
    "c.md": '{"text": "Ana"}\n\n**Ostravia**',
    "d.markdown": "[\nOstravia](a.html)",
    "e.md.gz": "[]",
}


@pytest.fixture(autouse=True)
def folder(empty_working_folder):
    Path("in").mkdir()
    for name, text in TEXTS.items():
        Path("in", name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())


@pytest.mark.parametrize("fields", [None, {"text": "body"}])
@pytest.mark.parametrize("name", TEXTS)
def test_a_file_is_one_record_of_its_own_text(name, fields):
    (record,) = nnertk.read(f"in/{name}", fields=fields)
    assert record.as_dict() == {"doc_id": f"in/{name}", "text": TEXTS[name]}


def test_each_command_reads_a_folder_of_them(cli, model_folder, sentences_file):
    Path("terms.tsv").write_text("Ostravia\tGPE\n")
    for command in (["predict", model_folder], ["match", "terms.tsv"]):
        values = parse_jsonl(cli(*command, "in").out)
        assert [value["text"] for value in values] == list(TEXTS.values())
    assert values[0]["entities"][0]["char_start"] == TEXTS["a.html"].index("Ostravia")
    (chosen,) = parse_jsonl(cli("select", model_folder, "in", "-n", "1", "-o", "-", "--labelled", "in/c.md").out)
    assert chosen["text"] in TEXTS.values()
    cli("train", sentences_file, "--raw", "in", "--dry-run", *TINY_FLAGS)


@pytest.mark.parametrize("is_archive", [False, True])
def test_a_readme_and_nnertks_own_files_are_left_out_and_named(caplog, model_folder, is_archive):
    Path("in/README.md").write_text("About this folder")
    Path("in/f.txt").write_text("Ana")
    nnertk.show(SENTENCES).save("in/report.html")
    shutil.copy(model_folder / "model-card.md", "in")
    path = shutil.make_archive("packed", "zip", "in") if is_archive else "in"
    assert [record.text for record in nnertk.read(path)] == [*TEXTS.values(), "Ana"]
    left_out, also_read = caplog.messages
    assert "Left out 3 files, such as a README" in left_out
    assert "Also reading 5 files, in HTML or Markdown" in also_read
    assert len(list(nnertk.read(path, format="text"))) == 9
    assert len(list(nnertk.read("in/README.md"))) == 1


def test_no_output_replaces_one_or_would_be_read_as_one(cli, model_folder, sentences_file):
    assert "also an input" in cli.fails("predict", model_folder, "in/c.md", "-o", "in/c.md")
    assert "would lie in the input folder" in cli.fails("predict", model_folder, "in", "-o", "in/new.md")
    for name in ("a.html", "b.HTM"):
        assert "is not a page" in cli.fails("show", sentences_file, "-o", f"in/{name}")


def test_evaluate_pairs_copies_of_a_text_by_their_names(cli):
    Path("terms.tsv").write_text("Ostravia\tGPE\n")
    for name in ("x.md", "y.html"):
        Path(name).write_text("In Ostravia")
    cli("match", "terms.tsv", "in/a.html", "x.md", "y.html", "-o", "marked.jsonl")
    values = [{key: value[key] for key in ("doc_id", "text", "entities")} for value in read_jsonl("marked.jsonl")]
    values[2]["entities"] = []
    gold = [value | {"doc_id": Path(value["doc_id"]).stem} for value in reversed(values)]
    assert nnertk.evaluate(gold, values).total.f1 == 100
