"""Tables and JSON with the user's own keys, as `nnertk.read` and `predict` read them."""

import csv
import gzip
import io
import json
import zipfile
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import nnertk
from nnertk.io import reading
from nnertk.io.row_records import Columns
from nnertk.io.rows import json_stream, workbooks
from nnertk.io.texts import InputOptions, read_items

FIELDS = {"text": "body", "id": "ticket"}
HEADER = ["ticket", "body", "queue"]
ROWS = [["007", 'Ana said "no",\nthen; left|\t😀', "a"], ["T-2", "", "b"], ["T-3", "NA", "c"]]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
RECORDS = [{"doc_id": ticket, "text": body, "ticket": ticket, "queue": queue} for ticket, body, queue in ROWS]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def as_parquet(table):
    parquet.write_table(table, data := io.BytesIO(), row_group_size=2)
    return data.getvalue()


FILES = {
    "a.csv": as_csv([HEADER, *ROWS]),
    "semicolons.CSV": b"\xef\xbb\xbfsep=;\r\n" + as_csv([HEADER, [], *ROWS, ["", "", ""]], delimiter=";"),
    "titles.csv": as_csv([["Tickets, all", "", ""], [], HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "a.tsv": as_csv([HEADER, *ROWS], delimiter="\t", lineterminator="\n"),
    "tabs.txt": as_csv([HEADER, *ROWS], delimiter="\t"),
    "bars": as_csv([HEADER, *ROWS], delimiter="|", lineterminator="\r"),
    "a.xlsx": as_xlsx(Tickets=[["All tickets"], [], HEADER, *ROWS]),
    "a.parquet": as_parquet(pa.Table.from_pylist(OBJECTS)),
    "a.json": json.dumps(OBJECTS).encode(),
    "indented.json": b"\xef\xbb\xbf" + json.dumps(OBJECTS, indent=2).replace("\n", "\r\n").encode(),
    "objects.json": "\n".join(json.dumps(value, indent=2) for value in OBJECTS).encode(),
    "a.jsonl": "\n".join(map(json.dumps, OBJECTS)).encode(),
}


def read(name, data, fields=FIELDS, **options):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return [record.as_dict() for record in nnertk.read(name, fields=fields, **options)]


def texts(*arguments, **options):
    return [value["text"] for value in read(*arguments, **options)]


def outcomes(name, data):
    """Each row's text, or the place of its fault."""
    Path(name).write_bytes(data)
    items = read_items([name], InputOptions(None, Columns({"text": "body"})), print)
    return [item.place if isinstance(item, nnertk.InputError) else item.text for item in items]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_records_from_a_file_gzip_or_a_pipe(name, monkeypatch):
    assert read(name, FILES[name]) == read(f"{name}.gz", gzip.compress(FILES[name])) == RECORDS
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILES[name])))
    assert [record.as_dict() for record in nnertk.read("-", fields=FIELDS)] == RECORDS


@pytest.mark.parametrize("name", FILES)
def test_a_wrong_name_lists_the_right_ones(name):
    with pytest.raises(nnertk.InputError, match=r"no (column|key) 'bdy'.*ticket, body, queue"):
        read(name, FILES[name], {"text": "bdy"})


def test_a_folder_gives_its_tables_when_fields_are_named():
    Path("in").mkdir()
    for name in ("a.csv", "a.parquet", "a.json", "tabs.txt"):
        Path("in", name).write_bytes(FILES[name])
    Path("in/~$a.xlsx").write_text("lock")
    assert [record.as_dict() for record in nnertk.read("in", fields=FIELDS)] == RECORDS * 3
    assert [record.doc_id for record in nnertk.read("in")] == ["in/tabs.txt"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("ab ,;|\t\"\r\n'é"), max_size=5), st.sampled_from(",;|\t"))
def test_any_cell_survives_csv(cells, delimiter):
    data = as_csv([["n", "Body "], *enumerate(cells)], delimiter=delimiter)
    assert texts("a.csv", data, {"text": "body"}) == cells


def test_a_long_cell_is_read_and_a_row_past_the_limit_is_not(monkeypatch):
    data = as_csv([HEADER, ["1", long := "a word\n" * 30_000, ""]])
    array = json.dumps([{"ticket": 1, "body": long}])
    assert texts("a.csv", data) == texts("a.json", array) == [long]
    monkeypatch.setattr(reading, "MAX_LINE_BYTES", 100_000)
    for name, content in (("a.csv", data), ("a.json", array)):
        with pytest.raises(nnertk.InputError, match="longer than the limit"):
            read(name, content)


def test_spaces_after_delimiters_are_padding_if_the_header_has_them():
    for header in ("ticket, body", '"ticket", "body"'):
        assert texts("a.csv", f'{header}\n1, "Ana, Tom"\n2, Eli\n') == ["Ana, Tom", "Eli"]


