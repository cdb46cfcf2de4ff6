"""What the package promises of its surroundings."""

import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.helpers import COMMAND_THAT_CANNOT_FORK, ROOT, SENTENCES, read_jsonl, texts, write_jsonl

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def names(requirements):
    return {canonicalize_name(re.match(r"[\w.-]+", line)[0]) for line in requirements if not line.startswith("#")}


def test_the_pythons_are_those_that_gensim_has_builds_for():
    allowed = SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(9, 20))
    assert list(allowed) == ["3.11", "3.12", "3.13"]


def test_match_and_select_need_only_the_runtime_requirements(exported_folder):
    runtime = names((ROOT / "runtime-requirements.txt").read_text(encoding="utf-8").splitlines())
    left_out = names(PROJECT["dependencies"]) - runtime
    absent = [module for module, owners in packages_distributions().items() if names(owners) & left_out]
    assert "torch" in absent
    script = f"import sys; sys.modules.update(dict.fromkeys({absent})); import nnertk.__main__"
    Path("terms.tsv").write_text("Velmora\tGPE\n")
    write_jsonl("a.jsonl", [{"text": "Bank of Velmora fell"}])
    for command in (["match", "terms.tsv"], ["select", "-n1", exported_folder]):
        for _ in range(2):
            subprocess.run([sys.executable, "-c", script, *command, "a.jsonl", "-o", f"{command[0]}.jsonl"], check=True)
        assert ("GPE", "Velmora") in texts(read_jsonl(f"{command[0]}.jsonl"))


def test_workers_start_whatever_the_length_of_the_temporary_folders_name(model_folder, sentences_file, tmp_path):
    temporary = tmp_path / ("long" * 30)
    temporary.mkdir()
    command = [sys.executable, "-c", COMMAND_THAT_CANNOT_FORK, "predict", model_folder, sentences_file]
    command += ["--workers=2", "-o", "a.jsonl"]
    subprocess.run(command, env=os.environ | {"TMPDIR": str(temporary)}, check=True)
    assert len(read_jsonl("a.jsonl")) == len(SENTENCES)
