"""What `predict` writes, and what it refuses to."""

import csv
import shlex
import shutil
from pathlib import Path

import pytest
from pyarrow import parquet

import nnertk
from nnertk.converters.formats import FORMATS
from nnertk.errors import InputError
from nnertk.inference import torch_backend
from nnertk.io import outputs
from tests.faults import SMALL_BLOCKS
from tests.helpers import parse_jsonl, read_jsonl, write_jsonl

FIELDS = ["--field", "text=body", "--field", "id=ticket"]


@pytest.fixture
def predict(cli, model_folder):
    Path("in.csv").write_text('ticket;body\n007;"Bank of Velmora fell"\nx;\n=1;Ostravia\n')
    return ["predict", model_folder, "in.csv", *FIELDS]


def test_each_table_has_the_users_id(cli, predict):
    for name in ("out.csv", "out.tsv", "out.parquet"):
        cli(*predict, "-o", name)
    rows = parquet.read_table("out.parquet").to_pylist()
    assert [(row["document"], row["source"], row["text"], row["char_start"], row["start"]) for row in rows] == [
        ("007", "in.csv:2", "Bank of Velmora", 0, None),
        ("007", "in.csv:2", "Velmora", 8, None),
        ("=1", "in.csv:4", "Ostravia", 0, None),
    ]
    rows[2]["document"] = rows[2]["ticket"] = "'=1"
    as_text = [{key: "" if value is None else str(value) for key, value in row.items()} for row in rows]
    for name, delimiter in (("out.csv", ","), ("out.tsv", "\t")):
        assert list(csv.DictReader(Path(name).read_text().splitlines(), delimiter=delimiter)) == as_text
    assert [value["doc_id"] for value in parse_jsonl(cli(*predict, "--shard", "0/2").out)] == ["007", "=1"]


def test_parquet_with_no_rows_has_its_columns_and_needs_a_file(cli, predict):
    cli(*predict, "--shard", "5/6", "-o", "out.parquet")
    assert parquet.read_table("out.parquet").shape == (0, 13)
    for flags in (["--to", "parquet"], ["-o", "out.parquet.gz"]):
        assert "NAME.parquet" in cli.fails(*predict, *flags)


@pytest.mark.parametrize(("function", "call"), [("_parquet_rows", 25), ("write_parquet", 1)])
def test_parquet_appears_whole_and_resumes(cli, predict, monkeypatch, function, call):
    monkeypatch.setitem(torch_backend.BATCH_TOKENS, "cpu", SMALL_BLOCKS)
    Path("in.csv").write_text("ticket,body\n" + "".join(f"{n},Bank of Velmora fell\nbad\n" for n in range(30)))
    command = [*predict, "--on-error", "skip", "--resume", "-o"]
    cli(*command, "whole.parquet")
    original = getattr(outputs, function)
    calls = iter(range(1, 99))

    def faulty(*arguments):
        if next(calls) == call:
            raise OSError(28, "No space left on device")
        return original(*arguments)

    monkeypatch.setattr(outputs, function, faulty)
    assert "No space" in cli.fails(*command, "out.parquet")
    assert not Path("out.parquet").exists()
    changed = [part for part in command if part != "id=ticket"]
    changed.insert(changed.index("--on-error"), "id=1")
    assert "not as they were: --field" in cli.fails(*changed, "out.parquet")
    log = cli(*command, "out.parquet").err
    assert "Resuming after" in log
    assert "Skipped 30 bad records" in log
    assert not Path("out.parquet.partial").exists()
    assert Path("out.parquet").read_bytes() == Path("whole.parquet").read_bytes()


@pytest.mark.parametrize("name", ["my out.CONLL", "out.iob2.gz", "out.ann"])
def test_for_match_the_name_of_a_corpus_format_gets_a_command_that_works(cli, predict, name):
    with pytest.raises(InputError) as refusal:
        nnertk.match_files("terms.tsv", "-", name)
    _, *command = shlex.split(refusal.value.remedy.partition("run: ")[2])
    cli(*predict, "-o", command[1])
    cli(*command)
    assert Path(command[-1]).exists()


def test_every_ending_of_one_format_of_convert_is_refused():
    general = {"", ".json", ".jsonl", ".txt", ".data", ".csv", ".tsv", ".parquet"}
    for ending in {format_.ending for format_ in FORMATS.values()} - general:
        with pytest.raises(InputError, match="nnertk convert"):
            outputs.OutputFormat.by_name(Path(f"out{ending}"))


def test_other_names_are_jsonl_and_to_overrides_any(cli, predict):
    assert ".csv" in cli.fails(*predict, "-o", "out.xlsx")
    for flags in (["out.v2"], ["out.json"], ["out.conll", "--to", "jsonl"]):
        cli(*predict, "-o", *flags)
        assert len(read_jsonl(flags[0])) == 3


def test_the_models_files_are_never_the_output(cli, model_folder, sentences_file):
    command = ["predict", shutil.copytree(model_folder, "m"), sentences_file, "-o"]
    Path("link").symlink_to("m/model.json")
    for path in (*Path("m").iterdir(), "link", "m/../m/tagger.json", "m/transformer/config.json"):
        assert "a part of the model" in cli.fails(*command, path)
    for _ in range(2):
        cli(*command, "m/tagged.jsonl")


def test_a_job_that_skips_everything_fails_and_writes_nothing(cli, model_folder):
    command = ["predict", model_folder, write_jsonl("a.jsonl", [{"body": "Ana"}] * 2), "--on-error", "skip"]
    earlier = write_jsonl("earlier.jsonl", [{"text": "kept"}])
    for name in ("earlier.jsonl", "out.csv", "out.parquet"):
        assert "after skipping 2 bad records" in cli.fails(*command, "-o", name)
    assert {*Path().iterdir()} == {Path("a.jsonl"), earlier}
    assert read_jsonl(earlier) == [{"text": "kept"}]
    assert cli._run([*command, "--to", "tsv"])[:2] == (1, "")


def test_fields_that_cannot_apply_are_refused(cli, predict):
    assert "named twice" in cli.fails(*predict, "--field", "text=title")
    assert "no role 'tags'" in cli.fails(*predict, "--field", "tags=3")
    assert "no keys or columns" in cli.fails(*predict, "--from", "lines")
