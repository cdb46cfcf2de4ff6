"""Rows of a column file that only mark its structure, as `<HEADLINE>`, `<doc id="7">` and `</s>` do."""

import re

from nnertk.converters.columns.tags import is_tag

_MARKER = re.compile(r"<(/?)([^\W\d][\w.:-]*)(?:\s[^<>]*)?/?>")
_ID = re.compile(r"""\b(?:doc_?)?id\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)
_DOCUMENTS = ("doc", "document", "article", "text")


def marker_in(cells: list[str]) -> re.Match[str] | None:
    """The marker that fills the row. With a tag after it, the same spelling is a token."""
    if not cells or not cells[0].startswith("<") or is_tag(cells[-1]):
        return None
    return _MARKER.fullmatch(" ".join(cells))


def ends_sentence(marker: re.Match[str]) -> bool:
    """An empty element, such as `<g/>` between tokens with no space, does not."""
    return not marker[0].endswith("/>")


def starts_document(marker: re.Match[str]) -> bool:
    return not marker[1] and marker[2].lower() in _DOCUMENTS and (marker[2].lower() != "text" or bool(id_in(marker)))


def id_in(marker: re.Match[str]) -> str | None:
    match = _ID.search(marker[0])
    return match[1] if match else None
