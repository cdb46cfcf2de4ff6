"""Writes docs/commands.md from the command line's own help: `make docs`."""

from typer.main import get_command

from nnertk.cli.main import build_app
from tests.helpers import ROOT

PAGE = ROOT / "docs/commands.md"
INTRODUCTION = """\
# Commands

This page is each command's `--help`. `make docs` writes it, and a test fails when it is out of date.
"""


def _sections(command, context):
    if not hasattr(command, "commands"):
        yield f"\n## {context.command_path.removeprefix('nnertk ')}\n\n```text\n{command.get_help(context)}\n```\n"
    for name, child in getattr(command, "commands", {}).items():
        yield from _sections(child, child.context_class(child, parent=context, info_name=name))


def page():
    root = get_command(build_app())
    context = root.context_class(root, info_name="nnertk", terminal_width=110, **root.context_settings)
    return INTRODUCTION + "".join(_sections(root, context))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
