"""Large jobs: shards, bad records, limits, and being stopped."""

import gzip
import json
import multiprocessing
import re
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from nnertk.errors import InputError
from nnertk.inference import torch_backend, workers
from nnertk.inference.blocks import BlockTagger, blocks
from nnertk.inference.job import Shard
from nnertk.inference.recognizer import Recognizer
from nnertk.io import outputs
from nnertk.io import reading as files
from nnertk.io.texts import Line
from nnertk.io.work_folder import locked_work_folder
from tests.faults import SMALL_BLOCKS, strike
from tests.helpers import SENTENCES, parse_jsonl, read_jsonl, records, sentence, write_jsonl
from tests.tiny_models import untrained

ENCODE = "nnertk.io.outputs.encode_record"
VALUES = [value | {"n": n} for n, value in enumerate([*SENTENCES, {"text": "Ostravia. Ana Rue left."}] * 15)]


@pytest.fixture
def job(cli, model_folder, monkeypatch):
    monkeypatch.setitem(torch_backend.BATCH_TOKENS, "cpu", SMALL_BLOCKS)
    write_jsonl("a.jsonl", VALUES[:50])
    with write_jsonl("b.jsonl", VALUES[50:]).open("a") as stream:
        stream.write("broken\n")
    Path("a.jsonl").write_text("broken\n" + Path("a.jsonl").read_text())
    return ["predict", shutil.copytree(model_folder, "model"), "a.jsonl", "b.jsonl", "--on-error", "skip"]


def test_shards_hold_each_record_once_and_keep_documents_whole(cli, job):
    runs = [cli(*job, "--shard", f"{number}/4") for number in range(4)]
    shards = [[value["n"] for value in parse_jsonl(run.out)] for run in runs]
    assert sorted(n for shard in shards for n in shard) == list(range(len(VALUES)))
    assert all(shards)
    assert any({0, 1, 2} <= set(shard) for shard in shards)
    assert sum(run.err.count("broken JSON") for run in runs) == 2


def test_a_bad_record_does_not_cut_its_document_between_shards():
    first, *rest = records(SENTENCES)
    items = [first, InputError("test:2", "broken", ""), *rest]
    assert [list(Shard(number, 2).select(items)) for number in range(2)] == [items[:4], items[4:]]


@pytest.mark.parametrize("shard", ["4/4", "1", "0/0", "-1/2"])
def test_no_such_shard(cli, job, shard):
    assert "I from 0 to N-1" in cli.fails(*job, "--shard", shard)


