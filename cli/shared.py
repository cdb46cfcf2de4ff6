"""Arguments and options that several commands have."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

INPUT = "Reading the input"
ADVANCED = "Advanced"


def option(help_: str, *names: str, panel: str | None = None, **details: Any) -> Any:
    """An option, in the panel of the help that has this title. A choice may be given in any letter case."""
    return typer.Option(*names, help=help_, rich_help_panel=panel, case_sensitive=False, **details)


def output_option(help_: str, metavar: str = "FILE") -> Any:
    return option(help_, "-o", "--output", metavar=metavar)


def argument(help_: str, metavar: str) -> Any:
    return typer.Argument(help=help_, metavar=metavar)


ModelArgument = Annotated[Path, argument("The model is a folder, or hf://owner/name.", "MODEL")]
TaggerArgument = Annotated[
    Path, argument("An nnertk model or a token classifier, as a folder or hf://owner/name, or an LLM's TOML.", "TAGGER")
]
RenameOption = Annotated[
    list[str] | None,
    option("Give a type a new name. An empty NEW leaves it out. Repeat it for several.", metavar="OLD=NEW"),
]
OverwriteOption = Annotated[bool, option("Replace the model in the output folder.", "--overwrite")]
DeviceOption = Annotated[str, option("Compute on this device.", metavar="auto|cpu|cuda[:N]|mps", panel=ADVANCED)]
ConfigOption = Annotated[Path | None, option("Read settings from this file.", metavar="FILE.toml", panel=ADVANCED)]
SetOption = Annotated[
    list[str] | None, option("Change a setting. Repeat it for several.", "--set", metavar="KEY=VALUE", panel=ADVANCED)
]
FIELD_HELP = "Name the key or column that holds a part, as in text=body. Repeat it for each part."
FieldOption = Annotated[list[str] | None, option(FIELD_HELP, "--field", metavar="ROLE=NAME", panel=INPUT)]
FROM_HELP = "Read this format, instead of detecting it. With text, each file is one text; with lines, each line is."
HEADER_HELP = "Say whether a table has a header row, if --field gives a number."
HeaderOption = Annotated[bool | None, option(HEADER_HELP, "--header/--no-header", panel=INPUT)]
ToOption = Annotated[
    str | None,
    option("Write jsonl, tsv, csv, parquet, or a format of convert. By default the name decides.", metavar="FORMAT"),
]
RulesOption = Annotated[
    list[Path] | None, option("Add this term list's matches. Repeat it for several.", "--rules", metavar="TERMS")
]
RulesCaseOption = Annotated[bool, option("Match the rules in any letter case.", "--ignore-case")]
RegexTimeoutOption = Annotated[
    float, option("Fail if a regular expression takes longer than this on one text.", metavar="SECONDS", panel=ADVANCED)
]
AllRowsOption = Annotated[bool, option("In a table, write a row for a text with no mention too.", "--all-rows")]


class OnError(StrEnum):
    FAIL = "fail"
    SKIP = "skip"
