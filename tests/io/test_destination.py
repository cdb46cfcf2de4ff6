"""No command's output replaces a file that holds something else, or takes a name that says another format."""

import json
import shutil
from pathlib import Path

import pytest

import nnertk
from nnertk.converters.formats import FORMATS, WRITTEN
from tests.helpers import SENTENCES, TINY_FLAGS, read_jsonl, sentence, write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore:This model")
COMMANDS = {
    "show": ("show gold.jsonl", "out.html"),
    "evaluate": ("evaluate gold.jsonl gold.jsonl", "out.html"),
    "audit": (f"audit gold.jsonl --folds=2 --set=epochs=1 {' '.join(TINY_FLAGS)}", "out.jsonl"),
    "predict": ("predict model pool.jsonl", "out.jsonl"),
    "predict a table": ("predict model pool.jsonl --to csv", "out"),
    "predict parquet": ("predict model pool.jsonl --to parquet", "out"),
    "predict tasks": ("predict model pool.jsonl --to label-studio", "out"),
    "predict conll": ("predict model pool.jsonl --to conll", "out"),
    "predict iob": ("predict model pool.jsonl --to iob", "out"),
    "predict gliner": ("predict model pool.jsonl --to gliner", "out"),
    "select": ("select model pool.jsonl -n 2", "out.jsonl"),
    "select a table": ("select model pool.jsonl -n 2 --to tsv", "out"),
    "match": ("match terms.tsv pool.jsonl", "out.jsonl"),
    "vectors": ("features vectors pool.jsonl --dim 4 --epochs 1", "out.txt"),
    "clusters": ("features clusters pool.jsonl --clusters 2", "out.txt"),
    "pos": ("features pos gold.jsonl --train tags.jsonl", "out.jsonl"),
    "extract": ("features extract gold.jsonl", "out.jsonl"),
    "crfsuite": ("features extract gold.jsonl --to crfsuite", "out.txt"),
}
LABEL = {"type": "labels", "value": {"start": 0, "end": 3, "text": "Ana", "labels": ["PER"]}}
USERS_FILES = {
    "keep.jsonl": json.dumps(sentence("Ana left", (0, 1, "PER"))),
    "rejections.jsonl": json.dumps(
        sentence("Ana left", nnertk={"complete": False, "rejected": [{"start": 1, "end": 2, "type": "PER"}]})
    ),
    "doccano.jsonl": json.dumps({"id": 1, "text": "Ana left", "label": [[0, 3, "PER"]]}),
    "reviewed.json": json.dumps([{"id": 1, "data": {"text": "Ana left"}, "annotations": [{"result": [LABEL]}]}]),
    "tickets.csv": "ticket,body\n1,Ana left",
    **{
        f"columns{ending}": "-DOCSTART- -X- -X- O\n\nAna NNP B-NP B-PER\nleft VBD B-VP O"
        for ending in (".conll", ".iob2", ".tsv", ".csv", ".jsonl", ".html", ".crfsuite")
    },
    "short.tsv": "Ana B-PER\nleft O",
    "pubtator.txt": "1|t|Ana left\n1|a|Tom\n1\t0\t3\tAna\tPER\t-",
    "inline.html": "<PER>Ana</PER> left",
    "notes.txt": "Ana left.",
    "other/model.json": '{\n  "format_version": 3\n}',
    "other/log.jsonl": '{"epoch": 1}',
}


@pytest.fixture(autouse=True)
def inputs(empty_working_folder, model_folder):
    shutil.copytree(model_folder, "model")
    write_jsonl("gold.jsonl", SENTENCES)
    write_jsonl("pool.jsonl", [{"text": "Bank of Velmora fell"}, {"text": "nothing happened today"}])
    write_jsonl("tags.jsonl", [{"tokens": ["a"], "pos": ["N"]}])
    Path("terms.tsv").write_text("Velmora\tGPE\n")


@pytest.mark.parametrize("name", COMMANDS)
def test_no_file_of_the_users_is_replaced(cli, name):
    command, _ = COMMANDS[name]
    Path("other").mkdir()
    for file, text in USERS_FILES.items():
        Path(file).write_text(f"{text}\n")
        assert file in cli.fails(*command.split(), "-o", file)
        assert Path(file).read_text() == f"{text}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_an_empty_file_and_an_earlier_output_are_replaced(cli, name):
    command, output = COMMANDS[name]
    Path(output).touch()
    cli(*command.split(), "-o", output)
    first = Path(output).read_bytes()
    cli(*command.split(), "-o", output)
    assert Path(output).read_bytes() == first


@pytest.mark.parametrize("text", ["Bank of Velmora fell", "nothing happened today"])
@pytest.mark.parametrize("to", [name for name in WRITTEN if not FORMATS[name].write_folder])
def test_predict_replaces_its_earlier_output_in_every_format(cli, to, text):
    command = ["predict", "model", write_jsonl("one.jsonl", [{"text": text}]), "--to", to]
    for _ in range(2):
        cli(*command, "-o", f"out{FORMATS[to].ending}")


@pytest.mark.parametrize("to", ["iob", "pubtator", "gliner"])
def test_guesses_in_one_format_never_replace_a_corpus_in_another(cli, to):
    cli("convert", "gold.jsonl", "-o", "gold.conll", "--to", "conll")
    assert "this exists, and is not" in cli.fails("predict", "model", "pool.jsonl", "--to", to, "-o", "gold.conll")


@pytest.mark.parametrize("name", ["show", "evaluate", "vectors", "clusters", "crfsuite"])
def test_a_name_that_says_another_format_is_refused(cli, name):
    assert "the name says .jsonl" in cli.fails(*COMMANDS[name][0].split(), "-o", "new.jsonl")
    assert not Path("new.jsonl").exists()


def test_a_page_that_is_saved_from_python_replaces_no_data():
    with pytest.raises(nnertk.InputError, match="the output is a page"):
        nnertk.show(SENTENCES).save("gold.jsonl")
    assert read_jsonl("gold.jsonl") == SENTENCES


@pytest.mark.parametrize("name", ["match", "select"])
def test_labels_that_came_from_the_input_are_replaced_and_those_added_since_are_not(cli, name):
    partial = sentence("Tom Harl left Velmora", (0, 2, "PER"), nnertk={"complete": ["PER"]})
    write_jsonl("pool.jsonl", [partial])
    command = [*COMMANDS[name][0].split(), "-o", "out.jsonl"]
    for _ in range(2):
        cli(*command)
    (value,) = read_jsonl("out.jsonl")
    value["entities"].append({"start": 1, "end": 2, "type": "PER"})
    write_jsonl("out.jsonl", [value])
    assert "this holds labels, as at out.jsonl:1" in cli.fails(*command)