def test_one_column_keeps_its_commas():
    assert texts("a.csv", 'Text\nAna, Tom; Eli\n"a\nb"\n', None) == ["Ana, Tom; Eli", "a\nb"]


def test_columns_called_text_and_id_need_no_field_and_a_cell_is_no_header():
    assert read("a.csv", "ID,Text,,x,x\n4,Ana,a,b\n", None) == [
        {"doc_id": "4", "text": "Ana", "ID": "4", "column_3": "a", "x_4": "b"}
    ]
    with pytest.raises(nnertk.InputError, match=r"--field text=NAME. The columns: kind, body"):
        read("a.csv", "kind,body\ntext,Ana\nimage,Tom\n", None)
    with pytest.raises(nnertk.InputError, match="several columns"):
        read("a.csv", "text,text\na,b\n", None)


def test_a_column_by_number_loses_no_first_row(caplog):
    by_number = {"text": 2, "id": 1}
    assert texts("a.csv", "ticket;body\n1;Ana, Tom\n", by_number) == ["Ana, Tom"]
    assert "--no-header" in caplog.text
    assert texts("a.tsv", "1\tAna\n2\tTom\n", by_number) == ["Ana", "Tom"]
    assert "add --header" in caplog.text
    assert texts("a.csv", "a,Ana\nb,Tom\n", by_number, header=False) == ["Ana", "Tom"]
    assert texts("a.csv", "#,What went wrong?\n1,Tom\n", by_number, header=True) == ["Tom"]
    assert texts("a.csv", 'Ana left at noon\n"Tom, too"\n', {"text": 1}) == ["Ana left at noon", "Tom, too"]
    for data, fields in (("1;a,b\n2;c,d\n", by_number), ("Tom, too\nAna left\n", {"text": 1})):
        with pytest.raises(nnertk.InputError, match="what the delimiter is"):
            read("a.csv", data, fields)


def test_a_bad_row_spoils_only_itself():
    data = b'n,body\n1,"two\nlines"\n2,a,b\n3\n4,caf\xe9\n5,"open\n6,fine\n7,"x" y\n8,last\n9,"open\n10,end'
    faults = [f"a.csv:{line}" for line in (4, 5, 6, 7)]
    assert outcomes("a.csv", data) == ["two\nlines", *faults, "fine", "a.csv:9", "last", "a.csv:11", "end"]
    assert outcomes("a.csv", b"n,body\n" + b'a","b\n' * 50) == ["a.csv:2", "a.csv:3"]


def test_tsv_may_have_no_quoting():
    assert outcomes("a.tsv", b'n\tbody\n1\t"Open\n2\t"No," he said\n3\t5" disk\n') == [
        '"Open',
        '"No," he said',
        '5" disk',
    ]


def test_the_users_keys_never_pass_for_a_records_own():
    value = {
        "Data": 0,
        "doc_id": "d",
        "data": {"body": "Ana"},
        "tokens": 3,
        "entities": {},
        "text": "t",
        "source_text": 1,
    }
    kept = {"Data": 0, "doc_id": "d", "data": {"body": "Ana"}, "source_tokens": 3, "source_entities": {}}
    expected = kept | {"text": "Ana", "source_source_text": "t", "source_text": 1}
    assert read("a.jsonl", json.dumps(value), {"text": "data.body"}) == [expected]
    sentence = {"tokens": ["Ana"], "pos": ["NNP"], "n": 2**70}
    assert read("a.json", json.dumps([sentence]), {"id": "N"}) == [sentence | {"doc_id": 2**70}]


def test_parquet_values_become_json():
    table = {
        "ticket": [7.0, None],
        "body": [b"Ana", None],
        "at": pa.array([1_000_000_001, None], pa.timestamp("ns")),
        "cost": [Decimal("1.50"), None],
        "words": [["Ana"], []],
    }
    first, second = read("a.parquet", data := as_parquet(pa.table(table)))
    assert list(first.values()) == [7, "Ana", 7, "1970-01-01T00:00:01", "1.50", ["Ana"]]
    assert type(first["doc_id"]) is int
    assert (second["doc_id"], second["text"]) == ("", "")
    assert [value["tokens"] for value in read("a.parquet", data, {"tokens": "words"})] == [["Ana"], []]
    with pytest.raises(nnertk.InputError, match=r"a\.parquet:1: the text is a list"):
        read("a.parquet", data, {"text": "words"})


