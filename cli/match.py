"""nnertk match"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import note
from nnertk.cli.earlier_guesses import EarlierGuesses
from nnertk.cli.shared import FieldOption, HeaderOption, choice
from nnertk.cli.tagged_output import TaggedOutput, input_folders, read_again
from nnertk.errors import InputError
from nnertk.inference.selection import Keep
from nnertk.io.outputs import OutputFormat
from nnertk.io.reading import is_stream
from nnertk.io.texts import InputFormat, InputOptions, list_files, raise_errors, read_items


def match(
    terms: Annotated[Path, typer.Argument(metavar="TERMS", help="A term on each line, then a tab and its type.")],
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Whatever predict reads.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="A file; - is standard output.")] = Path("-"),
    ignore_case: Annotated[bool, typer.Option("--ignore-case", help="Match in any letter case.")] = False,
    keep: Annotated[Keep, choice("Which of nested or overlapping terms to keep.")] = Keep.ALL,
    from_: Annotated[InputFormat | None, choice("As in predict.  [default: detected]", "--from")] = None,
    field: FieldOption = None,
    header: HeaderOption = None,
) -> None:
    """Mark texts with a term list, as partial records that train can learn from.

    A term with no type marks its span as unknown. A record keeps its own labels and rejections.
    """
    from nnertk.inference.matcher import Matcher

    if is_stream(terms) and any(map(is_stream, inputs)):
        raise InputError("-", "standard input cannot be both the terms and a text", "Give one of them as a file.")
    options = InputOptions.parse(from_, field or (), header)
    files = list_files(inputs, options, note)
    target = TaggedOutput(output, OutputFormat.by_name(output))
    earlier = EarlierGuesses(read_again(files, options), are_terms=True)
    target.check([terms, *map(Path, files)], input_folders(inputs, output, options), earlier)
    matcher = Matcher(terms, note, ignore_case, keep)
    target.write(matcher.mark(raise_errors(read_items(files, options, note))))
    note(matcher.summary)
