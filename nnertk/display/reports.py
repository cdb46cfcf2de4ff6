"""The tables of `stats` and `evaluate`."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from statistics import fmean
from typing import Any

from nnertk.display.tables import Cell, Row, Share, Table
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.scores import Counts, percent
from nnertk.evaluation.significance import Comparison
from nnertk.evaluation.statistics import Statistics

_LENGTH_BINS = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30)
_CAPS = (4, 6, 8, 10, 12, 16, 20, 30, 50)
_SCORES_HEADER = ["", "precision", "recall", "F1", "gold", "predicted", "correct"]


def published_table(names: list[str], comparisons: list[dict[str, Any]]) -> Table:
    sections: dict[str, list[Row]] = {}
    for name, comparison in zip(names, comparisons, strict=True):
        rows = [[key.replace("_", " "), *cells.values()] for key, cells in comparison["rows"].items()]
        sections[f"{name} against {comparison['column']}"] = rows
    return Table(["", "file", "published", "difference"], sections)


def statistics_table(names: list[str], columns: list[Statistics]) -> Table:
    """A column for each file."""
    longest = max(column.max_length for column in columns)
    types = sum((column.types for column in columns), Counter[str]())
    depths = sorted({depth for column in columns for depth in column.depths})
    length_edges = [0, *_up_to(longest, _LENGTH_BINS)]
    sections = {
        "": _overview_rows(columns),
        "Types": [_type_row(columns, name) for name, _ in types.most_common()],
        "Nesting depth": [_depth_row(columns, depth) for depth in depths],
        "Lengths in tokens": [_length_row(columns, above, most) for above, most in pairwise(length_edges)],
        "% of mentions that a length cap covers": [_cap_row(columns, cap) for cap in _up_to(longest, _CAPS)],
    }
    return Table(["", *names], {title: rows for title, rows in sections.items() if rows})


def _up_to(longest: int, lengths: tuple[int, ...]) -> list[int]:
    """The lengths that are under the longest mention's, and then that one. Empty if there is no mention."""
    if not longest:
        return []
    return [length for length in lengths if length < longest] + [longest]


def _overview_rows(columns: list[Statistics]) -> list[Row]:
    def row(label: str, cell: Callable[[Statistics], Cell]) -> Row:
        return [label, *map(cell, columns)]

    def share(label: str, number: Callable[[Statistics], int]) -> Row:
        return _share_row(columns, label, number)

    rows = [row("documents", lambda column: column.documents), row("sentences", lambda column: column.sentences)]
    if any(column.unannotated for column in columns):
        rows.append(row("unannotated sentences", lambda column: column.unannotated))
    rows += [
        row("sentences with overlap", lambda column: _share(column.sentences_with_overlap, column.sentences)),
        row("tokens", lambda column: column.tokens),
        row("mean sentence length", lambda column: column.mean_sentence_length),
        row("mentions", lambda column: column.mentions),
    ]
    if any(column.with_gaps for column in columns):
        rows.append(share("with gaps (discontinuous)", lambda column: column.with_gaps))
    return [
        *rows,
        share("overlapping (nested)", lambda column: column.overlapping),
        share("overlapping, same type", lambda column: column.overlapping_same_type),
        share("overlapping, same type and start", lambda column: column.overlapping_same_type_and_start),
        share("longer than 6", lambda column: column.longer_than(6)),
        row("max length", lambda column: column.max_length),
        row("crossing pairs", lambda column: column.crossing_pairs),
        row("spans with several types", lambda column: column.spans_with_several_types),
        row("duplicates", lambda column: column.duplicates),
    ]


def _type_row(columns: list[Statistics], name: str) -> Row:
    return _share_row(columns, name, lambda column: column.types[name])


def _depth_row(columns: list[Statistics], depth: int) -> Row:
    return _share_row(columns, f"depth {depth}", lambda column: column.depths[depth])


def _length_row(columns: list[Statistics], above: int, most: int) -> Row:
    label = f"length {most}" if most == above + 1 else f"length {above + 1}-{most}"
    return _share_row(columns, label, lambda column: column.longer_than(above) - column.longer_than(most))


def _cap_row(columns: list[Statistics], cap: int) -> Row:
    covered = [percent(column.mentions - column.longer_than(cap), column.mentions) for column in columns]
    return [f"cap {cap}", *covered]


def _share_row(columns: list[Statistics], label: str, number: Callable[[Statistics], int]) -> Row:
    """A number of mentions in each file, with its share of them all."""
    return [label, *(_share(number(column), column.mentions) for column in columns)]


def _share(part: int, whole: int) -> Share:
    return Share(part, percent(part, whole))


def evaluation_table(evaluation: Evaluation) -> Table:
    total = evaluation.total
    macro_row: Row = ["macro average", *macro_average(evaluation), total.gold, total.predicted, total.correct]
    sections = {
        "": [_scores_row("all mentions", total)],
        "By type": _scores_rows(evaluation.by_type),
        **breakdown_table(evaluation).sections,
        "Over types": [macro_row],
    }
    return Table(_SCORES_HEADER, sections)


def breakdown_table(evaluation: Evaluation) -> Table:
    """Every breakdown but that by type."""
    sections = {}
    for name, groups in evaluation.breakdowns.items():
        if name != "by_type":
            title = name.replace("_", " ").capitalize()
            sections[title] = _scores_rows({group.replace("_", " "): counts for group, counts in groups.items()})
    return Table(_SCORES_HEADER, sections)


def macro_average(evaluation: Evaluation) -> tuple[float, float, float]:
    """The mean precision, recall and F1 of the types."""
    by_type = list(evaluation.by_type.values()) or [Counts()]
    precision = fmean(counts.precision for counts in by_type)
    recall = fmean(counts.recall for counts in by_type)
    return precision, recall, evaluation.macro_f1


def confusion_types(evaluation: Evaluation) -> list[str | None]:
    """The rows of the confusion table, which are also its columns. The last is None, for no mention."""
    names = {name for cell in evaluation.confusion for name in cell if name}
    return [*sorted(names), None]


def confusion_table(evaluation: Evaluation) -> Table:
    types = confusion_types(evaluation)
    rows = []
    for gold in types:
        row: Row = [gold or "(none)"]
        for predicted in types:
            row.append(evaluation.confusion[gold, predicted] if gold or predicted else "")
        rows.append(row)
    return Table(["gold, by predicted", *(name or "(none)" for name in types)], {"": rows})


def comparison_table(comparison: Comparison) -> Table:
    header = ["", "F1", "other's F1", "difference", "95% from", "95% to", "p"]
    scores = [comparison.ours.f1, comparison.theirs.f1, comparison.difference]
    row: Row = ["all mentions", *scores, *comparison.interval, f"{comparison.p:.2g}"]
    return Table(header, {"": [row]})


def _scores_rows(groups: dict[str, Counts]) -> list[Row]:
    """A row for each group that has a mention on either side."""
    return [_scores_row(label, counts) for label, counts in groups.items() if counts.gold or counts.predicted]


def _scores_row(label: str, counts: Counts) -> Row:
    return [label, counts.precision, counts.recall, counts.f1, counts.gold, counts.predicted, counts.correct]
