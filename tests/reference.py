"""Writes the reference pages, from the command line's help and the public functions' docstrings: `make docs`."""

import doctest
import inspect
import re
import textwrap

from typer.main import get_command

import nnertk
from nnertk.cli.main import build_app
from tests.helpers import ROOT

COMMANDS_INTRODUCTION = """\
# Commands

This page is each command's `--help`. `make docs` writes it, and a test fails when it is out of date.
"""
PYTHON_INTRODUCTION = """\
# Python reference

[Python](python.md) introduces these functions. `make docs` writes this page from their docstrings, and a test fails
when it is out of date.

What this page lists keeps working in later releases. It is `nnertk.__all__`, with the attributes named here. Everything
else, every module below `nnertk` included, may change. The package is typed, and `__version__` is its version.
"""
FUNCTIONS = {
    "Tagging": ["Recognizer.load", "Recognizer.__call__", "Recognizer.stream", "predict"],
    "Reading and writing": ["read", "write", "convert", "stats", "download"],
    "Training": ["train", "plan", "info", "experiment"],
    "Scoring and drawing": ["evaluate", "show"],
    "Labelling": ["match", "match_files", "select", "select_files", "audit"],
    "Deploying": ["calibrate", "export", "serve"],
    "Features": ["train_vectors", "train_clusters", "tag_pos", "extract_features", "cache_embeddings"],
}
TYPES = {
    "Recognizer": "`types`, those that the model marks. Several threads may share one",
    "Record": "`doc_id`, `text`, `tokens`, `pos`, `offsets`, `entities`; `extra`, the other keys; `as_dict()`",
    "Entity": "`type`, `text`, `score`, `char_start`, `char_end`, `start`, `end`, `extra`; `as_dict()`. "
    "What is not known is None",
    "PredictionReport": "how many `records` and `mentions` were written, and bad records `skipped`; `seconds`",
    "ConversionReport": "the source's `format`; how many mentions were `read` and `written`; `dropped`, a list with "
    "each one's place, reason, type and text; `skipped`, the faults; `notes`, with their counts; `files`, by path",
    "StatsReport": "`files`, a dictionary for each, as `stats --json` prints it",
    "Plan": "its text, which is what `train --dry-run` prints",
    "Epoch": "`number`, `loss`, `seconds`; `dev`, which is `Counts` or None; `is_best_so_far`; `as_dict()`",
    "ExperimentReport": "`runs`, each with a name, state, model and f1; how many `failed`; the report's `path`",
    "Evaluation": "`total`; the dictionaries `by_type`, `by_length`, `by_nesting`, `by_sentence` and `by_training`; "
    "`macro_f1`, `calibration_error`; `confusion`, counts by gold and predicted type; `as_dict()`",
    "EvaluationReport": "those of `Evaluation`; `gold_records`, `gold_sha256`, `gold_variant`; `against`, which is "
    "None or has the difference, interval and p of the test",
    "Counts": "`precision`, `recall` and `f1` in percent; `gold`, `predicted`, `correct`",
    "Page": "`html`, `save(path)`",
    "AuditReport": "`doubts`; `strings`, with each one's types and their counts; `agreement`, `Counts` by pair of "
    "files and then by type, where the empty name is all; `html`",
    "Doubt": "the [keys of the JSONL that audit writes](label-errors.md#output); `as_dict()`",
    "CalibrationReport": "on dev: `thresholds` by type, where None is a type that was left out; the `Counts` `total` "
    "and `by_type`; `error_before`, `error_after`",
    "ExportReport": "`precision`, `size` in bytes; on dev, the `Counts` `before` and `after`, and how many mentions "
    "`changed`",
    "InputError": "`place`, `cause`, `remedy`. It is raised for any fault in data, a model or a setting",
}
"""The promised attributes of each public type. It may have others."""


def _command_sections(command, context):
    title = context.command_path.removeprefix("nnertk ")
    yield f"\n## {title}\n\n```text\n{command.get_help(context)}\n```\n"
    for name in command.list_commands(context) if hasattr(command, "commands") else ():
        child = command.commands[name]
        yield from _command_sections(child, child.context_class(child, parent=context, info_name=name))


def commands_page():
    root = get_command(build_app())
    context = root.context_class(root, info_name="nnertk", terminal_width=110, **root.context_settings)
    return COMMANDS_INTRODUCTION + "".join(_command_sections(root, context))


def function_named(name):
    found = nnertk
    for part in name.split("."):
        found = getattr(found, part)
    return found


def parameters_of(function):
    return [parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"]


def docstring_sections(function):
    """The text under each heading such as `Args:`. The description is under the empty heading."""
    description, *rest = re.split(r"^(Args|Returns|Raises|Example):\n", inspect.getdoc(function), flags=re.MULTILINE)
    sections = {"": description.strip()}
    for heading, text in zip(rest[::2], rest[1::2], strict=True):
        sections[heading] = textwrap.dedent(text).strip()
    return sections


def entries(section):
    """A section's `name: text` entries, each of which may run over several lines."""
    pairs = (entry.split(": ", 1) for entry in re.split(r"\n(?=\S)", section))
    return {name: " ".join(text.split()) for name, text in pairs}


def example_of(function):
    return "".join(example.source for example in doctest.DocTestParser().get_examples(inspect.getdoc(function)))


def _function_section(name):
    function = function_named(name)
    sections = docstring_sections(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters_of(function)]
    call = {"Recognizer.__call__": "recognizer", "Recognizer.stream": "recognizer.stream"}.get(name, f"nnertk.{name}")
    signature = textwrap.fill(f"{call}{inspect.Signature(bare)}", 110, subsequent_indent="    ")
    rows = [f"| `{parameter}` | {text} |" for parameter, text in entries(sections["Args"]).items()]
    blocks = [
        f"### `{name}`",
        f"```text\n{signature}\n```",
        sections[""],
        "\n".join(["| Argument | Meaning |", "|---|---|", *rows]),
        f"**Returns:** {sections['Returns']}",
    ]
    if "Raises" in sections:
        blocks += [f"**Raises `{error}`:** {text}" for error, text in entries(sections["Raises"]).items()]
    blocks.append(f"```python\n{example_of(function)}```")
    return "\n\n".join(blocks)


def python_page():
    blocks = [PYTHON_INTRODUCTION.rstrip()]
    for title, names in FUNCTIONS.items():
        blocks.append(f"## {title}")
        blocks += [_function_section(name) for name in names]
    rows = [f"| `{name}` | {attributes} |" for name, attributes in TYPES.items()]
    blocks += ["## Types", "\n".join(["| Type | Attributes |", "|---|---|", *rows])]
    blocks.append(
        "Make a `Record` or an `Entity` with keyword arguments. `as_dict()` gives a copy in the JSONL's form."
    )
    return "\n\n".join(blocks) + "\n"


PAGES = {ROOT / "docs/commands.md": commands_page, ROOT / "docs/python-reference.md": python_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8")
