"""The docs against the code, and against each other."""

import ast
import inspect
import re
import shlex

import pytest
from typer.main import get_command

import nnertk
from nnertk.cli.main import build_app
from tests import reference
from tests.helpers import ROOT

PAGES = {
    path.relative_to(ROOT).as_posix(): path
    for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))
}
FUNCTIONS = [name for names in reference.FUNCTIONS.values() for name in names]


@pytest.mark.parametrize("path", reference.PAGES, ids=lambda path: path.name)
def test_the_reference_is_up_to_date(path):
    assert path.read_text(encoding="utf-8") == reference.PAGES[path](), "Run `make docs`."


def test_the_python_reference_has_every_public_name():
    documented = {name.partition(".")[0] for name in FUNCTIONS} | set(reference.TYPES)
    assert documented == set(nnertk.__all__) - {"__version__"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_has_every_argument_in_order_and_an_example(name):
    function = reference.function_named(name)
    sections = reference.docstring_sections(function)
    parameters = [parameter.name for parameter in reference.parameters_of(function)]
    assert list(reference.entries(sections["Args"])) == parameters
    assert sections["Returns"]
    assert reference.example_of(function)


@pytest.mark.parametrize("name", ["docs/python.md", "docs/python-reference.md"])
def test_python_examples_fit_the_signatures(name):
    code = "".join(re.findall(r"```python\n(.*?)```", PAGES[name].read_text(encoding="utf-8"), re.DOTALL))
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Call) and re.fullmatch(r"nnertk\.[\w.]+", ast.unparse(node.func)):
            function = reference.function_named(ast.unparse(node.func).removeprefix("nnertk."))
            inspect.signature(function).bind(*node.args, **{keyword.arg: keyword for keyword in node.keywords})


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
        command = get_command(build_app())
        words = shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {word for word in words if re.match(r"--?[a-z]", word)}
        assert flags <= {
            flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)
        }, line


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(([^)#]+)", PAGES["README.md"].read_text(encoding="utf-8")))
    assert set(PAGES) - linked == {"README.md"}


def test_the_source_names_only_pages_that_exist():
    for folder in ("nnertk", "cli", "converters"):
        for path in (ROOT / folder).rglob("*.py"):
            named = re.findall(r"docs/[\w-]+\.md", path.read_text(encoding="utf-8"))
            assert set(named) <= set(PAGES), path
