"""What only a real process shows."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from functools import partial

import pytest

from tests.helpers import (
    COMMAND_THAT_CANNOT_FORK,
    ROOT,
    SENTENCES,
    TINY_FLAGS,
    parse_jsonl,
    sentence,
    spans,
    write_jsonl,
)

NNERTK = [sys.executable, "-m", "nnertk"]
_AT_EXIT = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
LISTING_MODULES = [sys.executable, "-c", f"{_AT_EXIT}; import nnertk.__main__"]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", check=True, **options)


def imported(result):
    """The packages that `-X importtime` logged."""
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}


@pytest.mark.parametrize(
    "command", ["--help", "convert {sample} -o out.jsonl", "stats {file}", "evaluate {file} {file}", "show {file}"]
)
def test_light_commands_do_not_import_torch(sentences_file, tmp_path, command):
    arguments = [part.format(file=sentences_file, sample=ROOT / "examples/sample") for part in command.split()]
    packages = imported(run(sys.executable, "-X", "importtime", "-m", "nnertk", *arguments, cwd=tmp_path))
    assert "typer" in packages
    assert not packages & {"torch", "transformers", "gensim"}


def test_predict_speaks_utf8_in_any_locale_and_imports_neither_training_nor_scipy(model_folder):
    values = [SENTENCES[0], sentence("Zoë 東京"), {"text": "Dr. Rue left. Ostravia"}]
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    text = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)
    result = run(*LISTING_MODULES, "predict", model_folder, "-", input=text, env=environment)
    output = parse_jsonl(result.stdout)
    modules = result.stderr.split()
    assert spans(output[0]) == spans(values[0])
    assert output[1]["tokens"] == ["Zoë", "東京"]
    assert output[2]["entities"]
    assert "nnertk.inference.torch_backend" in modules
    assert not [name for name in modules if name.startswith(("nnertk.training", "scipy", "nltk"))]


def test_the_python_interface_imports_nothing_from_training_until_it_trains():
    script = "import sys, nnertk; nnertk.Recognizer, nnertk.train; print(*sys.modules)"
    modules = run(sys.executable, "-c", script).stdout.split()
    assert "nnertk.api" in modules
    assert not [name for name in modules if name.startswith("nnertk.training")]


@pytest.mark.parametrize("command", [["convert", "-o", "-"], ["stats"], ["stats", "--json"]])
def test_a_closed_pipe_is_quiet(tmp_path, command):
    source = write_jsonl(tmp_path / "a.jsonl", SENTENCES * 200)
    with subprocess.Popen([*NNERTK, *command, source], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_command_limits_the_cpus_caches_of_kernels_unless_the_user_has_sized_them():
    report = "lambda: print(os.environ['ONEDNN_PRIMITIVE_CACHE_CAPACITY'], os.environ['LRU_CACHE_CAPACITY'])"
    script = f"import atexit, os; atexit.register({report}); import nnertk.__main__"
    environment = os.environ | {"LRU_CACHE_CAPACITY": "7"}
    environment.pop("ONEDNN_PRIMITIVE_CACHE_CAPACITY", None)
    assert run(sys.executable, "-c", script, "--version", env=environment).stdout.endswith("\n32 7\n")


def test_workers_import_nothing_from_the_working_folder(model_folder, sentences_file, tmp_path):
    (tmp_path / "tokenize.py").write_text("raise SystemExit('imported by mistake')")
    script = tmp_path / "bin" / "command.py"
    script.parent.mkdir()
    script.write_text(COMMAND_THAT_CANNOT_FORK)
    result = run(sys.executable, script, "predict", model_folder, sentences_file, "--workers", "2", cwd=tmp_path)
    assert len(parse_jsonl(result.stdout)) == len(SENTENCES)


def test_forked_workers_run_torch_after_their_parent_has_used_its_threads(model_folder, sentences_file):
    script = "import torch; torch.ones(10**6).exp(); from nnertk.cli.main import main; main()"
    command = [sys.executable, "-c", script, "predict", model_folder, sentences_file]
    environment = os.environ | {"OMP_NUM_THREADS": "4"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True, timeout=100)
    assert len(parse_jsonl(result.stdout)) == len(SENTENCES)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_wheel_and_a_git_url_install_one_whole_package_that_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    for name in ("nnertk", "cli", "converters"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    package = {f"nnertk/{name.removeprefix('nnertk/')}": data for name, data in contents(source).items()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    for command in ("init", "add .", "-c user.name=test -c user.email= -c commit.gpgsign=false commit -m all"):
        run("git", *command.split(), cwd=source)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--disable-pip-version-check"]
    for route, address in {"git": f"git+{source.as_uri()}", "wheel": next(tmp_path.glob("*.whl"))}.items():
        run(sys.executable, "-m", "pip", "install", *offline, "--target", site := tmp_path / route, address)
        installed = {name: data for name, data in contents(site).items() if ".dist-info/" not in name}
        assert installed.pop("bin/nnertk")
        assert installed == package

    # The two are the same bytes, so one is run. -S hides the editable install.
    path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": path}
    nnertk = partial(run, sys.executable, "-S", "-X", "importtime", site / "bin/nnertk", cwd=tmp_path, env=environment)
    nnertk("convert", ROOT / "examples/sample/01-bridge-closure.ann", "-o", "a.jsonl")
    for_training = imported(nnertk("train", "a.jsonl", "-o", "model", "--epochs", "20", *TINY_FLAGS))
    assert "torch" in for_training
    assert not for_training & {"gensim", "nltk", "transformers"}
    assert any(value["entities"] for value in parse_jsonl(nnertk("predict", "model", "a.jsonl").stdout))
