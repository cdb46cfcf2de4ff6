"""No command loses a file of the user's, or leaves a folder half old and half new."""

import io
import itertools
import json
import os
import shutil
import tarfile
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnertk.cli.main import run
from nnertk.io import archives, reading
from nnertk.io.staging import check_writable, staged
from tests.faults import strike
from tests.helpers import ROOT, SENTENCES, TINY_FLAGS, read_jsonl, write_jsonl

SPLIT = ["convert", "a.jsonl", "--split", "2:1:1", "-o", "data"]


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")
    }


def add_mine(folder, *names):
    for name in names:
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(f"my {name}")
    return {name: f"my {name}".encode() for name in names}


def test_overwriting_a_model_removes_only_that_model(cli, transformers):
    train = ["train", write_jsonl("a.jsonl", SENTENCES), "-o", "m", "--epochs", "1", *TINY_FLAGS]
    cli(*train, "--encoder", transformers["wordpiece"])
    mine = add_mine("m", "notes.txt", ".git/HEAD", "transformer/why.md")
    data = shutil.copy("a.jsonl", "m/train.jsonl")
    cli("train", data, *train[2:], "--overwrite")
    model = {"log.jsonl", "model-card.md", "model.json", "vocabulary.json", "weights.safetensors"}
    assert contents("m").items() >= mine.items()
    assert contents("m").keys() == {*mine, *model, "train.jsonl", ".git", "transformer"}
    cli("predict", "m", data)

    add_mine("m", "tagger.json")
    assert "tagger.json: this would be replaced" in cli.fails(*train, "--overwrite")


def test_another_tools_model_is_not_replaced(cli, sentences_file):
    mine = add_mine("m", "model.json", "weights.safetensors")
    assert "is not a model folder" in cli.fails("train", sentences_file, "-o", "m", "--overwrite")
    assert contents("m") == mine


def test_a_new_cache_keeps_the_users_files(cli, transformers, sentences_file):
    embed = ["features", "embed", sentences_file, "-o", "cache", "--encoder", transformers["bpe"]]
    cli(*embed)
    mine = add_mine("cache", "notes.txt")
    cli(*embed, "--set", "context=2")
    assert contents("cache").items() >= mine.items()
    assert b'"context":2' in contents("cache")["embeddings.json"]


@pytest.fixture
def splits(cli):
    """The folder's contents after each of two seeds. It holds the first, and a file of the user's."""
    write_jsonl("a.jsonl", [value | {"doc_id": number} for number, value in enumerate(SENTENCES * 2)])
    add_mine("data", "notes.txt")
    new = cli(*SPLIT, "--seed", "2") and contents("data")
    old = cli(*SPLIT) and contents("data")
    assert all(old[f"{part}.jsonl"] != new[f"{part}.jsonl"] for part in ("train", "dev", "test"))
    assert "notes.txt" in old
    return old, new


@pytest.mark.parametrize("call", range(9))
def test_an_interrupted_split_changes_whole_or_not_at_all(cli, splits, monkeypatch, call):
    rename = Path.rename
    calls = itertools.count()

    def interrupted(*paths):
        if next(calls) == call:
            raise KeyboardInterrupt
        return rename(*paths)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(SystemExit, match="130"):
        run([*SPLIT, "--seed", "2"])
    assert contents("data") == splits[call > 4]


@pytest.mark.parametrize(("function", "call"), [("os.fsync", 2), *(("pathlib.Path.rename", call) for call in (3, 8))])
def test_a_killed_split_is_never_mixed_and_a_rerun_clears_up(cli, splits, function, call):
    strike("kill", function, call, *SPLIT, "--seed", "2")
    visible = {name: data for name, data in contents("data").items() if not name.startswith(".")}
    assert any(visible.items() <= whole.items() for whole in splits)
    assert visible != contents("data")
    cli(*SPLIT, "--seed", "2")
    assert contents("data") == splits[1]
    assert sorted(path.name for path in Path().iterdir()) == ["a.jsonl", "data"]


def test_a_living_runs_draft_is_not_cleared(tmp_path):
    with staged(tmp_path / "out") as draft:
        draft.write_text("first")
        check_writable(tmp_path / "out")
    assert contents(tmp_path) == {"out": b"first"}


@pytest.mark.parametrize("manifest", [True, False])
def test_a_split_never_replaces_a_file_that_the_user_wrote_or_corrected(cli, splits, manifest):
    if not manifest:
        Path("data/manifest.json").unlink()
        cli(*SPLIT)
        assert contents("data") == splits[0]  # The same bytes lose nothing.
        Path("data/manifest.json").unlink()
    add_mine("data", "dev.jsonl")
    before = contents("data")
    assert "dev.jsonl: this would be replaced" in cli.fails(*SPLIT)
    assert contents("data") == before


@pytest.mark.parametrize(
    "command",
    [
        "predict {model} -",
        "convert -",
        "show -",
        "features pos - --train tagged.jsonl",
        "features extract -",
        "features clusters -",
    ],
)
def test_an_output_that_is_standard_input_is_refused(cli, model_folder, monkeypatch, command):
    before = write_jsonl("gold.jsonl", SENTENCES).read_bytes()
    write_jsonl("tagged.jsonl", [{"tokens": ["a"], "pos": ["N"]}])
    with Path("gold.jsonl").open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert "also an input" in cli.fails(*command.format(model=model_folder).split(), "-o", "gold.jsonl")
    assert Path("gold.jsonl").read_bytes() == before


