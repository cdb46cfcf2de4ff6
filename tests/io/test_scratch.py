"""A killed command leaves nothing in the temporary folder."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import SENTENCES, TINY_FLAGS, write_jsonl

KILLED_AT = """
import os, pkgutil, signal, sys
from nnertk.cli.main import main
owner, _, name = sys.argv.pop(1).rpartition(".")
setattr(pkgutil.resolve_name(owner), name, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
main()
"""
FIT = "nnertk.annotation.held_out.fit"
CONVERT = "nnertk.converters.convert.convert"
READ_VECTORS = "gensim.models.KeyedVectors.load_word2vec_format"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a path to a nameless file")
@pytest.mark.parametrize(
    ("function", "command"),
    [
        (FIT, "audit a.jsonl --folds 2 -o doubts.jsonl"),
        (CONVERT, "predict {model} a.jsonl --to label-studio"),
        (CONVERT, "select {model} texts.jsonl -n 1 --to label-studio -o -"),
        (READ_VECTORS, f"train a.jsonl -o new {' '.join(TINY_FLAGS)} --set vectors=v.bin.gz"),
    ],
    ids=["audit", "predict", "select", "train"],
)
def test_a_killed_command_leaves_no_file(exported_folder, tmp_path, function, command):
    write_jsonl("a.jsonl", SENTENCES)
    write_jsonl("texts.jsonl", [{"text": "Bank of Velmora fell"}])
    Path("v.bin.gz").write_bytes(gzip.compress(b"1 1\nvelmora \0\0\0\0\n"))
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    arguments = [sys.executable, "-c", KILLED_AT, function, *command.format(model=exported_folder).split()]
    result = subprocess.run(arguments, env=os.environ | {"TMPDIR": str(temporary)}, capture_output=True, check=False)
    assert result.returncode == -9, result.stderr
    assert [path for path in temporary.rglob("*") if path.is_file() and path.stat().st_size] == []


def test_where_a_file_needs_a_name_the_next_run_removes_what_a_killed_one_left(tmp_path):
    script = """if True:
        import os, pathlib, sys
        from nnertk.io import scratch
        scratch._DESCRIPTORS = pathlib.Path("absent")
        with scratch.scratch_file() as path:
            path.write_text("secret")
            if sys.argv[1:]:
                os._exit(0)
    """
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script, "killed"], env=environment, check=True)
    assert [path.read_text() for path in tmp_path.glob("*/scratch")] == ["secret"]
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
