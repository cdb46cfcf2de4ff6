"""`--to` for the commands that write a model's mentions: their own formats, or any that `convert` writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from nnertk.cli.console import note, warn
from nnertk.io.outputs import CONVERTED, OutputFormat
from nnertk.io.resumable import can_resume
from nnertk.io.texts import ending_of
from nnertk.io.work_folder import locked_work_folder

ToOption = Annotated[
    str | None,
    typer.Option(metavar="FORMAT", help="jsonl, tsv, csv, parquet, or one that convert writes.  [default: by -o]"),
]

_TAGGED = "nnertk.tagged.jsonl"


@contextmanager
def tagged_output(output: Path, to: str | None) -> Iterator[tuple[Path, OutputFormat]]:
    """Where to write, and how. For a format of `convert`, that is JSONL, which is converted when the block ends."""
    if to and to.lower() in [*OutputFormat]:
        yield output, OutputFormat(to.lower())
    elif not to and ending_of(output) not in CONVERTED:
        yield output, OutputFormat.by_name(output)
    else:
        from nnertk.converters.convert import check_single_output, convert
        from nnertk.converters.formats import format_named
        from nnertk.converters.support.options import Merge, Options

        if to:
            format_named(to, "--to", also=OutputFormat)
        check_single_output(output, to)
        is_kept, options = can_resume(output), Options(suggestions=True, merge=Merge.KEEP)
        with locked_work_folder(output, [f"{_TAGGED}.partial", _TAGGED]) if is_kept else TemporaryDirectory() as folder:
            yield (tagged := Path(folder, _TAGGED)), OutputFormat.JSONL
            try:
                convert([tagged], output, options, note, warn, "jsonl", to, is_whole=True)
            except BaseException:
                if is_kept:
                    note(f"The tagged records are kept in {tagged}, for `nnertk convert`.")
                raise
            tagged.unlink()
