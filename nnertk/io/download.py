"""Fetching a corpus that its makers give away, and checking that it is the one expected."""

import hashlib
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import Request, urlopen

from nnertk import __version__
from nnertk.errors import InputError, first_line
from nnertk.io.writing import open_output

_TIMEOUT_SECONDS = 60
_MAX_BYTES = 64 * 2**20


class Archive(NamedTuple):
    name: str
    url: str
    sha256: str
    licence: str


ARCHIVES = {
    "genia": Archive(
        "GENIAcorpus3.02.tgz",
        "https://www.nactem.ac.uk/GENIA/current/GENIA-corpus/Term/GENIAcorpus3.02.tgz",
        "85b2aede313308c33783ba508d054d0af0ff9c7e48490f0db5168a9f88d74d1c",
        "The annotations are (c) GENIA Project, under CC BY 3.0 (https://creativecommons.org/licenses/by/3.0/). "
        "The abstracts are from PubMed, and may be under their publishers' copyright.",
    )
}


def fetch(archive: Archive, target: Path, progress: Callable[[int, int | None], None]) -> None:
    """The file appears only if its checksum is right. `progress` hears the bytes so far, and the total if known."""
    remedy = f"Try again, give a mirror with --url, or fetch {archive.name} by hand."
    if not archive.url.lower().startswith(("http://", "https://")):
        raise InputError(archive.url, "this is not a web address", "Give one that starts with https://.")
    data = bytearray()
    try:
        request = Request(archive.url, headers={"User-Agent": f"nnertk/{__version__}"})
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            total = response.length
            while len(data) <= _MAX_BYTES and (block := response.read(2**16)):
                data += block
                progress(len(data), total)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(archive.url, f"the download failed ({first_line(error)})", remedy) from None
    found = hashlib.sha256(data).hexdigest()
    if found != archive.sha256:
        cause = f"this is cut short or is another file: its SHA-256 is {found}, not {archive.sha256}"
        raise InputError(archive.url, cause, remedy)
    with open_output(target) as stream:
        stream.write(data)
