"""HTML's marks: tags, comments, scripts and character references.

Any text may hold some, so a `<` opens a tag only on evidence: `p < 0.05` and `Pax6<Sey>` are text.
"""

import re
from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser
from itertools import pairwise

from nnertk.data.text.edits import BREAK, Edit
from nnertk.data.text.normal_form import follows_a_long_word

# fmt: off
_PARAGRAPHS = frozenset({"p", "li", "td", "th", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "title", "caption"})
_BLOCKS = _PARAGRAPHS | {
    "html", "head", "body", "meta", "link", "main", "header", "footer", "nav", "aside", "section", "article", "div",
    "ul", "ol", "dl", "table", "thead", "tbody", "tfoot", "tr", "blockquote", "pre", "hr", "figure", "figcaption",
    "form", "input", "button", "select", "option", "address", "details", "summary", "center",
}
_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "big", "cite", "code", "del", "dfn", "em", "font", "i", "ins", "kbd", "mark", "s", "small",
    "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
})
# fmt: on
_HIDDEN = frozenset({"script", "style"})
_STANDS_FOR = dict.fromkeys(_BLOCKS | _HIDDEN, BREAK) | dict.fromkeys(_INLINE, "") | {"br": "\n", "img": " "}
"""Any other element's tags stand for a space."""

_NAME = r"[A-Za-z][A-Za-z0-9:_-]*"
_END_TAG = re.compile(rf"</({_NAME})\s*>")
_START_TAG = re.compile(rf"<(?P<name>{_NAME})(?P<rest>(?:[\s/][^<>]*)?)>")
_HAS_ATTRIBUTES = re.compile(r"\w=|\A\s*/?\Z")
_DECLARATION = re.compile(r"<(?:!doctype|\?xml)\s[^<>]*>", re.IGNORECASE)
_REFERENCE = re.compile(r"&(?:#\d{1,7}|#[xX][0-9A-Fa-f]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_WRAP = re.compile(r"(?<![ \t])[ \t]*+\r?\n[ \t]*+(?![\r\n])")


def tag_edits(text: str) -> Iterator[Edit]:
    """Take out tags, comments, scripts and styles. A block's tags become breaks."""
    if "<" not in text:
        return
    masked = _with_only_tags_opening(text)
    if "<" not in masked:
        return
    is_hidden = False
    in_paragraph = False
    for (start, kind, name), (end, _, _) in pairwise(_Parts.of(masked)):
        if kind == "text" and not is_hidden:
            if in_paragraph:  # A line break there is only a space.
                yield from (Edit(*wrap.span(), " ") for wrap in _WRAP.finditer(text, start, end))
            continue
        if name == "sup" and (text[start - 1 : start] == ">" or follows_a_long_word(text, start)):
            yield Edit(start, end, " ")
        else:
            yield Edit(start, end, _STANDS_FOR.get(name, " ") if name else "")
        if name in _HIDDEN:
            is_hidden = kind == "start"
        if name in _BLOCKS:
            in_paragraph = kind == "start" and name in _PARAGRAPHS


def reference_edits(text: str) -> Iterator[Edit]:
    """Decode references such as `&amp;` and `&#945;`."""
    for reference in _REFERENCE.finditer(text):
        decoded = unescape(reference[0])
        if not decoded.endswith(";") or decoded == ";":  # `unescape` would read the start of "&notable;".
            yield Edit(*reference.span(), decoded)


def _with_only_tags_opening(text: str) -> str:
    """The text with a space for each `<` that opens no tag, so that the parser cannot take text for markup."""
    last_end_tags = {tag[1].lower(): tag.start() for tag in _END_TAG.finditer(text)}
    last_comment_end = text.rfind("-->")

    def opens_markup(position: int) -> bool:
        if tag := _START_TAG.match(text, position):
            name = tag["name"].lower()
            is_closed = last_end_tags.get(name, -1) > position
            is_known = name in _STANDS_FOR and name not in _HIDDEN
            return is_closed or (is_known and bool(_HAS_ATTRIBUTES.search(tag["rest"])))
        if text.startswith("<!--", position):
            return position < last_comment_end
        return bool(_END_TAG.match(text, position) or _DECLARATION.match(text, position))

    return re.sub("<", lambda found: "<" if opens_markup(found.start()) else " ", text.replace("&", " "))


class _Parts(HTMLParser):
    """Lists where each part of a text starts, with its kind and any tag's name."""

    def __init__(self, text: str) -> None:
        super().__init__(convert_charrefs=False)
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._parts: list[tuple[int, str, str]] = [(0, "text", "")]

    @classmethod
    def of(cls, text: str) -> list[tuple[int, str, str]]:
        """The last marks the end of the text."""
        parser = cls(text)
        parser.feed(text)
        parser._add("text")  # Whatever the parser still waits to finish.
        return [*parser._parts, (len(text), "text", "")]

    def _add(self, kind: str, name: str = "") -> None:
        line, column = self.getpos()
        self._parts.append((self._line_starts[line - 1] + column, kind, name))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._add("start", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("comment")

    def handle_decl(self, decl: str) -> None:
        self._add("comment")

    def handle_pi(self, data: str) -> None:
        self._add("comment")