def test_standard_output_that_is_an_input_is_refused(cli, model_folder, monkeypatch):
    with write_jsonl("gold.jsonl", SENTENCES).open("a") as stream, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", stream)
        assert "also an input" in cli.fails("predict", model_folder, "gold.jsonl")
    assert read_jsonl("gold.jsonl") == SENTENCES


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
@pytest.mark.parametrize(
    "command", ["stats {}", "stats {} --json", "show {}", "evaluate {0} {0}", "--help", "--version"]
)
def test_a_full_standard_output_is_a_message(cli, sentences_file, monkeypatch, command):
    with Path("/dev/full").open("wb", buffering=0) as full, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", io.TextIOWrapper(full, "utf-8", write_through=True))
        assert "standard output: cannot be written (No space" in cli.fails(*command.format(sentences_file).split())


def test_skipped_records_stand_in_the_accounts_first_line(cli):
    Path("a.jsonl").write_text(json.dumps(SENTENCES[0]) + "\nbroken" * 6)
    log = cli("convert", "a.jsonl", "-o", "-", "--on-error", "skip").err
    assert "0 dropped; skipped 6 broken parts unread" in log.splitlines()[0]
    assert "--dropped" in log


@given(st.lists(st.text("ab", max_size=40), min_size=1), st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]), st.booleans())
def test_lines_are_the_same_whatever_their_ends_and_the_files_size(lines, end, has_last_end):
    lines.append("z")
    data = (end.join(lines) + (end if has_last_end else "")).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "MAX_LINE_BYTES", 24)
        found = [line for _, line in reading.byte_lines(io.BytesIO(data))]
    expected = [line.encode() if len(line) <= 24 else None for line in lines]
    assert [line for line in found if line != b""] == [line for line in expected if line != b""]
    assert found == expected or end == "\r"


def sparse(name, start, size):
    with Path(name).open("wb") as stream:
        stream.write(start)
        stream.truncate(size)


@pytest.mark.parametrize("name", ["a.json", "a.xml", "a.tar"])
def test_a_file_past_its_limit_is_refused_without_being_read(cli, name):
    if name == "a.tar":
        with Path(name).open("wb") as stream:
            for number in range(5):
                (member := tarfile.TarInfo(f"{number}.jsonl")).size = 2**30
                stream.write(member.tobuf())
                stream.seek(member.size, os.SEEK_CUR)
            stream.truncate(stream.tell() + 1024)
    else:
        sparse(name, b'[{"text": "a"},\n' if name == "a.json" else b"<set>\n", 2**30 + 1)
    tracemalloc.start()
    try:
        message = cli.fails("convert", name, "-o", "out.jsonl")
        (_, peak) = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert ("64 MB" if name == "a.json" else " GB") in message  # An array streams, so only its items have a limit.
    assert peak < 2**28


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_large_members_are_read_from_their_archive(cli, monkeypatch, name):
    archive = shutil.make_archive("a", "zip" if name == "a.zip" else "gztar", ROOT / "examples/sample")
    held = cli("convert", archive, "-o", "-").out
    monkeypatch.setattr(archives, "_MOST_BYTES_HELD", 900)
    assert cli("convert", archive, "-o", "-").out == held != ""


@pytest.mark.parametrize(
    "flags", ["-o a.csv", "-o a.TSV.gz", "-o a.xml", "-o a.ann", "-o a.parquet", "-o a.parquet --to huggingface"]
)
def test_convert_refuses_a_name_that_says_another_format(cli, sentences_file, flags):
    assert "the name says" in cli.fails("convert", sentences_file, *flags.split())
    assert not Path(flags.split()[1]).exists()


def test_convert_writes_what_the_name_says_unless_told_otherwise(cli, sentences_file):
    cli("convert", sentences_file, "-o", "a.pubtator")
    cli("convert", sentences_file, "-o", "a.tsv", "--to", "iob")
    assert "|t|" in Path("a.pubtator").read_text()
    assert "\tB-" in Path("a.tsv").read_text()


def test_an_unpunctuated_text_is_refused_before_all_its_tokens_are_cut(cli):
    entities = [{"char_start": 0, "char_end": 2, "type": "X"}, {"char_start": 6, "char_end": 8, "type": "Y"}]
    write_jsonl("a.jsonl", [{"text": "ab c\n\n" + "ab " * 2_000_000, "entities": entities}])
    tracemalloc.start()
    try:
        message = cli.fails("stats", "a.jsonl")
        (_, peak) = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "a.jsonl:1: a sentence runs past the limit of 100,000 tokens" in message
    assert peak < 2**27
    assert "--on-error" not in message
    assert "--on-error" in cli.fails("convert", "a.jsonl", "-o", "-")
    assert "2 mentions read = 1 written + 1 dropped" in cli("convert", "a.jsonl", "-o", "-", "--on-error", "skip").err


def test_offsets_that_mostly_cut_words_get_a_warning_and_a_way_out(cli):
    write_jsonl("a.jsonl", [{"id": 1, "text": "Anna Berg left Ulm today", "label": [[0, 8, "PER"], [15, 17, "LOC"]]}])
    assert "--ends inclusive" in cli("convert", "a.jsonl", "-o", "-").err
    result = cli("convert", "a.jsonl", "-o", "-", "--ends", "inclusive")
    assert [entity["text"] for entity in json.loads(result.out)["entities"]] == ["Anna Berg", "Ulm"]
    assert "inside a word" not in result.err


def test_files_of_one_name_in_two_new_folders_leave_each_others_drafts_alone():
    with staged(Path("a/dev.jsonl")) as first:
        first.write_text("a")
        # Another process could find the draft in the moment before it is locked.
        (first.parent / "lock").unlink()
        (first.parent / "lock").touch()
        with staged(Path("b/dev.jsonl")) as second:
            second.write_text("b")
    assert Path("a/dev.jsonl").read_text() == "a"
