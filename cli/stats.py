"""nnertk stats"""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer

from nnertk.cli.console import note, write_json
from nnertk.cli.tables import JsonOption, Style, StyleOption, print_table
from nnertk.converters.detection import require_records
from nnertk.data.raw import as_sentences
from nnertk.display.tables import Cell, Row, Share, Table
from nnertk.errors import valid_utf8
from nnertk.evaluation.published import Column, columns_named, nearest, recognize
from nnertk.evaluation.scores import percent
from nnertk.evaluation.statistics import Statistics
from nnertk.io.jsonl import read_records
from nnertk.io.reading import checksum, input_name

_LENGTH_BINS = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30)
_CAPS = (4, 6, 8, 10, 12, 16, 20, 30, 50)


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
    columns = [Statistics.of(as_sentences(read_records(path), note)) for path in files]
    reports = [_report(path, column, published) for path, column in zip(files, columns, strict=True)]
    if json or style is Style.JSON:
        write_json(reports)
        return
    distinct_names = len({path.name for path in files}) == len(files)
    names = [path.name if distinct_names else str(path) for path in files]
    if published:
        print_table(_comparison(names, [report["compare"] for report in reports]), style)
    else:
        print_table(Table(["", *names], _sections(columns)), style)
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


def _comparison(names: list[str], comparisons: list[dict[str, Any]]) -> Table:
    sections: dict[str, list[Row]] = {
        f"{name} against {comparison['column']}": [
            [key.replace("_", " "), *cells.values()] for key, cells in comparison["rows"].items()
        ]
        for name, comparison in zip(names, comparisons, strict=True)
    }
    return Table(["", "file", "published", "difference"], sections)


def _sections(columns: list[Statistics]) -> dict[str, list[Row]]:
    def row(label: str, cell: Callable[[Statistics], Cell]) -> Row:
        return [label, *map(cell, columns)]

    def share(label: str, number: Callable[[Statistics], int]) -> Row:
        return row(label, lambda s: Share(number(s), percent(number(s), s.mentions)))

    def of_type(name: str) -> Row:
        return share(name, lambda s: s.types[name])

    def at_depth(depth: int) -> Row:
        return share(f"depth {depth}", lambda s: s.depths[depth])

    def of_length(above: int, most: int) -> Row:
        label = f"length {most}" if most == above + 1 else f"length {above + 1}-{most}"
        return share(label, lambda s: s.longer_than(above) - s.longer_than(most))

    def under_cap(cap: int) -> Row:
        return row(f"cap {cap}", lambda s: percent(s.mentions - s.longer_than(cap), s.mentions))

    longest = max(s.max_length for s in columns)
    edges = [0, *(edge for edge in _LENGTH_BINS if edge < longest), longest] if longest else []
    types = sum((s.types for s in columns), Counter[str]())
    unannotated = [row("unannotated sentences", lambda s: s.unannotated)] * any(s.unannotated for s in columns)
    sections = {
        "": [
            row("documents", lambda s: s.documents),
            row("sentences", lambda s: s.sentences),
            *unannotated,
            row(
                "sentences with overlap",
                lambda s: Share(s.sentences_with_overlap, percent(s.sentences_with_overlap, s.sentences)),
            ),
            row("tokens", lambda s: s.tokens),
            row("mean sentence length", lambda s: s.mean_sentence_length),
            row("mentions", lambda s: s.mentions),
            share("overlapping (nested)", lambda s: s.overlapping),
            share("overlapping, same type", lambda s: s.overlapping_same_type),
            share("overlapping, same type and start", lambda s: s.overlapping_same_type_and_start),
            share("longer than 6", lambda s: s.longer_than(6)),
            row("max length", lambda s: s.max_length),
            row("crossing pairs", lambda s: s.crossing_pairs),
            row("spans with several types", lambda s: s.spans_with_several_types),
            row("duplicates", lambda s: s.duplicates),
        ],
        "Types": [of_type(name) for name, _ in types.most_common()],
        "Nesting depth": [at_depth(depth) for depth in sorted({d for s in columns for d in s.depths})],
        "Lengths in tokens": [of_length(*pair) for pair in pairwise(edges)],
        "% of mentions that a length cap covers": [
            under_cap(cap) for cap in (*(cap for cap in _CAPS if cap < longest), longest) if cap
        ],
    }
    return {title: rows for title, rows in sections.items() if rows}
