"""nnertk stats"""

from pathlib import Path
from typing import Annotated

from nnertk.api import statistics
from nnertk.cli.console import JsonOption, Style, StyleOption, note, print_table, write_json
from nnertk.cli.shared import argument, option
from nnertk.io.reading import input_name

_PUBLISHED = "Comparing with published counts"


def stats(
    files: Annotated[list[Path], argument("Count these JSONL files. - is standard input.", "FILE...")],
    style: StyleOption = Style.TABLE,
    json: JsonOption = False,
    compare: Annotated[
        bool, option("Set each file beside the nearest published one.", "--compare", panel=_PUBLISHED)
    ] = False,
    against: Annotated[
        str | None,
        option(
            "Compare with this table, corpus or part, as in wang-lu-2018,ace2005.", metavar="NAMES", panel=_PUBLISHED
        ),
    ] = None,
) -> None:
    """Count the sentences, mentions and overlaps of each file."""
    report = statistics.stats(*files, compare=compare, against=against)
    if json or style is Style.JSON:
        write_json(report.files)
        return
    print_table(report.table, style)
    for path, counts in zip(files, report.files, strict=True):
        if counts["variant"]:
            note(f"{input_name(path)} has the counts of {counts['variant']}.")
