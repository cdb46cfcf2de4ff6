"""nnertk stats"""

from pathlib import Path
from typing import Annotated, Any

import typer

from nnertk.cli.console import JsonOption, Style, StyleOption, note, print_table, write_json
from nnertk.converters.detection import require_records
from nnertk.data.raw import as_sentences
from nnertk.display.reports import published_table, statistics_table
from nnertk.errors import valid_utf8
from nnertk.evaluation.leaks import SharedSentences
from nnertk.evaluation.published import Column, columns_named, nearest, recognize
from nnertk.evaluation.statistics import Statistics
from nnertk.io.jsonl import read_records
from nnertk.io.reading import checksum, input_name


def stats(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="JSONL files; - is standard input.")],
    style: StyleOption = Style.TABLE,
    json: JsonOption = False,
    compare: Annotated[bool, typer.Option("--compare", help="Set each file beside the nearest published one.")] = False,
    against: Annotated[
        str | None,
        typer.Option(metavar="NAMES", help="Compare with this table, corpus or part, as in wang-lu-2018,ace2005."),
    ] = None,
) -> None:
    """Count sentences, mentions and overlaps, as in both papers' Table 1. One column a file."""
    published = columns_named(against or "") if compare or against else None
    require_records(files)
    shared, columns = SharedSentences(), []
    for path in files:
        sentences = as_sentences(read_records(path), note)
        columns.append(Statistics.of(shared.watch(input_name(path), sentences) if len(files) > 1 else sentences))
    for line in shared.reports:
        note(line)
    reports = [_report(path, column, published) for path, column in zip(files, columns, strict=True)]
    if json or style is Style.JSON:
        write_json(reports)
        return
    distinct_names = len({path.name for path in files}) == len(files)
    names = [path.name if distinct_names else str(path) for path in files]
    if published:
        print_table(published_table(names, [report["compare"] for report in reports]), style)
    else:
        print_table(statistics_table(names, columns), style)
    for path, report in zip(files, reports, strict=True):
        if report["variant"]:
            note(f"{input_name(path)} has the counts of {report['variant']}.")


def _report(path: Path, statistics: Statistics, published: list[Column] | None) -> dict[str, Any]:
    counts = statistics.as_dict()
    variant = recognize(statistics.sentences, statistics.mentions)
    report = {"file": valid_utf8(path)} | counts | {"sha256": checksum(path), "variant": variant}
    if published:
        column = nearest(statistics, published)
        rows = {
            key: {"file": round(counts[key], 2), "published": cell, "difference": round(counts[key] - cell, 2)}
            for key, cell in column.cells.items()
        }
        report["compare"] = {"column": column.name, "rows": rows}
    return report
