"""A table of mentions has each mention's sentence, and the user's other columns."""

import csv
import io
import json
import logging
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

import nnertk
from nnertk.data import Entity, Record
from nnertk.inference import torch_backend
from nnertk.io import look_ahead, mention_sentences, user_columns
from nnertk.io import parquet as parquet_output
from nnertk.io.outputs import OutputFormat
from nnertk.io.record_tables import MENTIONS
from tests.faults import SMALL_BLOCKS, strike
from tests.helpers import read_jsonl, sentence, write_jsonl
from tests.io.test_tables import as_csv, as_xlsx

pytestmark = pytest.mark.filterwarnings("ignore:This model")

RELEASED = ["document", "source", "type", "text", "score", "char_start", "char_end", "start", "end"]
OWN = [*RELEASED, "sentence", "char_fragments", "fragments"]


@pytest.fixture(autouse=True)
def terms(empty_working_folder):
    Path("terms.tsv").write_text("Ostravia\tGPE\n")


@pytest.fixture(params=["predict", "match"])
def command(request, model_folder):
    return ["predict", model_folder] if request.param == "predict" else ["match", "terms.tsv"]


def read_table(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if name.endswith(".tsv") else ","))


def users_part(name):
    """The header and the rows, without nnertk's own columns."""
    rows = read_table(name)
    assert rows[0][: len(OWN)] == OWN
    return [row[len(OWN) :] for row in rows]


def matched(inputs, output="out.csv", **options):
    nnertk.match_files("terms.tsv", inputs, output, **options)
    return parquet.read_table(output) if output.endswith(".parquet") else users_part(output)


def pipe_in(monkeypatch, values):
    data = "".join(f"{json.dumps(value)}\n" for value in values)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data.encode())))


def test_the_other_columns_follow_in_their_order_with_their_values(cli, command):
    header = ["zip", "body", "doc_id", "opened", "big", "note", "amount", "tokens"]
    cells = ["00501", "7", "01/02/2024", "123456789012345678901234567890", 'a, "b"\r\nc\rd', "-1.50", ""]
    Path("in.csv").write_bytes(as_csv([header, [cells[0], "Ostravia", *cells[1:]]]))
    header.remove("body")
    for name in ("out.csv", "out.parquet", "out.jsonl"):
        cli(*command, "in.csv", "--field", "text=body", "-o", name)
    assert users_part("out.csv") == [header, cells]
    (row,) = parquet.read_table("out.parquet").to_pylist()
    assert list(row) == OWN + header
    assert list(row.values())[len(RELEASED) :] == ["Ostravia", None, None, *cells]
    (record,) = read_jsonl("out.jsonl")
    assert [record[key] for key in [*header[:-1], "source_tokens"]] == cells


def test_a_row_of_tsv_is_one_line():
    write_jsonl("in.jsonl", [{"text": "In\nOstravia", "a\nb": "c\td\ne"}])
    assert matched("in.jsonl", "out.tsv") == [["a\\nb"], ["c\\td\\ne"]]
    assert Path("out.tsv").read_text().count("\n") == 2


def test_clashing_repeated_and_blank_names_lose_no_column():
    header = ["body", "Type", "source_type", "sentence", "text", "x", "x", "x_7", "", "nnertk", "never filled"]
    Path("in.csv").write_bytes(as_csv([header, ["Ostravia", *"abcdefghi"]]))
    names, cells = matched("in.csv", fields={"text": "body"})
    assert names[:4] == ["source_source_Type", "source_type", "source_sentence", "source_text"]
    assert names[4:] == ["x_6", "x_7_7", "x_7", "column_9", "source_nnertk", "never filled"]
    assert cells == [*"abcdefghi", ""]


def test_a_table_with_no_header_has_numbered_columns():
    Path("in.csv").write_text("007,Ostravia,a\n")
    assert matched("in.csv", fields={"text": 2}, header=False) == [["column_1", "column_3"], ["007", "a"]]


def test_files_and_records_with_different_keys_share_one_header(cli, command):
    write_jsonl("a.jsonl", [{"text": "Ostravia", "b": 1}, {"text": "Ostravia", "a": {"k": [1, "é"]}, "b": True}])
    Path("b.csv").write_text("c,text,b\nx,Ostravia,y\n")
    Path("c.txt").write_text("Ostravia")
    cli(*command, "a.jsonl", "b.csv", "c.txt", "-o", "out.csv")
    rows = [["1", "", ""], ["true", '{"k":[1,"é"]}', ""], ["y", "", "x"], ["", "", ""]]
    assert users_part("out.csv") == [["b", "a", "c"], *rows]