def test_blocks_end_with_a_document_if_the_model_reads_context():
    sizes = [[len(list(block)) for block in blocks(records(SENTENCES), 1, whole)] for whole in (False, True)]
    assert sizes == [[1] * 7, [3, 4]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (rb'{"text": "a\ud800"}', "lone surrogate"),
        (b'{"text": 3}', "not a valid record"),
        (b'{"text": "%s"}' % (b"a " * 200_000), "longer than the limit"),
        (b'{"tokens": ["%s"]}' % (b"x" * 10_001), "a token has 10,001 characters"),
        (b'{"text": "", "x": %s}' % (b"[" * 100 + b"]" * 100), "past the limit of 100 levels"),
        (b'{"text": "", "x": %s}' % (b"[" * 50_000), "past the limit of 100 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_stops_the_job_or_is_reported_and_skipped(cli, model_folder, monkeypatch, line, cause):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 100_000)
    fine = b'{"text": "%s", "x": %s}' % (b"x" * 10_000 + b"-y", b"[" * 99 + b"]" * 99)
    Path("a.jsonl").write_bytes(b"\n".join([fine, line, fine]))
    message = cli.fails("predict", model_folder, "a.jsonl", "-o", "out.jsonl")
    assert "a.jsonl:2" in message
    assert cause in message
    assert list(Path().iterdir()) == [Path("a.jsonl")]
    log = cli("predict", model_folder, "a.jsonl", "-o", "out.jsonl", "--on-error", "skip").err
    assert cause in log
    assert "Skipped 1 bad record." in log
    assert len(read_jsonl("out.jsonl")) == 2


def test_bad_files_are_skipped_too(cli, model_folder, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 100_000)
    Path("in").mkdir()
    for name, data in {"a.txt": b"\xff", "b.txt.gz": b"plain", "c.txt": b"a " * 99_000, "d.txt": b"fine"}.items():
        Path("in", name).write_bytes(data)
    result = cli("predict", model_folder, "in", "--on-error", "skip")
    assert "Skipped 3 bad records" in result.err
    assert json.loads(result.out)["text"] == "fine"


def content(name):
    data = Path(name).read_bytes()
    return gzip.decompress(data) if name.endswith(".gz") else data


@pytest.mark.parametrize(
    ("name", "faults"),
    [
        ("out.jsonl", [("kill", ENCODE, 3), ("kill", ENCODE, 40), ("ctrl-c", ENCODE, 30), ("term", ENCODE, 20)]),
        ("out.jsonl", [("kill", "os.fsync", 5), ("kill", "os.fsync", 4), ("full disk", ENCODE, 9)]),
        ("out.jsonl.gz", [("kill", ENCODE, 50), ("ctrl-c", ENCODE, 25)]),
        ("out.tsv", [("kill", "nnertk.io.outputs.spreadsheet_rows", 50), ("kill", "pathlib.Path.replace", 2)]),
    ],
)
def test_a_stopped_job_resumes_to_the_same_records(cli, job, name, faults):
    summary = cli(*job, "-o", f"whole-{name}").err.splitlines()[-1]
    Path(name).write_text("earlier")
    for fault in faults:
        strike(*fault, *job, "-o", name, "--resume")
        assert Path(name).read_text() == "earlier"
    log = cli(*job, "-o", name, "--resume").err
    assert "Resuming after" in log
    assert "after 0 " not in log
    assert summary.partition(", in")[0] in log
    assert content(name) == content(f"whole-{name}")
    assert not Path(f"{name}.partial").exists()


def test_resuming_refuses_any_change(cli, job):
    assert "Add --resume" in strike("ctrl-c", ENCODE, 60, *job, "-o", "out.jsonl")
    resume = [*job, "-o", "out.jsonl", "--resume"]
    for flag, value in {"--min-score": "0.9", "--keep": "outermost", "--shard": "0/2", "--to": "tsv"}.items():
        assert f"not as they were: {flag}." in cli.fails(*resume, flag, value)
    assert "not as they were: threshold." in cli.fails(*resume, "--set", "threshold=0.4")
    for path, name in ((Path("b.jsonl"), "the input files"), (Path("model/model.json"), "the model")):
        before = path.read_bytes()
        path.write_bytes(before + b"\n")
        assert f"not as they were: {name}." in cli.fails(*resume)
        path.write_bytes(before)
    Path("out.jsonl.partial/nnertk.output").write_text("cut")
    assert "is damaged" in cli.fails(*resume)
    assert "Replacing an unfinished job" in cli(*resume[:-1]).err
    assert len(read_jsonl("out.jsonl")) == len(VALUES)


def test_a_job_that_met_a_bad_record_goes_on_past_it(cli, job):
    command = ["predict", "model", "b.jsonl", "-o", "out.jsonl"]
    assert "--on-error skip" in cli.fails(*command)
    assert not Path("out.jsonl").exists()
    assert "Resuming" in cli(*command, "--resume", "--on-error", "skip").err
    assert [value["n"] for value in read_jsonl("out.jsonl")] == list(range(50, len(VALUES)))


def test_pipes_cannot_resume(cli, model_folder, sentences_file):
    assert "with -o" in cli.fails("predict", model_folder, sentences_file, "--resume")
    assert "Read from files" in cli.fails("predict", model_folder, "-", "-o", "out.jsonl", "--resume")


def test_the_work_folder_is_never_anothers(cli, model_folder):
    command = ["predict", model_folder, write_jsonl("a.jsonl", [sentence("a")]), "-o", "out.jsonl"]
    with locked_work_folder(Path("out.jsonl"), ["state"]):
        assert "another process is writing" in cli.fails(*command)
    Path("out.jsonl.partial").mkdir()
    mine = write_jsonl("out.jsonl.partial/nnertk.checkpoint", [])
    assert "needs this name" in cli.fails(*command)
    assert mine.exists()


def test_one_shard_never_reads_anothers_output(cli, model_folder):
    write_jsonl("a.jsonl", SENTENCES)
    assert "would lie in the input folder" in cli.fails("predict", model_folder, ".", "--shard", "0/2", "-o", "0.jsonl")
    assert "in 7 records" in cli("predict", model_folder, ".", "-o", "mentions.tsv").err


@pytest.mark.parametrize("flags", [(), ("--to", "tsv"), ("--shard", "1/2"), ("--from", "lines")])
def test_workers_give_what_one_process_gives(cli, job, each_kind_of_worker, flags):
    alone, together = (cli(*job, *flags, "--workers", count) for count in (1, 3))
    assert without_scores(together.out) == without_scores(alone.out)
    assert "Velmora" in alone.out
    assert together.err.partition(", in")[0] == alone.err.partition(", in")[0]


def without_scores(output):
    """Their last digit may depend on the batch."""
    return re.sub(r"\b[01]\.[0-9]+", "", output)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize(("changes", "expected"), [({}, 3), ({"passage": 9}, 1), ({"encoder": "bpe"}, 1)])
def test_a_model_gets_a_worker_a_core_unless_it_is_large_or_reads_documents(
    transformers, monkeypatch, changes, expected
):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    predictor, _ = untrained(SENTENCES, **{key: transformers.get(value, value) for key, value in changes.items()})
    predictor.reloaded(Path("model"))
    assert workers.default_workers(Recognizer.load("model")) == expected


def test_workers_keep_a_document_whole():
    lines = [Line(json.dumps(value), "a", number, {}, "a") for number, value in enumerate(SENTENCES)]
    assert [len(list(block)) for block in blocks(lines, 1, whole_documents=True)] == [3, 4]


def test_a_job_with_workers_stops_at_a_bad_record_and_resumes(cli, job, preloaded):
    command = ["predict", "model", "b.jsonl", "-o", "out.jsonl", "--workers", "2"]
    assert "b.jsonl:71: broken JSON" in (message := cli.fails(*command))
    assert "--on-error skip" in message
    assert not multiprocessing.active_children()
    assert "Resuming after" in cli(*command, "--resume", "--on-error", "skip").err
    assert [value["n"] for value in read_jsonl("out.jsonl")] == list(range(50, len(VALUES)))


def test_a_worker_that_dies_ends_the_job_with_a_message(cli, job, preloaded, monkeypatch):
    def submit_and_kill(pool, *task):
        future = ProcessPoolExecutor.submit(pool, *task)
        for process in multiprocessing.active_children():
            process.kill()
        return future

    monkeypatch.setattr(workers.ProcessPool, "submit", submit_and_kill)
    assert "a worker process ended" in cli.fails(*job, "--workers", "2", "-o", "out.jsonl")
    assert not Path("out.jsonl").exists()
    assert not multiprocessing.active_children()


def test_workers_read_only_one_block_ahead(model_folder, preloaded):
    tagger = BlockTagger(Recognizer.load(model_folder), outputs.OutputFormat.JSONL, False, None)
    unread = iter([records(SENTENCES)] * 10)
    with closing(workers.tag_in_workers(tagger, unread, pytest.fail, 2)) as tagged:
        assert len(next(tagged)) == len(SENTENCES)
    assert len(list(unread)) == 7
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(("to", "name"), [("label-studio", "tasks.json"), ("conll", "out.conll.gz")])
def test_a_job_that_was_killed_while_it_converted_tags_nothing_again(cli, job, monkeypatch, to, name):
    command = [*job, "--to", to, "-o"]
    cli(*command, f"whole-{name}")
    strike("kill", "nnertk.converters.convert.convert", 1, *command, name)
    monkeypatch.setattr(outputs, "encode_record", lambda _: pytest.fail("a record was tagged again"))
    assert f"Resuming after {len(VALUES) + 2} records" in cli(*command, name, "--resume").err
    assert content(name) == content(f"whole-{name}")
    assert not Path(f"{name}.partial").exists()


def test_the_same_job_goes_on_without_the_flag(cli, job):
    cli(*job, "-o", "whole.jsonl")
    strike("kill", ENCODE, 60, *job, "-o", "out.jsonl")
    assert "Resuming after" in cli(*job, "-o", "out.jsonl").err
    assert content("out.jsonl") == content("whole.jsonl")


def test_without_the_flag_another_job_starts_again(cli, job):
    strike("kill", ENCODE, 60, *job, "-o", "out.jsonl")
    assert "Replacing an unfinished job" in cli(*job, "-o", "out.jsonl", "--keep", "outermost").err
    strike("kill", ENCODE, 60, *job, "-o", "out.jsonl")
    assert "a.jsonl:1: broken JSON" in cli.fails(*job[:-2], "-o", "out.jsonl")
