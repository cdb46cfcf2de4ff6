"""nnertk match"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import note
from nnertk.cli.shared import FieldOption, choice
from nnertk.data import Record
from nnertk.errors import InputError, plural
from nnertk.inference.selection import Keep
from nnertk.io.outputs import OutputFormat, write_output
from nnertk.io.reading import is_stream
from nnertk.io.staging import check_writable
from nnertk.io.texts import InputFormat, InputOptions, list_files, raise_errors, read_items, refuse_output_among_inputs
from nnertk.io.writing import refuse_to_overwrite_input


def match(
    terms: Annotated[Path, typer.Argument(metavar="TERMS", help="A term on each line, then a tab and its type.")],
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Whatever predict reads.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="A file; - is standard output.")] = Path("-"),
    ignore_case: Annotated[bool, typer.Option("--ignore-case", help="Match in any letter case.")] = False,
    keep: Annotated[Keep, choice("Which of nested or overlapping terms to keep.")] = Keep.ALL,
    from_: Annotated[InputFormat | None, choice("As in predict.  [default: detected]", "--from")] = None,
    field: FieldOption = None,
) -> None:
    """Mark texts with a term list, as partial records that train can learn from.

    A term with no type marks its span as unknown.
    """
    from nnertk.inference.matcher import Matcher

    if is_stream(terms) and any(map(is_stream, inputs)):
        raise InputError("-", "standard input cannot be both the terms and a text", "Give one of them as a file.")
    options, output_format = InputOptions.parse(from_, field or (), None), OutputFormat.by_name(output)
    refuse_output_among_inputs(output, inputs, options)
    files = list_files(inputs, options, note)
    refuse_to_overwrite_input(output, [terms, *map(Path, files)])
    output_format.check(output)
    check_writable(output)
    matcher, totals = Matcher(terms, note, ignore_case, keep), Counter[str]()

    def matched() -> Iterator[Record]:
        for record in map(matcher, raise_errors(read_items(files, options, note))):
            totals.update(records=1, mentions=len(record.entities or ()))
            yield record

    write_output(matched(), output, output_format)
    note(f"Found {plural(totals['mentions'], 'mention')} in {plural(totals['records'], 'record')}.")