def test_each_sheet_with_the_column_is_read(caplog):
    march = [["ticket", "body", "at"], [1, "a_x000D_\nb", datetime(2020, 3, 1)], [2]]
    data = as_xlsx(Notes=[["Read me"]], March=march, Hidden=[HEADER, *ROWS], April=[["body", "ticket"], [12, 3]])
    values = read("a.xlsx", data)
    assert [(value["doc_id"], value["text"]) for value in values] == [(1, "a\r\nb"), (2, ""), (3, "12")]
    assert values[0]["at"] == "2020-03-01T00:00:00"
    assert "Notes, Hidden" in caplog.text
    assert [record.place for record in nnertk.read("a.xlsx", fields=FIELDS)][1:] == [
        "a.xlsx[March]:3",
        "a.xlsx[April]:2",
    ]


def test_a_workbooks_stated_size_is_not_believed_and_its_real_size_is_limited(monkeypatch):
    with zipfile.ZipFile(io.BytesIO(FILES["a.xlsx"])) as old, zipfile.ZipFile(data := io.BytesIO(), "w") as new:
        assert b'ref="A1:C6"' in old.read("xl/worksheets/sheet2.xml")
        for member in old.namelist():
            new.writestr(member, old.read(member).replace(b'ref="A1:C6"', b'ref="A1:A1"'))
    assert read("a.xlsx", data.getvalue()) == RECORDS
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(nnertk.InputError, match="more than the limit"):
        read("a.xlsx", data.getvalue())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('a"\\é😀[],\n ', max_size=30) | st.integers() | st.booleans()), st.sampled_from([None, 1]))
def test_an_array_may_be_cut_anywhere(values, indent):
    values = [item for value in values for item in (value, {"v": [value]})]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_CHUNK", 3)
        found = json_stream.split_values(io.BytesIO(json.dumps(values, indent=indent).encode()), "a")
        assert [json.loads(data) for _, data in found] == values


def test_an_arrays_faults_are_placed():
    data = b'[{"body": "a"}, 3, {"x": 1},\n{"body": "\xe9"},\n{"body": "b"}\n{"body": "c"}]'
    assert outcomes("a.json", data) == ["a", "a.json, item 2", "a.json, item 3", "a.json:2", "b", "a.json:4"]
    assert outcomes("a.json", b'[{"body": "a"},\n{"body": "cu') == ["a", "a.json:2"]
    assert texts("a.json", '["Ana", {"text": "Tom"}]', None) == ["Ana", "Tom"]
    assert [record.document_name for record in nnertk.read("a.json")] == ["1", "2"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.parquet", FILES["a.parquet"][:-9], "not a Parquet file, or it is damaged"),
        ("a.xlsx", FILES["a.xlsx"][:-99], "not an .xlsx workbook, or it is damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old or encrypted Office file"),
        ("a.csv", FILES["a.csv"].decode().encode("utf-16"), "not UTF-8"),
    ],
    ids=["parquet", "xlsx", "xls", "utf-16"],
)
def test_unreadable_tables(name, data, cause):
    with pytest.raises(nnertk.InputError, match=cause):
        read(name, data)


@pytest.mark.parametrize(("name", "kind"), [("a.parquet", "Parquet"), ("a.xlsx", "workbook")])
def test_no_command_takes_a_binary_table_for_text(cli, model_folder, name, kind):
    Path(name).write_bytes(FILES[name])
    commands = [["stats", name], ["show", name], ["evaluate", name, name], ["train", name, "-o", "m"]]
    commands += [["predict", model_folder, name, "--from", format_] for format_ in ("jsonl", "text", "csv")]
    for command in commands:
        message = cli.fails(*command)
        assert kind in message or f"nnertk convert {name}" in message
        assert "UTF-8" not in message
    assert "UTF-8" not in cli.fails("convert", name, "-o", "out.jsonl")


def test_a_text_may_start_as_parquet_does():
    assert texts("a.txt", "PAR1 binds thrombin.", None) == ["PAR1 binds thrombin."]


def test_a_formula_with_no_saved_value_is_reported(cli, model_folder):
    Path("a.xlsx").write_bytes(as_xlsx(Sheet=[["id", "text"], [1, "Ana left"], [2, '=B2&"!"']]))
    assert "a.xlsx has 1 row with no text" in cli("predict", model_folder, "a.xlsx").err


@pytest.mark.parametrize("cell", ["é " * 400, ["word"] * 300], ids=["text", "list"])
def test_a_parquet_row_past_the_limit_spoils_only_itself(monkeypatch, cell):
    monkeypatch.setattr(reading, "MAX_LINE_BYTES", 1000)
    parquet.write_table(pa.table({"text": ["a", "b"], "other": [cell, cell[:1]]}), "a.parquet")
    fault, record = read_items(["a.parquet"], InputOptions(), print)
    assert "a.parquet:1: the row is longer than the limit" in str(fault)
    assert record.text == "b"


def test_a_workbooks_row_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE_BYTES", 1000)
    Path("a.xlsx").write_bytes(as_xlsx(One=[["text"], ["a " * 600]]))
    with pytest.raises(nnertk.InputError, match="the row is longer than the limit"):
        list(nnertk.read("a.xlsx"))
