"""Reading and writing records."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from nnertk.api.arguments import FieldNames, input_options
from nnertk.api.reporting import LOG
from nnertk.api.tagged_output import TaggedOutput
from nnertk.data import Record
from nnertk.io.datasets import RecordLike, StrPath, to_records
from nnertk.io.record_tables import mention_table
from nnertk.io.texts import list_files, raise_errors, read_items


def read(
    path: StrPath, *, fields: FieldNames | None = None, format: str | None = None, header: bool | None = None
) -> Iterator[Record]:
    """Read records from whatever `predict` reads, and check each one.

    For a corpus in another tool's format, use `convert` first.

    Args:
        path: A file of JSON, plain text, HTML, Markdown, CSV, TSV, xlsx or Parquet, or a folder of such files.
        fields: The key or column that holds each part, as in `{"text": "body", "id": "ticket"}`.
        format: `jsonl`, `json`, `text`, `lines`, `csv`, `tsv`, `xlsx` or `parquet`. It is detected by default.
        header: Whether a table has a header row. This matters only if `fields` gives columns by number.

    Returns:
        An iterator of `Record`, which reads the file as it goes.

    Example:
        >>> for record in nnertk.read("tickets.csv", fields={"text": "body"}):
        ...     print(record.text)
    """
    options = input_options(format, fields, header)
    files = list_files([Path(path)], options, LOG.warning)
    return raise_errors(read_items(files, options, LOG.warning))


def write(
    records: Iterable[RecordLike],
    path: StrPath,
    *,
    format: str | None = None,
    suggestions: bool | None = None,
    all_rows: bool = False,
) -> None:
    """Write records as JSONL, as a table of mentions, or in any format that `convert` writes.

    The file appears whole or not at all, and replaces any file of that name. If the format cannot hold some mentions,
    a warning counts them.

    Args:
        records: Records, dictionaries in the JSONL's form, or texts.
        path: The file to write, or a new folder for a format of several files, such as `brat`.
        format: `jsonl`, `csv`, `tsv`, `parquet`, or a format of `convert`, such as `conll` or `label-studio`. By
            default the file's name decides.
        suggestions: For a format of `convert`, whether the mentions are unreviewed guesses. By default their scores
            decide, and guesses are refused where they would pass for gold. `False` writes them as plain labels.
        all_rows: Whether a table has a row for a text with no mention too.

    Returns:
        Nothing.

    Example:
        >>> nnertk.write(recognizer.stream(texts), "tagged.jsonl")
        >>> nnertk.write(nnertk.read("train.jsonl"), "train.conll")
    """
    output = TaggedOutput.parse(Path(path), format, mention_table(all_rows), suggestions)
    output.check_format()
    output.write(to_records(records, "records"))
