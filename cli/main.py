"""The `nnertk` command."""

import errno
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Annotated

import typer

from nnertk import __version__
from nnertk.cli.console import note, printed_log, warn
from nnertk.cli.help import COMMAND_PANELS, Command, Commands
from nnertk.errors import InputError
from nnertk.io.extras import FULL_INSTALL

COMMANDS = [name for names in COMMAND_PANELS.values() for name in names]
_MORE_THAN_A_BLOCKS_OBJECTS = 500_000


def build_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    """Each command is the function or the group of its own module."""
    app = typer.Typer(
        cls=Commands,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_root)
    for name in commands:
        module = import_module(f"nnertk.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(cls=Command)(getattr(module, name))
    return app


@cache
def _parser(commands: tuple[str, ...]) -> Callable[..., object]:
    """Building one takes longer than many commands do, so a process that runs several keeps it."""
    return typer.main.get_command(build_app(commands))


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"nnertk {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Train and run models that find nested named entities.

    Each command has help of its own, as in: nnertk convert --help.
    """


def run(arguments: list[str] | None = None) -> None:
    """Run one command, and import no other. Always ends in `SystemExit`."""
    words = sys.argv[1:] if arguments is None else arguments
    needed = words[:1] if words and words[0] in COMMANDS else COMMANDS
    try:
        with warnings.catch_warnings(), printed_log():
            warnings.showwarning = lambda message, *_, **__: warn(f"warning: {message}")
            _parser(tuple(needed))(arguments, prog_name="nnertk")
    except OSError as error:  # Printing the help or the version. The commands name what they could not write.
        if error.errno != errno.ENOSPC:
            raise
        note(f"error: standard output: cannot be written ({error.strerror}). Check the free space.", "red")
        sys.exit(1)
    except ModuleNotFoundError as error:  # In the install that only runs exported models.
        note(f"error: this needs {error.name}. {FULL_INSTALL}", "red")
        sys.exit(1)
    except InputError as error:
        note(f"error: {error}", "red")
        sys.exit(1)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Unwinds, and removes drafts.
    # torch's threads spin while they wait. If another program has a core, that slows training more than tenfold.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    # oneDNN would keep a kernel for each of 1,024 shapes of batch, so that memory would grow all through a long job.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    # A worker process would otherwise look in the working folder first, and import a user's tokenize.py from it.
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    if sys.argv[1:2] == ["predict"]:  # Its records hold no cycles, and looking for some takes a tenth of Python's time.
        gc.set_threshold(_MORE_THAN_A_BLOCKS_OBJECTS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run()
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # A closed pipe: Python would complain of it on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
