"""nnertk download"""

import shlex
from pathlib import Path
from typing import Annotated

from nnertk.api import downloading
from nnertk.cli.console import note
from nnertk.cli.progress import shown_progress
from nnertk.cli.shared import argument, option, output_option


def download(
    corpus: Annotated[str, argument("Only genia is free. ACE and KBP are licensed by the LDC.", "CORPUS")],
    output: Annotated[Path, output_option("Put the archive in this folder.", "DIR")] = Path(),
    url: Annotated[str | None, option("Fetch the same file from this mirror.", "--url", metavar="URL")] = None,
) -> None:
    """Fetch a corpus's official archive, and check its SHA-256."""
    with shown_progress() as progress:
        archive = downloading.download(corpus, output, url=url, progress=progress)
    note(f"Next: {shlex.join(['nnertk', 'convert', str(archive), '-o', str(output / corpus.lower())])}")
