"""The public functions that do what a command does: the same results and guards, and nothing printed."""

import json
import logging
from pathlib import Path

import pytest

import nnertk
from nnertk.converters.formats import FORMATS, WRITTEN
from tests.helpers import ROOT, SENTENCES, read_jsonl, sentence, write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore:This model")
SAMPLE = ROOT / "examples/sample"
GUESS = {"tokens": ["Ana"], "entities": [{"start": 0, "end": 1, "type": "PER", "score": 0.9}]}


def contents(path):
    path = Path(path)
    if path.is_file():
        return path.read_bytes()
    return {file.name: file.read_bytes() for file in path.iterdir() if file.name != "manifest.json"}


def test_convert_writes_what_the_command_does_and_returns_the_account(cli, capsys):
    report = nnertk.convert(str(SAMPLE), "python", split="8:1:1", discontinuous="DROP")
    assert tuple(capsys.readouterr()) == ("", "")
    cli("convert", SAMPLE, "-o", "command", "--split", "8:1:1", "--discontinuous", "drop")
    assert contents("python") == contents("command")
    assert Path("python/manifest.json").read_bytes() == Path("command/manifest.json").read_bytes()
    assert report.format == "brat"
    assert report.read == report.written + len(report.dropped)
    assert report.files[Path("python/dev.jsonl")].records == len(read_jsonl("python/dev.jsonl"))


def test_convert_takes_pythons_own_forms_of_fields_and_tag_names():
    write_jsonl("a.jsonl", [{"w": ["Ana", "Rue"], "outer": [1, 2], "inner": [0, 1]}])
    fields = {"tokens": "w", "tags": ["outer", "inner"]}
    assert nnertk.convert("a.jsonl", "b.jsonl", fields=fields, tag_names=["O", "B-PER", "I-PER"]).written == 2


def test_stats_counts_files_and_records(cli, sentences_file, caplog):
    of_file, of_records = nnertk.stats(sentences_file, SENTENCES).files
    assert "records 2 shares 6 of its 6 sentences" in caplog.text
    assert of_records == of_file | {"file": "records 2", "sha256": None}
    assert json.loads(cli("stats", sentences_file, "--json").out) == [json.loads(json.dumps(of_file))]


@pytest.mark.parametrize("name", WRITTEN)
def test_write_has_every_format_of_convert(name):
    values = [sentence("Bank of Velmora fell", (0, 3, "ORG"), doc_id="a")]
    ending = FORMATS[name].ending
    nnertk.write(values, f"python{ending}", format=name)
    nnertk.convert(f"python{ending}", "again.jsonl", format=name)
    (record,) = nnertk.read("again.jsonl")
    assert [entity.type for entity in record.entities] == ["ORG"]


def test_write_warns_of_mentions_that_the_format_cannot_hold(caplog):
    nnertk.write(SENTENCES[:1], "flat.conll")
    assert caplog.messages == ["flat.conll lacks 1 mention of the records."]


def test_write_does_not_let_guesses_pass_for_gold():
    with pytest.raises(nnertk.InputError, match=r"^records:1: these are suggestions.*suggestions=False"):
        nnertk.write([GUESS], "a.conll")
    nnertk.write([GUESS], "a.conll", suggestions=False)
    assert "B-PER" in Path("a.conll").read_text()
    nnertk.write([GUESS], "tasks.json", format="label-studio")
    assert json.loads(Path("tasks.json").read_text())[0]["predictions"]


def test_predict_writes_what_the_command_does(cli, model_folder, sentences_file):
    heard = []
    report = nnertk.predict(model_folder, sentences_file, "python.jsonl", progress=lambda *call: heard.append(call))
    cli("predict", model_folder, sentences_file, "-o", "command.jsonl")
    assert contents("python.jsonl") == contents("command.jsonl")
    assert (report.records, report.mentions, report.skipped) == (7, 10, 0)
    assert heard == [("predicting", 0, None), ("predicting", 7, None)]


def test_evaluate_tests_against_other_predictions():
    gold = [sentence("Ana left", (0, 1, "PER"), doc_id=number) for number in range(6)]
    report = nnertk.evaluate(gold, gold, against=[value | {"entities": []} for value in gold], samples=100)
    assert report.against.difference == 100
    assert report.gold_records == 6


def test_a_dry_run_lists_the_runs_of_an_experiment(sentences_file):
    Path("plan.toml").write_text(f"[corpora.toy]\ntrain = '{sentences_file}'\ntest = '{sentences_file}'\n")
    report = nnertk.experiment("plan.toml", "out", corpora="toy", seeds=[4, 5], dry_run=True)
    assert [run.name for run in report.runs] == ["toy, default, seed 4", "toy, default, seed 5"]
    assert {run.state for run in report.runs} == {"new"}
    assert not Path("out").exists()


CALLS = {
    "predict": lambda model, output: nnertk.predict(model, "texts.jsonl", output),
    "match_files": lambda _, output: nnertk.match_files("terms.tsv", "texts.jsonl", output),
    "select_files": lambda model, output: nnertk.select_files(model, "texts.jsonl", 1, output),
    "audit": lambda _, output: nnertk.audit("texts.jsonl", output=output),
    "evaluate": lambda _, output: nnertk.evaluate("texts.jsonl", "texts.jsonl", output=output),
    "show": lambda _, output: nnertk.show("texts.jsonl", output=output),
    "train_vectors": lambda _, output: nnertk.train_vectors("texts.jsonl", output),
    "train_clusters": lambda _, output: nnertk.train_clusters("texts.jsonl", output),
    "tag_pos": lambda _, output: nnertk.tag_pos("texts.jsonl", output),
    "extract_features": lambda _, output: nnertk.extract_features("texts.jsonl", output),
}


@pytest.mark.parametrize("name", CALLS)
def test_an_output_replaces_neither_an_input_nor_labels(name, model_folder):
    write_jsonl("texts.jsonl", [{"text": "Ana Rue left"}])
    write_jsonl("gold.jsonl", SENTENCES)
    Path("terms.tsv").write_text("Ana\tPER\n")
    before = contents(".")
    for output in ("texts.jsonl", "gold.jsonl"):
        with pytest.raises(nnertk.InputError) as refusal:
            CALLS[name](model_folder, output)
        assert refusal.value.place == output
    assert contents(".") == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nnertk.convert(SAMPLE, "a.jsonl", merge="frist"), "Did you mean 'first'"),
        (lambda: nnertk.convert(SAMPLE, "a.jsonl", on_error="ignore"), "fail, skip"),
        (lambda: nnertk.convert([], "a.jsonl"), "no file is named"),
        (lambda: nnertk.predict("model", "a.txt", "a.jsonl", workers=0), "from 1 to 256"),
        (lambda: nnertk.train_vectors("a.txt", "a.bin", dim=0), "from 1 to 4,096"),
        (lambda: nnertk.download("ace2005"), "only genia"),
        (nnertk.stats, "nothing to count"),
    ],
)
def test_what_the_command_line_would_refuse_is_refused(call, message):
    with pytest.raises(nnertk.InputError, match=message):
        call()


def test_a_command_leaves_the_logger_as_it_was(cli, sentences_file):
    logger = logging.getLogger("nnertk")
    before = (logger.level, logger.propagate, list(logger.handlers))
    cli("stats", sentences_file)
    assert (logger.level, logger.propagate, logger.handlers) == before
