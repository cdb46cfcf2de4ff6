"""What only a real process shows."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from functools import partial

import pytest

from tests.helpers import ROOT, SENTENCES, TINY_FLAGS, parse_jsonl, sentence, spans, write_jsonl

NNERTK = [sys.executable, "-m", "nnertk"]
_AT_EXIT = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
LISTING_MODULES = [sys.executable, "-c", f"{_AT_EXIT}; import nnertk.__main__"]


def run(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, encoding="utf-8", check=True, **options)


def imports(*arguments, cwd):
    log = run(sys.executable, "-X", "importtime", "-m", "nnertk", *arguments, cwd=cwd).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


@pytest.mark.parametrize(
    "command", ["--help", "convert {sample} -o out.jsonl", "stats {file}", "evaluate {file} {file}", "show {file}"]
)
def test_light_commands_do_not_import_torch(sentences_file, tmp_path, command):
    arguments = [part.format(file=sentences_file, sample=ROOT / "examples/sample") for part in command.split()]
    imported = imports(*arguments, cwd=tmp_path)
    assert "typer" in imported and not imported & {"torch", "transformers", "gensim"}


def test_training_imports_only_what_its_settings_need(sentences_file, tmp_path):
    imported = imports("train", sentences_file, "-o", "model", "--epochs", "1", *TINY_FLAGS, cwd=tmp_path)
    assert "torch" in imported and not imported & {"gensim", "nltk", "transformers"}


def test_predict_speaks_utf8_in_any_locale_and_imports_neither_training_nor_scipy(model_folder):
    values = [SENTENCES[0], sentence("Zoë 東京"), {"text": "Dr. Rue left. Ostravia"}]
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    text = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)
    result = run(*LISTING_MODULES, "predict", model_folder, "-", input=text, env=environment)
    output, modules = parse_jsonl(result.stdout), result.stderr.split()
    assert spans(output[0]) == spans(values[0]) and output[1]["tokens"] == ["Zoë", "東京"] and output[2]["entities"]
    assert "nnertk.inference.torch_backend" in modules
    assert not [name for name in modules if name.startswith(("nnertk.training", "scipy"))]


def test_a_program_that_imports_nltk_later_gets_the_whole_of_it():
    script = """if True:
        import sys
        from nnertk.data.sentences import sentence_spans
        from nnertk.features.pos import PosTagger, PosTaggerData
        tags = PosTagger(PosTaggerData({}, {}, ["N"]))(["a"])
        print(sentence_spans("J. Rue left. Ana won."), tags, "scipy" in sys.modules)
        import nltk
        print(round(nltk.BigramAssocMeasures.fisher(5, (5, 5), 10)), nltk.tokenize.punkt.__name__)
    """
    assert run(sys.executable, "-c", script).stdout == "[(0, 12), (13, 21)] ['N'] False\n1 nltk.tokenize.punkt\n"


@pytest.mark.parametrize("command", [["convert", "-o", "-"], ["stats"], ["stats", "--json"]])
def test_a_closed_pipe_is_quiet(tmp_path, command):
    source = write_jsonl(tmp_path / "a.jsonl", SENTENCES * 200)
    with subprocess.Popen([*NNERTK, *command, source], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_installs_one_whole_package_and_runs_outside_the_checkout(tmp_path, route):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("nnertk", "cli", "converters"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    modules = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    if route == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
        package = next(tmp_path.glob("*.whl"))
    else:
        for command in ("init", "add .", "-c user.name=test -c user.email= -c commit.gpgsign=false commit -m all"):
            run("git", *command.split(), cwd=source)
        package = f"git+{source.as_uri()}"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--disable-pip-version-check"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, package)
    installed = {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()}
    installed = {name for name in installed if ".dist-info/" not in name and not name.startswith("bin/")}
    assert installed == {name if name.startswith("nnertk/") else f"nnertk/{name}" for name in modules}

    # -S hides the editable install, so that only the installed files and the dependencies can be imported.
    path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    nnertk = partial(
        run, sys.executable, "-S", site / "bin/nnertk", cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}
    )
    nnertk("convert", ROOT / "examples/sample/01-bridge-closure.ann", "-o", "a.jsonl")
    nnertk("train", "a.jsonl", "-o", "model", "--epochs", "20", *TINY_FLAGS)
    assert any(value["entities"] for value in parse_jsonl(nnertk("predict", "model", "a.jsonl").stdout))
