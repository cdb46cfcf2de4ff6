"""Help in titled panels, as plain text. Typer draws panels only with Rich, which takes square brackets for markup."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

COMMAND_PANELS = {
    "Start here": ["convert", "stats", "train", "predict", "evaluate"],
    "Inspect data and models": ["show", "info"],
    "Label more data": ["match", "select", "audit"],
    "Deploy a model": ["calibrate", "export", "serve"],
    "Run experiments": ["experiment", "download", "features"],
}

Entries = list[tuple[str, str]]
"""The name and the help of each parameter or command."""


class Command(TyperCommand):
    """Lists each option under the title that its `rich_help_panel` gives."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [parameter for parameter in self.params if parameter.param_type_name == "argument"]
        return ["[OPTIONS]"] + [str(argument.metavar) for argument in arguments]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        panels: dict[str, Entries] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                panels["Arguments"].append((str(parameter.metavar), getattr(parameter, "help", "")))
            elif entry := parameter.get_help_record(ctx):
                title = getattr(parameter, "rich_help_panel", None) or "Options"
                panels.setdefault(title, []).append(entry)
        _write_panels(panels, formatter)


class Commands(TyperGroup):
    """Lists each command with the whole of its first sentence, in its panel if it has one."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        summaries = {name: command.get_short_help_str(limit=200) for name, command in self.commands.items()}
        panels: dict[str, Entries] = {}
        for title, names in COMMAND_PANELS.items():
            panels[title] = [(name, summaries.pop(name)) for name in names if name in summaries]
        panels["Commands"] = list(summaries.items())
        _write_panels(panels, formatter)


def _write_panels(panels: dict[str, Entries], formatter: Any) -> None:
    """Write the panels that have entries, with their help texts in one column."""
    width = min(max(len(name) for entries in panels.values() for name, _ in entries), 30)
    for title, entries in panels.items():
        if entries:
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in entries])
