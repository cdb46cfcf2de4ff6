"""HTML and Markdown files, and those among them that are not a folder's texts."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from nnertk.errors import InputError
from nnertk.io.archives import Opener
from nnertk.io.reading import open_input

MARKUP_ENDINGS = (".html", ".htm", ".md", ".markdown")

_ABOUT_THE_FOLDER = re.compile(r"(readme|licen[cs]e|changelog|contributing)\.", re.IGNORECASE)
_OWN_PAGE = re.compile(
    rb'<!DOCTYPE html>\s+(<[^>]*>\s*)*(<meta name="generator" content="nnertk">|<title>nnertk</title>)'
)
"""A page of 0.2.0 has only the title."""
_OWN_CARD = b"# An nnertk model"
_HEAD_BYTES = 1_000


def is_own_page(path: Path) -> bool:
    """Whether nnertk wrote this file, as `show`, `evaluate` and `audit` write pages."""
    return bool(_OWN_PAGE.match(_head(partial(open_input, path))))


def is_about_the_data(file_name: str, open_file: Opener) -> bool:
    """Whether a markup file is a README or the like, or a page or a model card that nnertk wrote."""
    if _ABOUT_THE_FOLDER.match(file_name):
        return True
    head = _head(open_file)
    return bool(_OWN_PAGE.match(head)) or head.startswith(_OWN_CARD)


def _head(open_file: Opener) -> bytes:
    """It is empty if the file cannot be read, which is left for its reader to report."""
    with suppress(InputError), open_file() as stream:
        return stream.read(_HEAD_BYTES)
    return b""
