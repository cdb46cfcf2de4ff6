"""The `nnertk` command."""

import errno
import io
import os
import signal
import sys
import warnings
from typing import Annotated

import typer

from nnertk import __version__
from nnertk.cli import convert, download, evaluate, experiment, features, match, predict, show, stats, train
from nnertk.cli.console import note, warn
from nnertk.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(convert.convert)
app.command()(stats.stats)
app.command()(train.train)
app.command()(predict.predict)
app.command()(match.match)
app.command()(evaluate.evaluate)
app.command()(show.show)
app.command()(experiment.experiment)
app.command()(download.download)
app.add_typer(features.app, name="features")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"nnertk {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Nested named entity recognition with segmental and local hypergraphs."""


def run(arguments: list[str] | None = None) -> None:
    """Run one command. Always ends in `SystemExit`."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn(f"warning: {message}")
            app(arguments, prog_name="nnertk")
    except OSError as error:  # Printing the help or the version. The commands name what they could not write.
        if error.errno != errno.ENOSPC:
            raise
        note(f"error: standard output: cannot be written ({error.strerror}). Check the free space.", "red")
        sys.exit(1)
    except InputError as error:
        note(f"error: {error}", "red")
        sys.exit(1)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Unwinds, and removes drafts.
    # torch's threads spin while they wait. If another program has a core, that slows training more than tenfold.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run()
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # A closed pipe: Python would complain of it on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
