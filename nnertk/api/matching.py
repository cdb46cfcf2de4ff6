"""Weak supervision: marking texts with a term list."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from nnertk.api.arguments import FieldNames, Paths, as_member, as_paths, input_options
from nnertk.api.earlier_guesses import EarlierGuesses
from nnertk.api.reporting import LOG
from nnertk.api.tagged_output import TaggedOutput, input_folders, read_again
from nnertk.data import Record
from nnertk.errors import InputError
from nnertk.inference.patterns import DEFAULT_TIMEOUT
from nnertk.inference.selection import Keep
from nnertk.io.datasets import RecordLike, StrPath, to_records
from nnertk.io.outputs import OutputFormat
from nnertk.io.reading import is_stream
from nnertk.io.record_tables import mention_table
from nnertk.io.texts import list_files, raise_errors, read_items


def match(
    terms: StrPath,
    texts: Iterable[RecordLike],
    *,
    ignore_case: bool = False,
    keep: str = "all",
    regex_timeout: float = DEFAULT_TIMEOUT,
) -> Iterator[Record]:
    """Mark texts with a term list, as partial records that `train` can learn from.

    A record keeps its own labels and rejections, and no term contradicts them.

    Args:
        terms: A file with a term on each line, then a tab and its type. A term with no type marks its span as unknown.
            A header may name a column `regex`, and others whose values go into each match's `extra`.
        texts: Texts or records.
        ignore_case: Whether to match terms in any letter case.
        keep: Which of overlapping terms to keep: `all`, `outermost`, `innermost` or `non-overlapping`.
        regex_timeout: The seconds that one regular expression may take on one text.

    Returns:
        An iterator of one `Record` for each text, in order.

    Example:
        >>> (record,) = nnertk.match("terms.tsv", ["The Bank of Velmora fell."])
        >>> print(record.entities)
    """
    from nnertk.inference.matcher import Matcher
    from nnertk.inference.term_list import TermList

    chosen = as_member(keep, Keep, "keep")
    matcher = Matcher(TermList([Path(terms)], LOG.info, ignore_case, regex_timeout), chosen)
    return matcher.mark(to_records(texts, "texts"))


def match_files(
    terms: StrPath,
    inputs: Paths,
    output: StrPath,
    *,
    ignore_case: bool = False,
    keep: str = "all",
    format: str | None = None,
    fields: FieldNames | None = None,
    header: bool | None = None,
    all_rows: bool = False,
    regex_timeout: float = DEFAULT_TIMEOUT,
) -> None:
    """Do as `match` does, from files to a file. The output never replaces an input or a file of labels.

    Args:
        terms: The term list, as for `match`.
        inputs: Files or folders, of any kind that `read` takes.
        output: The file to write: JSONL, or a table of mentions if it is named `.csv`, `.tsv` or `.parquet`.
        ignore_case: Whether to match terms in any letter case.
        keep: Which of overlapping terms to keep, as for `match`.
        format: The format of the inputs, as for `read`.
        fields: The key or column that holds each part, as for `read`.
        header: Whether a table has a header row, as for `read`.
        all_rows: Whether a table has a row for a text with no mention too.
        regex_timeout: The seconds that one regular expression may take on one text.

    Returns:
        Nothing. The counts of what was found are logged.

    Example:
        >>> nnertk.match_files("terms.tsv", "texts", "marked.jsonl", ignore_case=True)
    """
    from nnertk.inference.matcher import Matcher
    from nnertk.inference.term_list import TermList

    terms = Path(terms)
    output = Path(output)
    paths = as_paths(inputs, "inputs")
    if is_stream(terms) and any(map(is_stream, paths)):
        raise InputError("-", "standard input cannot be both the terms and a text", "Give one of them as a file.")
    options = input_options(format, fields, header)
    files = list_files(paths, options, LOG.warning)
    target = TaggedOutput(output, OutputFormat.by_name(output), table=mention_table(all_rows))
    earlier = EarlierGuesses(read_again(files, options), are_terms=True)
    target.check([terms, *map(Path, files)], input_folders(paths, output, options), earlier)
    chosen = as_member(keep, Keep, "keep")
    term_list = TermList([terms], LOG.info, ignore_case, regex_timeout)
    matcher = Matcher(term_list, chosen)
    target = replace(target, table=target.table.with_entity_keys(term_list.columns))
    items = read_items(files, options.for_a_table() if target.is_table else options, LOG.warning)
    target.write(matcher.mark(raise_errors(items)), options.columns.content, keeps_reviews=True)
    LOG.info(matcher.summary)