def test_a_text_inside_an_object_is_not_repeated_in_each_row():
    write_jsonl("in.jsonl", [{"data": {"mail": {"Body": "Ostravia", "to": "Ana"}}}])
    assert matched("in.jsonl", fields={"text": "data.mail.body"}) == [["data"], ['{"mail":{"to":"Ana"}}']]


def test_formulas_are_disarmed_and_numbers_are_not():
    safe = ["-5", "+4930123", "-1,234.5", "-1e-05", "-3%", "-"]
    unsafe = ["=1+1", "-2+3", "@SUM(A1)", "\n=1", "+cmd|' /C calc'!A0"]
    write_jsonl("in.jsonl", [{"text": "=Ostravia", "=key": value} for value in safe + unsafe])
    assert matched("in.jsonl") == [["'=key"], *([value] for value in safe), *([f"'{value}"] for value in unsafe)]
    assert read_table("out.csv")[1][len(RELEASED)] == "'=Ostravia"
    assert matched("in.jsonl", "out.parquet")["=key"].to_pylist() == safe + unsafe


def test_parquet_keeps_types(cli, command):
    columns = {
        "day": [date(2024, 2, 29), None],
        "at": [datetime(2024, 1, 1), datetime(2024, 1, 1, 2, 3, 4, 5)],
        "instant": [datetime(2024, 1, 1, 5, tzinfo=UTC), None],
        "clock": [time(1, 2), None],
        "big": [2**63 - 1, None],
        "unsigned": pa.array([2**64 - 1, 0], pa.uint64()),
        "ratio": [float("-inf"), 0.1],
        "flag": [False, True],
        "cost": pa.array([Decimal("1.50"), Decimal("-0.01")], pa.decimal128(38, 2)),
    }
    parquet.write_table(pa.table({"text": ["Ostravia"] * 2, **columns}), "in.parquet")
    cli(*command, "in.parquet", "-o", "out.parquet")
    assert parquet.read_table("out.parquet").select(list(columns)).equals(pa.table(columns))


def test_a_column_that_no_type_holds_exactly_is_text():
    first = {"text": "Ostravia", "huge": 10**30, "mixed": 1, "rounded": 2**53 + 1, "number": 1}
    second = {"text": "Ostravia", "huge": 1, "mixed": "a", "rounded": 0.5, "number": 0.5}
    table = matched(write_jsonl("in.jsonl", [first, second]), "out.parquet")
    assert list(table.to_pylist()[0].values())[len(OWN) :] == [str(10**30), "1", str(2**53 + 1), 1.0]


def test_a_workbooks_dates_come_back_as_dates():
    rows = [["Ostravia", date(2024, 3, 1), datetime(2024, 3, 1, hour), "007", 12] for hour in (0, 9)]
    Path("in.xlsx").write_bytes(as_xlsx(Sheet=[["text", "day", "at", "code", "count"], *rows]))
    assert matched("in.xlsx")[2] == ["2024-03-01", "2024-03-01 09:00:00", "007", "12"]
    table = matched("in.xlsx", "out.parquet")
    assert table["day"].to_pylist() == [date(2024, 3, 1)] * 2
    assert table["at"].to_pylist() == [datetime(2024, 3, 1, 0), datetime(2024, 3, 1, 9)]


def test_a_text_with_no_mention_is_counted_or_given_a_row(cli, command):
    Path("in.csv").write_text("id,text\n1,\n2,Ostravia\n")
    assert "no row for 1 text with no mention" in cli(*command, "in.csv", "-o", "out.csv").err
    assert users_part("out.csv") == [["id"], ["2"]]
    for name in ("out.csv", "out.parquet"):
        assert "no row" not in cli(*command, "in.csv", "-o", name, "--all-rows").err
    assert read_table("out.csv")[1] == ["1", "in.csv:2", *[""] * 10, "1"]
    assert parquet.read_table("out.parquet")["type"].to_pylist() == [None, "GPE"]


def test_an_earlier_table_is_replaced_unless_a_column_was_added(cli, command):
    write_jsonl("in.jsonl", [{"text": "Ostravia", "=a\nb,": 1}])
    Path("out.csv").write_text(",".join(RELEASED) + "\n")
    for name in ("out.csv", "out.tsv", "out.parquet") * 2:
        cli(*command, "in.jsonl", "-o", name)
    reviewed = as_csv([*row, "correct?"] for row in read_table("out.csv"))
    Path("out.csv").write_bytes(reviewed)
    assert "the new table would lack: correct?" in cli.fails(*command, "in.jsonl", "-o", "out.csv")
    assert Path("out.csv").read_bytes() == reviewed


