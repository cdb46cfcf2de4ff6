"""How the help is laid out and worded."""

import re

from typer.main import get_command

from nnertk.cli.main import build_app
from nnertk.converters.formats import FORMATS
from tests.helpers import ROOT

SAMPLE = ROOT / "examples/sample"


def panels(text):
    """The commands or long flags under each title."""
    found = re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE)
    return {title: re.findall(r"^  (?:-\w, )?([\w-]+)", body, re.MULTILINE) for title, body in found}


def commands(group):
    for command in group.commands.values():
        if hasattr(command, "commands"):
            yield from commands(command)
        else:
            yield command


def test_the_first_five_commands_come_first(cli):
    _, first, *rest = panels(cli("--help").out).values()
    assert first == ["convert", "stats", "train", "predict", "evaluate"]
    assert sum(map(len, rest)) == 11


def test_a_corpus_has_a_panel_for_its_own_flags(cli):
    found = panels(cli("convert", "--help").out)
    assert found["GENIA"] == ["--variant", "--coordination", "--fine-grained"]
    assert len(found["Options"]) < 10


def test_the_help_of_convert_names_every_format():
    text = get_command(build_app()).commands["convert"].help
    assert set(FORMATS) <= set(re.findall(r"[\w-]+", text))


def test_every_parameter_is_explained_in_sentences():
    for command in commands(get_command(build_app())):
        for parameter in command.params:
            assert re.fullmatch(r"[A-Z].*\.(  \[default: .*\])?", parameter.help), (command.name, parameter.name)


def test_brackets_are_not_taken_for_markup(cli):
    assert "[default: segmental]" in " ".join(cli("train", "--help").out.split())
    assert "[bold]a.jsonl" in cli.fails("stats", "[bold]a.jsonl")
    assert "[red]%s.jsonl: " in cli("convert", SAMPLE, "-o", "[red]%s.jsonl").err
