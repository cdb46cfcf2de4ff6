"""Counting what corpora hold."""

from pathlib import Path
from typing import Any, NamedTuple

from nnertk.api.arguments import files_among
from nnertk.api.reporting import LOG
from nnertk.converters.detection import require_records
from nnertk.data.raw import as_sentences
from nnertk.display.reports import published_table, statistics_table
from nnertk.display.tables import Table
from nnertk.errors import InputError, valid_utf8
from nnertk.evaluation.leaks import SharedSentences
from nnertk.evaluation.published import Column, columns_named, nearest, recognize
from nnertk.evaluation.statistics import Statistics
from nnertk.io.datasets import Data, load_records, path_of
from nnertk.io.reading import checksum, input_name


class StatsReport(NamedTuple):
    """The counts of some corpora."""

    files: list[dict[str, Any]]
    """For each corpus, what `stats --json` prints."""
    table: Table


def stats(*files: Data, compare: bool = False, against: str | None = None) -> StatsReport:
    """Count sentences, mentions and overlaps, and warn of sentences that two files share.

    Args:
        files: JSONL files, or collections of records.
        compare: Whether to set each file beside the nearest published counts.
        against: The published table, corpus or part to compare with, as in `"wang-lu-2018,ace2005"`.

    Returns:
        A `StatsReport`, whose `files` has a dictionary of counts for each file.

    Example:
        >>> train, test = nnertk.stats("train.jsonl", "test.jsonl").files
        >>> print(train["mentions"], train["types"])
    """
    if not files:
        raise InputError("stats", "there is nothing to count", "Give a JSONL file, or records.")
    published = columns_named(against or "") if compare or against else None
    require_records(files_among(*files))
    shared = SharedSentences()
    columns = []
    summaries = []
    for number, data in enumerate(files, 1):
        path = path_of(data)
        name = input_name(path) if path else f"records {number}"
        sentences = as_sentences(load_records(data, name), LOG.warning)
        statistics = Statistics.of(shared.watch(name, sentences) if len(files) > 1 else sentences)
        columns.append(statistics)
        summaries.append(_summary(path, name, statistics, published))
    for line in shared.reports:
        LOG.warning(line)

    titles = [Path(summary["file"]).name for summary in summaries]
    if len(set(titles)) < len(titles):
        titles = [summary["file"] for summary in summaries]
    if published:
        return StatsReport(summaries, published_table(titles, [summary["compare"] for summary in summaries]))
    return StatsReport(summaries, statistics_table(titles, columns))


def _summary(path: Path | None, name: str, statistics: Statistics, published: list[Column] | None) -> dict[str, Any]:
    counts = statistics.as_dict()
    summary = {
        "file": valid_utf8(path or name),
        **counts,
        "sha256": checksum(path) if path else None,
        "variant": recognize(statistics.sentences, statistics.mentions),
    }
    if published:
        column = nearest(statistics, published)
        rows = {
            key: {"file": round(counts[key], 2), "published": cell, "difference": round(counts[key] - cell, 2)}
            for key, cell in column.cells.items()
        }
        summary["compare"] = {"column": column.name, "rows": rows}
    return summary
