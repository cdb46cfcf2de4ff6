"""What holds for every reader."""

import gzip
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from nnertk.converters.formats import FORMATS
from tests.converters.samples import EXPECTED, FIRST, SAMPLES, SECOND, save
from tests.helpers import read_jsonl, texts

every_sample = pytest.mark.parametrize("name", SAMPLES)


def is_counted_text(name, file):
    """Offsets count in it, so a line added to it would be a fault."""
    return file.endswith(".sgm") or "/source" in file or (name in ("brat", "bionlp", "azure") and file == "a.txt")


WAYS = {
    "bom": lambda text, counted: f"\ufeff{text}",
    "crlf": lambda text, counted: text.replace("\n", "\r\n"),
    "cr": lambda text, counted: text.replace("\n", "\r"),
    "bom and crlf": lambda text, counted: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text, counted: (
        f"{text}\n\n" if counted else "\n\n" + text.replace("\n\n", "\n\n \n") + "\n\n"
    ),
    "no last line end": lambda text, counted: text.rstrip("\n"),
}


def test_every_format_has_a_sample():
    assert FORMATS.keys() - SAMPLES.keys() == {"docbin"}  # It is binary, and has tests of its own.


@every_sample
def test_it_is_detected_and_read(converted, name):
    save(SAMPLES[name], "my corpus é")
    result = converted("my corpus é")
    assert result.summary.startswith(f"{name.split()[0]}: ")
    assert result.texts == EXPECTED[name]
    assert [record["tokens"] for record in result.records] == [FIRST, SECOND]
    assert converted("my corpus é", "--from", name.split()[0].upper()).records == result.records


@every_sample
@pytest.mark.parametrize("way", WAYS)
def test_it_may_be_saved_in_other_ways(converted, name, way):
    save(SAMPLES[name], "clean")
    save({file: WAYS[way](text, is_counted_text(name, file)) for file, text in SAMPLES[name].items()}, "saved")
    assert converted("saved").records == converted("clean").records


@every_sample
def test_it_may_be_compressed_or_have_capital_endings(converted, name):
    with zipfile.ZipFile("all.zip", "w") as archive:
        for file, text in SAMPLES[name].items():
            archive.writestr(file, text)
    save({re.sub(r"\.\w+$", lambda ending: ending[0].upper(), f): text for f, text in SAMPLES[name].items()}, "capital")
    assert converted("all.zip").texts == converted("capital").texts == EXPECTED[name]
    if len(SAMPLES[name]) == 1:
        zipped = save({f"{file}.gz": gzip.compress(text.encode()) for file, text in SAMPLES[name].items()})
        assert converted(zipped).texts == EXPECTED[name]


def test_another_locale_changes_nothing(tmp_path):
    for name, files in SAMPLES.items():
        save(files, tmp_path / name)
    script = (
        "import sys; from nnertk.cli.main import build_app; app = build_app()\n"
        "for name in sys.argv[1:]: app(['convert', name, '-o', f'{name}.jsonl'], standalone_mode=False)"
    )
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-c", script, *SAMPLES], cwd=tmp_path, env=environment, check=True)
    assert {name: texts(read_jsonl(tmp_path / f"{name}.jsonl")) for name in SAMPLES} == EXPECTED


@every_sample
def test_another_encoding_is_named_as_the_cause(cli, name):
    save({file: text.encode("latin-1") for file, text in SAMPLES[name].items()}, "latin")
    message = cli.fails("convert", "latin", "-o", "out.jsonl")
    assert re.search(r"latin/\S+:\d+: .*(UTF-8|encoding)", message)
    assert not Path("out.jsonl").exists()


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "jsonl"])
@pytest.mark.parametrize("command", ["stats {}", "train {} -o model", "evaluate {} {}"])
def test_other_commands_print_the_conversion_that_it_needs(cli, name, command):
    path = save(SAMPLES[name], "in")
    source = "in" if len(SAMPLES[name]) > 1 else path
    message = cli.fails(*command.format(source, source).split())
    *_, output = advice = message.partition("Convert it first: nnertk ")[2].split()
    cli(*advice)
    assert texts(read_jsonl(output)) == EXPECTED[name]


def test_a_file_that_fits_two_formats_names_both(cli, converted):
    save({"a.txt": "Ana\tB-NP\tB-PER\nleft\tB-VP\tO\n"})
    assert "fits both iob and conll" in cli.fails("convert", "a.txt", "-o", "-")
    assert converted("a.txt", "--from", "conll").texts == [("PER", "Ana")]
    assert len(converted("a.txt", "--from", "iob").texts) == 3


def test_a_folder_of_two_formats_names_both(cli):
    save(SAMPLES["gliner"] | SAMPLES["statnlp"], "mixed")
    assert re.search("statnlp.*gliner", cli.fails("convert", "mixed", "-o", "-"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.json --from glinr", "Did you mean 'gliner'?"),
        ("a.json --to mrc", "read, but not written"),
        ("a.json --from w2ner", "a.json:2, item 1: not a valid record"),
        ("a.json --heads", "an option of ace"),
        ("prose.txt", "no file here is in a known format"),
        ("empty.txt", "the file is empty"),
        ("missing.json", "no such file"),
        ("broken.zip", "the archive is damaged"),
    ],
)
def test_bad_requests(cli, arguments, message):
    save(SAMPLES["gliner"] | {"prose.txt": "Only some words.\n", "empty.txt": "", "broken.zip": "PK"})
    assert message in cli.fails("convert", *arguments.split(), "-o", "out.jsonl")
    assert not Path("out.jsonl").exists()


@pytest.mark.parametrize(
    ("limit", "source"),
    [
        ("nnertk.io.source.MAX_FILE_BYTES", "brat"),
        ("nnertk.io.archives.MAX_ARCHIVE_BYTES", "a.zip"),
        ("nnertk.io.reading.MAX_LINE_BYTES", "a.jsonl"),
        ("nnertk.io.reading.MAX_LINE_BYTES", "a.json"),
    ],
)
def test_input_past_a_limit_is_refused(cli, monkeypatch, limit, source):
    save(SAMPLES["gliner"] | SAMPLES["jsonl"])
    save(SAMPLES["brat"], "brat")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("a.json")
    monkeypatch.setattr(limit, 50)
    assert "than the limit of" in cli.fails("convert", source, "-o", "-")


def test_links_to_folders_are_followed_once(converted):
    save(SAMPLES["brat"], "in/real")
    save(SAMPLES["brat"], "elsewhere")
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/real/loop").symlink_to("..")
    assert {record["doc_id"] for record in converted("in").records} == {"real/a", "linked/a"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_need_not_be_utf8(converted):
    save({name.replace("a.", os.fsdecode(b"caf\xe9.")): text for name, text in SAMPLES["brat"].items()}, "in")
    assert converted("in").records[0]["doc_id"] == "caf\ufffd"


def test_xml_past_the_limit_of_nesting_is_refused(cli):
    def nested(depth):
        inside = "<b>" * (depth - 4) + "word" + "</b>" * (depth - 4)
        return save({"a.xml": f"<set><article><abstract><sentence>{inside}</sentence></abstract></article></set>"})

    assert "word" in cli("convert", nested(256), "--from", "genia", "-o", "-").out
    assert "depth" in cli.fails("convert", nested(258), "--from", "genia", "-o", "-")
