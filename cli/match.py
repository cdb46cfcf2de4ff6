"""nnertk match"""

from pathlib import Path
from typing import Annotated

from nnertk.api.matching import match_files
from nnertk.cli.shared import (
    FROM_HELP,
    INPUT,
    AllRowsOption,
    FieldOption,
    HeaderOption,
    RegexTimeoutOption,
    argument,
    option,
    output_option,
)
from nnertk.inference.patterns import DEFAULT_TIMEOUT
from nnertk.inference.selection import Keep
from nnertk.io.texts import InputFormat


def match(
    terms: Annotated[Path, argument("Each line of this file has a term, then a tab and its type.", "TERMS")],
    inputs: Annotated[list[Path], argument("Mark these texts, in any form that predict reads.", "INPUT...")],
    output: Annotated[Path, output_option("Write this file. - is standard output.")] = Path("-"),
    all_rows: AllRowsOption = False,
    ignore_case: Annotated[bool, option("Match terms in any letter case.", "--ignore-case")] = False,
    keep: Annotated[Keep, option("Choose which of nested or overlapping terms to keep.")] = Keep.ALL,
    from_: Annotated[InputFormat | None, option(FROM_HELP, "--from", panel=INPUT)] = None,
    field: FieldOption = None,
    header: HeaderOption = None,
    regex_timeout: RegexTimeoutOption = DEFAULT_TIMEOUT,
) -> None:
    """Mark texts with a term list, for weak supervision.

    It writes partial records, which train can learn from. A term with no type marks its span as unknown. A record
    keeps its own labels and rejections. For regular expressions, give the list a header with term, type and regex.
    """
    match_files(
        terms,
        inputs,
        output,
        ignore_case=ignore_case,
        keep=keep,
        format=from_,
        fields=field,
        header=header,
        all_rows=all_rows,
        regex_timeout=regex_timeout,
    )