def test_shards_workers_and_a_resumed_job_have_the_same_columns(cli, model_folder, preloaded, monkeypatch):
    monkeypatch.setitem(torch_backend.BATCH_TOKENS, "cpu", SMALL_BLOCKS)
    write_jsonl("in.jsonl", [{"text": "Ostravia", "n": n} for n in range(80)] + [{"text": "Ostravia", "late": "x"}])
    job = ["predict", model_folder, "in.jsonl", "-o"]
    cli(*job, "whole.csv")
    header, *rows = users_part("whole.csv")
    assert header == ["n", "late"]
    cli(*job, "shard.csv", "--shard", "1/2")
    assert users_part("shard.csv") == [header, *rows[1::2]]
    cli(*job, "workers.csv", "--workers", "2")
    assert users_part("workers.csv") == [header, *rows]
    strike("kill", "nnertk.io.outputs.row_ending", 70, *job, "out.csv")
    assert "not as they were: --all-rows" in cli.fails(*job, "out.csv", "--resume", "--all-rows")
    assert "Resuming after" in cli(*job, "out.csv").err
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_pipe_keeps_a_late_key_in_a_file_and_refuses_to_lose_it_in_a_pipe(cli, model_folder, monkeypatch):
    monkeypatch.setattr(look_ahead, "SEEN_BEFORE_A_PIPE", 1)
    values = [{"text": "Ostravia", "a": 1}, {"text": "Ostravia", "a": 2, "late": 3}]
    pipe_in(monkeypatch, values)
    cli("predict", model_folder, "-", "-o", "out.csv")
    assert users_part("out.csv") == [["a", "late"], ["1", ""], ["2", "3"]]
    pipe_in(monkeypatch, values)
    assert ":2: the table has begun, and has no column for 'late'" in cli.fails(
        "predict", model_folder, "-", "--to=csv"
    )


def test_write_keeps_the_keys_of_records_that_can_be_read_once(caplog):
    caplog.set_level(logging.INFO, "nnertk")
    values = [sentence("Ana left", (0, 1, "PER"), a=1), sentence("No one"), sentence("Tom", (0, 1, "PER"), b=2)]
    nnertk.write(iter(values), "out.csv")
    assert users_part("out.csv") == [["a", "b"], ["1", ""], ["", "2"]]
    assert "no row for 1 text" in caplog.text


def test_keys_without_end_are_refused(monkeypatch):
    monkeypatch.setattr(user_columns, "MOST_COLUMNS", 3)
    with pytest.raises(nnertk.InputError, match=r"in\.jsonl:4: .* more than 3 different keys"):
        matched(write_jsonl("in.jsonl", [{"text": "", str(n): n} for n in range(9)]))


def test_a_long_cell_is_held_once_and_parquet_is_written_in_batches(monkeypatch):
    value = {"text": "Ostravia " * 10, "long": "x" * 1000}
    (record,) = nnertk.match("terms.tsv", [value])
    pieces = OutputFormat.CSV.pieces(record, MENTIONS.with_columns_of([record]))
    assert len({id(piece) for piece in pieces if len(piece) > 1000}) == 1
    monkeypatch.setattr(parquet_output, "_BATCH_SIZE", 2000)
    matched(write_jsonl("in.jsonl", [value]), "out.parquet")
    assert parquet.read_metadata("out.parquet").num_row_groups == 5


def sentences_of(text, *mentions):
    starts = [(text.index(mention), len(mention)) for mention in mentions]
    entities = [Entity(type="X", char_start=start, char_end=start + length) for start, length in starts]
    return mention_sentences.mention_sentences(Record(text=text, entities=entities))


def test_a_mention_has_the_sentences_that_it_touches():
    text = " Dr. Rue\nleft. Tom stayed. Yahoo! News fell."
    expected = ["Dr. Rue left.", "Tom stayed.", "Tom stayed.", "Yahoo! News fell."]
    assert sentences_of(text, "Rue", "Tom", "stayed.", "Yahoo! News") == expected


@pytest.mark.parametrize("filler", ["word ", "字"])
def test_a_text_with_no_stops_gives_a_short_excerpt(filler):
    first, middle, last = sentences_of(f"Ana {filler * 5000}Tom {filler * 5000}Eli", "Ana", "Tom", "Eli")
    assert first.startswith("Ana ")
    assert last.endswith("Eli")
    assert (middle[0], middle[-1]) == ("…", "…")
    assert "Tom" in middle
    assert max(map(len, (first, middle, last))) < 510


def test_a_tokenised_sentence_is_shown_as_its_text_or_else_its_tokens():
    value = sentence("Ana , Tom", (2, 3, "PER"))
    nnertk.write([value, value | {"text": "Ana, Tom"}, value | {"offsets": [[0, 3], [3, 4], [5, 8]]}], "out.csv")
    assert [row[len(RELEASED)] for row in read_table("out.csv")] == ["sentence", "Ana , Tom", "Ana, Tom", "Ana, Tom"]
