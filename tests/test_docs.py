"""The docs against the code, and against each other."""

import re
import shlex

import pytest
from typer.main import get_command

from nnertk.cli.main import build_app
from tests import reference
from tests.helpers import ROOT

PAGES = {
    path.relative_to(ROOT).as_posix(): path
    for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))
}


def test_the_command_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run `make docs`."


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_a_file_and_a_heading(name):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", PAGES[name].read_text(encoding="utf-8")):
        file, _, anchor = target.partition("#")
        path = PAGES[name].parent / file if file else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], target


def test_the_pages_use_only_commands_and_flags_that_exist():
    text = "".join(path.read_text(encoding="utf-8") for path in PAGES.values())
    scripts = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", " ")
    lines = re.findall(r"\bnnertk ([a-z][^|;\n]*)", scripts)
    assert len(lines) > 30
    for line in lines:
        command, words = get_command(build_app()), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {word for word in words if re.match(r"--?[a-z]", word)}
        assert flags <= {
            flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)
        }, line
