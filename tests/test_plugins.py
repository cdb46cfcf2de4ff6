"""examples/plugin, really installed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nnertk.converters.formats import installed_formats
from tests.helpers import ROOT, SENTENCES, TINY_FLAGS, parse_jsonl, read_jsonl, spans


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(ROOT / "examples/plugin", folder / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site", source], check=True)
    return folder / "site"


@pytest.fixture
def installed(site, tmp_path_factory, monkeypatch):
    """A copy that a test may damage or remove."""
    copy = shutil.copytree(site, tmp_path_factory.mktemp("installed") / "site")
    monkeypatch.syspath_prepend(copy)
    installed_formats.cache_clear()
    yield copy
    installed_formats.cache_clear()
    for name in ("brackets", "span_classifier"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("flags", [[], ["--from", "Brackets"]])
def test_its_format_is_detected_or_named(cli, installed, flags):
    Path("a.brackets").write_text("[ORG Bank of [GPE Velmora ] ] fell\n")
    assert "brackets: 2 mentions read = 2 written" in cli("convert", "a.brackets", "-o", "a.jsonl", *flags).err
    assert list(map(spans, read_jsonl("a.jsonl"))) == [spans(SENTENCES[0])]
    assert "--from brackets" in cli.fails("stats", "a.brackets")
    assert "read, but not written" in cli.fails("convert", "a.jsonl", "--to", "brackets", "-o", "-")


@pytest.mark.parametrize("flags", [TINY_FLAGS, ["--encoder=features", "--set=min_count=1", "--set=learning_rate=0.5"]])
def test_its_model_trains_over_any_encoder_and_needs_the_package_to_load(cli, installed, sentences_file, flags):
    cli("train", sentences_file, "-o", "model", "--model=span-classifier", "--set=max_length=5", "--epochs=60", *flags)
    assert list(map(spans, parse_jsonl(cli("predict", "model", sentences_file).out))) == list(map(spans, SENTENCES))
    shutil.rmtree(installed)
    assert "span-classifier: this is not one of the installed models" in cli.fails("predict", "model", sentences_file)
    assert "not a valid model" in cli.fails("train", sentences_file, "-o", "other", "--model=span-classifier")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import gone", "No module named 'gone'"),
        ("", "no attribute 'FORMAT'"),
        ("FORMAT = 1", "does not name a Format"),
    ],
)
def test_a_broken_package_is_named_and_spoils_no_other_format(cli, installed, sentences_file, code, message):
    (installed / "brackets.py").write_text(code)
    result = cli("convert", sentences_file, "-o", "-")
    assert "warning: brackets: " in result.err
    assert message in result.err
    assert len(parse_jsonl(result.out)) == len(SENTENCES)


def test_an_entry_point_that_names_a_module_is_told_what_to_name(cli, installed, sentences_file):
    (entry_points,) = installed.glob("*.dist-info/entry_points.txt")
    entry_points.write_text(entry_points.read_text().replace("brackets:FORMAT", "brackets"))
    assert 'write the entry point as "module:FORMAT"' in cli("convert", sentences_file, "-o", "-").err
