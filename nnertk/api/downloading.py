"""Fetching public corpora."""

import os
from functools import partial
from pathlib import Path

from nnertk.api.reporting import LOG, Progress, no_progress
from nnertk.errors import InputError
from nnertk.io.datasets import StrPath
from nnertk.io.reading import checksum
from nnertk.io.staging import check_writable


def download(corpus: str, output: StrPath = ".", *, url: str | None = None, progress: Progress | None = None) -> Path:
    """Fetch a corpus's official archive, check its SHA-256, and log its licence.

    An archive that is there already is kept, and any other file of its name is refused.

    Args:
        corpus: `genia`. ACE and KBP are licensed by the LDC, and cannot be downloaded.
        output: The folder to put the archive in.
        url: A mirror of the same file.
        progress: Hears how many bytes have arrived.

    Returns:
        The path of the archive, which `convert` reads.

    Example:
        >>> nnertk.convert(nnertk.download("genia"), "genia")
    """
    from nnertk.io.download import ARCHIVES, fetch

    archive = ARCHIVES.get(corpus.lower())
    if archive is None:
        raise InputError(corpus, "only genia can be downloaded", "Get ACE and KBP from the LDC, and convert them.")
    target = Path(output, archive.name)
    if checksum(target) == archive.sha256:
        LOG.info(f"{target} is here already, and its SHA-256 is right.")
    elif os.path.lexists(target):
        raise InputError(target, "this exists, and is not the official archive", "Remove it, or choose another -o.")
    else:
        check_writable(target)
        fetch(archive._replace(url=url or archive.url), target, partial(progress or no_progress, archive.name))
        LOG.info(f"Saved {target}, and its SHA-256 is right.")
    LOG.info(archive.licence)
    return target
