"""Markdown's marks: emphasis, links, code, headings, lists, quotes and tables.

Any text may hold some, so what is far more often text stays text: `HLA-A*02`, `>90%` and `[Ca2+](i)`.
"""

import re
from collections.abc import Iterator
from typing import Any

from nnertk.data.records import Span
from nnertk.data.text.edits import BREAK, Edit

_SIGN = re.compile(r"[*`|]|~~|(?<![^\W_])_|\][(\[\]]|^[ \t]*(?:[#>+-]|===|\d{1,9}[.)][ \t])", re.MULTILINE)
_LOOKS_LIKE_A_MARK = re.compile(
    r"""  [<&\0]                                        # HTML is gone already
        | (?<=[A-Za-z0-9]) \*+ (?=[0-9])                # HLA-A*02, 2**3
        | (?<=[A-Za-z0-9]) \* (?=[A-Za-z])              # a*b
        | (?<!~) ~ (?!~)                                # ~50
        | > (?=[ =]?[0-9])                              # >90%
    """,
    re.VERBOSE,
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ADDRESS = re.compile(r"[/:#]|\.[A-Za-z]")
_WIKI_OPENING = re.compile(r"!?\[\[(?:[^|]*\|)?")
_MARKS = re.compile(r"[#>*+\-_=|:~`\\]+")
_LINE_WITH_NO_LETTER = re.compile(r"^[^A-Za-z\n]+$|^[ \t]*`{3,}.*", re.MULTILINE)
_STRAY_BOLD = re.compile(r"\*\*(?:(?<![A-Za-z0-9 ]..)\**+|\**+(?![A-Za-z0-9 ])|(?<= ..)\**+(?! )|(?<! ..)\**+(?= ))")
_BLOCKS = frozenset({"Heading", "Item", "TableCell", "BlockQuote", "Rule"})
_CHUNK = 50_000
"""A longer text is parsed in parts, each ending at a line, so that memory does not grow with it."""


def markdown_edits(text: str) -> Iterator[Edit]:
    """Take out the marks. A heading, a list item and a table cell get a break at each end."""
    start = 0
    while start < len(text):
        end = _chunk_end(text, start)
        chunk = text[start:end]
        if _SIGN.search(chunk):
            for edit in _edits(_stand_in(chunk)):
                yield Edit(start + edit.start, start + edit.end, edit.replacement)
        start = end


def stray_bold_edits(text: str) -> Iterator[Edit]:
    """Take out a `**` at a word's edge that the parser left, as it does in `**(IL-2)**R` and in half a bold phrase."""
    return (Edit(*marks.span(), "") for marks in _STRAY_BOLD.finditer(text))


def _chunk_end(text: str, start: int) -> int:
    for separator in ("\n\n", "\n"):
        end = text.find(separator, start + _CHUNK, start + 2 * _CHUNK)
        if end >= 0:
            return end
    return start + 2 * _CHUNK


def _stand_in(text: str) -> str:
    """What the parser is given. It is ASCII of the same length, since the parser counts bytes."""
    text = _LOOKS_LIKE_A_MARK.sub(lambda found: "x" * len(found[0]), text)
    return _NOT_ASCII.sub(lambda found: _ascii_like(found[0]), text).replace(BREAK, "\n")


def _ascii_like(char: str) -> str:
    if char.isalnum():
        return "x"
    return " " if char.isspace() else ","


def _edits(text: str) -> list[Edit]:
    import pyromark

    options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
    options |= pyromark.Options.ENABLE_TASKLISTS | pyromark.Options.ENABLE_WIKILINKS
    edits = []
    shown: list[Span] = []
    """What a reader sees, and the parts of links that are taken out whole."""
    links: list[bool] = []
    content_end = 0
    for event, place in pyromark.events_with_range(text, options=options):
        start = place["start"]
        end = place["end"]
        kind, name, details = _described(event)
        if kind == "Text":
            shown.append((start, end))
        elif kind == "Code":
            ticks = len(text[start:end]) - len(text[start:end].lstrip("`"))
            shown.append((start + ticks, end - ticks))
        elif kind == "TaskListMarker":
            edits.append(Edit(start, end, ""))
            shown.append((start, end))
        elif name in _BLOCKS:
            edge = end if kind == "End" else start
            edits.append(Edit(edge, edge, BREAK))
        elif name in ("Link", "Image") and kind == "Start":
            is_wiki_link = "WikiLink" in details["link_type"]
            links.append(is_wiki_link or bool(_ADDRESS.search(details["dest_url"])))
            opening = _WIKI_OPENING.match(text, start, end) if is_wiki_link else None
            end = opening.end() if opening else text.index("[", start) + 1
            if links[-1]:
                edits.append(Edit(start, end, ""))
            shown.append((start, end))
        elif name in ("Link", "Image"):
            if links.pop():
                edits.append(Edit(content_end, end, ""))
            shown.append((content_end, end))
        content_end = end
    return _without_overlaps(sorted([*edits, *_marks_between(shown, text)]))


def _described(event: Any) -> tuple[str, str, Any]:
    """An event's kind, such as "Start" or "Text", with the element's name and details if it has them."""
    if isinstance(event, str):
        return event, event, None
    ((kind, element),) = event.items()
    if kind not in ("Start", "End"):
        return kind, "", None
    if isinstance(element, str):
        return kind, element, None
    ((name, details),) = element.items()
    return kind, name, details


def _marks_between(shown: list[Span], text: str) -> Iterator[Edit]:
    """Of what the parser does not show, words and numbers stay: a list's numbers, and the definitions of links."""
    position = 0
    for start, end in [*shown, (len(text), len(text))]:
        for line in _LINE_WITH_NO_LETTER.finditer(text[position:start]):
            for marks in _MARKS.finditer(text, position + line.start(), position + line.end()):
                yield Edit(*marks.span(), "")
        position = max(position, end)


def _without_overlaps(edits: list[Edit]) -> list[Edit]:
    """A break may fall within a run of marks, and is moved to its end."""
    kept = []
    position = 0
    for start, end, replacement in edits:
        kept.append(Edit(max(start, position), max(end, position), replacement))
        position = kept[-1].end
    return kept
