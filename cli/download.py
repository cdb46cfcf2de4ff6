"""nnertk download"""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import note
from nnertk.cli.shared import counting_bar
from nnertk.errors import InputError
from nnertk.io.reading import checksum
from nnertk.io.staging import check_writable


def download(
    corpus: Annotated[str, typer.Argument(metavar="CORPUS", help="genia. ACE and KBP are licensed by the LDC.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to put the archive in.")] = Path(),
    url: Annotated[str | None, typer.Option(help="A mirror of the same file.")] = None,
) -> None:
    """Fetch a corpus's official archive, and check its SHA-256."""
    from nnertk.io.download import ARCHIVES, fetch

    if not (archive := ARCHIVES.get(corpus.lower())):
        raise InputError(corpus, "only genia can be downloaded", "Get ACE and KBP from the LDC, and convert them.")
    target = output / archive.name
    if checksum(target) == archive.sha256:
        note(f"{target} is here already, and its SHA-256 is right.")
    elif os.path.lexists(target):
        raise InputError(target, "this exists, and is not the official archive", "Remove it, or choose another -o.")
    else:
        check_writable(target)
        with counting_bar(archive.name) as progress:
            fetch(archive._replace(url=url or archive.url), target, progress)
        note(f"Saved {target}, and its SHA-256 is right.")
    note(archive.licence)
    note(f"Next: {shlex.join(['nnertk', 'convert', str(target), '-o', str(output / corpus.lower())])}")
