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


def published_table(names: list[str], comparisons: list[dict[str, Any]]) -> Table:
    sections: dict[str, list[Row]] = {}
    for name, comparison in zip(names, comparisons, strict=True):
        rows = [[key.replace("_", " "), *cells.values()] for key, cells in comparison["rows"].items()]
        sections[f"{name} against {comparison['column']}"] = rows
    return Table(["", "file", "published", "difference"], sections)


def statistics_table(names: list[str], columns: list[Statistics]) -> Table:
    def row(label: str, cell: Callable[[Statistics], Cell]) -> Row:
        return [label, *map(cell, columns)]

    def share(label: str, number: Callable[[Statistics], int], of: str = "mentions") -> Row:
        return row(label, lambda s: Share(number(s), percent(number(s), getattr(s, of))))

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
    unannotated = row("unannotated sentences", lambda s: s.unannotated)
    sections = {
        "": [
            row("documents", lambda s: s.documents),
            row("sentences", lambda s: s.sentences),
            *([unannotated] if any(s.unannotated for s in columns) else []),
            share("sentences with overlap", lambda s: s.sentences_with_overlap, of="sentences"),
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
    return Table(["", *names], {title: rows for title, rows in sections.items() if rows})


def evaluation_table(evaluation: Evaluation) -> Table:
    sections = {"": [_row("all mentions", evaluation.total)]}
    for name, rows in evaluation.breakdowns.items():
        labels = {key: key.replace("_", " ") if name == "by_sentence" else key for key in rows}
        filled = [_row(labels[key], counts) for key, counts in rows.items() if counts.gold or counts.predicted]
        sections[name.replace("_", " ").capitalize()] = filled
    scores = [(own.precision, own.recall, own.f1) for own in evaluation.by_type.values() or [Counts()]]
    sections["Over types"] = [["macro average", *map(fmean, zip(*scores, strict=True)), *sections[""][0][4:]]]
    return Table(["", "precision", "recall", "F1", "gold", "predicted", "correct"], sections)


def confusion_table(evaluation: Evaluation) -> Table:
    types = [*sorted({type_ for pair in evaluation.confusion for type_ in pair if type_}), None]
    rows: list[Row] = [[g or "(none)", *(evaluation.confusion[g, p] if g or p else "" for p in types)] for g in types]
    return Table(["gold, by predicted", *(type_ or "(none)" for type_ in types)], {"": rows})


def comparison_table(comparison: Comparison) -> Table:
    header = ["", "F1", "other's F1", "difference", "95% from", "95% to", "p"]
    scores = comparison.ours.f1, comparison.theirs.f1, comparison.difference
    return Table(header, {"": [["all mentions", *scores, *comparison.interval, f"{comparison.p:.2g}"]]})


def _row(label: str, counts: Counts) -> Row:
    return [label, counts.precision, counts.recall, counts.f1, counts.gold, counts.predicted, counts.correct]
