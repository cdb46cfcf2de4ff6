"""`convert` and `predict` take the same containers, with the same limits and messages."""

import gzip
import io
import json
import tarfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

from nnertk.io import reading
from tests.helpers import parse_jsonl, texts
from tests.io.test_tables import as_csv, as_parquet, as_xlsx

RECORDS = [
    {"body": "Bank of Velmora fell.", "spans": [{"start": 0, "end": 15, "label": "ORG"}]},
    {"body": 'Zoë said "no", twice.', "spans": [{"start": 0, "end": 3, "label": "PER"}]},
]
TEXTS = [record["body"] for record in RECORDS]
MENTIONS = [("ORG", "Bank of Velmora"), ("PER", "Zoë")]


def as_cells(records):
    return [["body", "spans"], *([record["body"], json.dumps(record["spans"])] for record in records)]


def as_arrow(records, new_writer):
    table = pa.Table.from_pylist(records)
    data = io.BytesIO()
    with new_writer(data, table.schema) as writer:
        writer.write_table(table)
    return data.getvalue()


FILES = {
    "a.jsonl": lambda records: "\n".join(map(json.dumps, records)).encode(),
    "a.json": lambda records: json.dumps(records, indent=1).encode(),
    "a.csv": lambda records: as_csv(as_cells(records)),
    "a.tsv": lambda records: as_csv(as_cells(records), delimiter="\t"),
    "a.parquet": lambda records: as_parquet(pa.Table.from_pylist(records)),
    "file.arrow": lambda records: as_arrow(records, pa.ipc.new_file),
    "stream.arrow": lambda records: as_arrow(records, pa.ipc.new_stream),
    "a.xlsx": lambda records: as_xlsx(Sheet=as_cells(records)),
}
WRAPPERS = ["file", "gzip", "folder", "pipe", "zip", "tar", "tar.gz", "tar.bz2", "tar.xz"]


def wrap(name, data, wrapper, monkeypatch):
    """The path to give a command."""
    if wrapper == "pipe":
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return "-"
    if wrapper == "gzip":
        Path(f"{name}.gz").write_bytes(gzip.compress(data))
        return f"{name}.gz"
    file = Path("in", name)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(data)
    if wrapper == "file":
        return file
    if wrapper == "folder":
        return file.parent
    if wrapper == "zip":
        with zipfile.ZipFile("in.zip", "w") as archive:
            archive.write(file)
    else:
        with tarfile.open(f"in.{wrapper}", f"w:{wrapper.partition('.')[2]}") as archive:
            archive.add(file)
    return f"in.{wrapper}"


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("name", FILES)
def test_both_commands_read_every_container(cli, model_folder, monkeypatch, name, wrapper):
    data = FILES[name](RECORDS)
    converted = cli("convert", wrap(name, data, wrapper, monkeypatch), "--field", "text=body", "-o", "-")
    assert texts(parse_jsonl(converted.out)) == MENTIONS
    predicted = cli("predict", model_folder, wrap(name, data, wrapper, monkeypatch), "--field", "text=body")
    assert [record["text"] for record in parse_jsonl(predicted.out)] == TEXTS


def messages(cli, model_folder, name):
    """The faults that the two commands report, without the hint at --on-error."""
    commands = [["convert", name, "-o", "out.jsonl"], ["predict", model_folder, name, "-o", "out.jsonl"]]
    return [cli.fails(*command, "--field", "text=body").partition(" Or leave")[0].strip() for command in commands]


@pytest.mark.parametrize("name", FILES)
def test_both_commands_have_the_same_limit_on_a_row(cli, model_folder, monkeypatch, name):
    Path(name).write_bytes(FILES[name]([*RECORDS, RECORDS[0] | {"body": "Bank of Velmora " * 100}]))
    monkeypatch.setattr(reading, "MAX_LINE_BYTES", 1000)
    of_convert, of_predict = messages(cli, model_folder, name)
    assert "longer than the limit" in of_convert
    assert of_convert == of_predict


@pytest.mark.parametrize("name", [name for name in FILES if name != "a.tsv"])  # TSV need not close its quotes.
def test_both_commands_say_the_same_of_a_file_that_is_cut_short(cli, model_folder, name):
    Path(name).write_bytes(FILES[name](RECORDS)[:-20])
    of_convert, of_predict = messages(cli, model_folder, name)
    assert of_convert.startswith(f"error: {name}")
    assert of_convert == of_predict


def test_convert_reads_each_sheet_with_a_token_a_row(cli):
    first = [["word", "tag"], ["Velmora", "B-GPE"], [",", "O"], [], [1984, "B-DATE"]]
    second = [["word", "tag"], ["Zoë", "B-PER"], ['"', "O"]]
    Path("a.xlsx").write_bytes(as_xlsx(Notes=[["Read me"]], One=first, Hidden=second, Two=second))
    result = cli("convert", "a.xlsx", "-o", "-")
    records = parse_jsonl(result.out)
    assert [record["tokens"] for record in records] == [["Velmora", ","], ["1984"], ["Zoë", '"']]
    assert [record["doc_id"] for record in records] == ["a[One]", "a[One]", "a[Two]"]
    assert texts(records) == [("GPE", "Velmora"), ("DATE", "1984"), ("PER", "Zoë")]
    assert "left out: a.xlsx[Hidden], a.xlsx[Notes]" in result.err


def test_convert_reads_lists_of_tokens_and_tags_from_cells(cli):
    rows = [["Exported today"], ["toks", "gold"], [["New York", "fell"], ["B-GPE", "O"]]]
    Path("a.csv").write_bytes(as_csv(rows))
    result = cli("convert", "a.csv", "--field", "tokens=toks", "--field", "tags=gold", "-o", "-")
    assert texts(parse_jsonl(result.out)) == [("GPE", "New York")]
    assert "1 lines above a header" in result.err


def test_convert_says_what_a_workbook_lacks(cli):
    Path("a.xlsx").write_bytes(as_xlsx(Sheet=[["a", "b"], [1, 2]]))
    assert "no sheet shows tags or lists of mentions" in cli.fails("convert", "a.xlsx", "-o", "-")
