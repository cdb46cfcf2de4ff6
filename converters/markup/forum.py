"""The layout of a KBP source document, from a forum or a newswire: its text, quotes, tags and authors."""

import re
from typing import NamedTuple

from nnertk.data import Span

_TAG = re.compile(r"""<(/?)[!?]?([A-Za-z][\w:-]*)(?=[\s/>])(?:"[^"<]*"|[^<>])*+>""")
_AUTHOR = re.compile(r"""\s(orig_)?author\s*=\s*("[^"]*"|'[^']*')""", re.IGNORECASE)


class ForumPage(NamedTuple):
    """The spans of a source document's parts. Every list is in the order of the text."""

    blocks: list[list[Span]]
    """Text outside quotes. Any tag but a link ends a block."""
    quotes: list[Span]
    tags: list[Span]
    authors: dict[Span, bool]
    """The values of author attributes, each with whether it names a post's author and not a quoted one."""
    author_spans: list[Span]

    @classmethod
    def of(cls, text: str) -> "ForumPage":
        blocks: list[list[Span]] = [[]]
        quotes: list[Span] = []
        tags: list[Span] = []
        authors: dict[Span, bool] = {}
        position = 0
        depth = 0  # The number of open quotes.
        for tag in _TAG.finditer(text):
            is_closing = bool(tag[1])
            name = tag[2].lower()
            was_quoted = depth > 0
            if not was_quoted:
                blocks[-1].append((position, tag.start()))
                if name != "a":
                    blocks.append([])
            position = tag.end()
            tags.append(tag.span())

            if name == "quote" and not tag[0].endswith("/>"):
                depth = max(0, depth - 1) if is_closing else depth + 1
            elif name == "post":  # A quote that was never closed ends with its post.
                depth = 0
            is_quoted = depth > 0
            if is_quoted and not was_quoted:
                quotes.append((position, len(text)))
            elif was_quoted and not is_quoted:
                quote_start, _ = quotes[-1]
                quotes[-1] = (quote_start, tag.start())

            if not (was_quoted and is_quoted):
                for author in _AUTHOR.finditer(text, *tag.span()):
                    inside_quotation_marks = (author.start(2) + 1, author.end(2) - 1)
                    authors[inside_quotation_marks] = not author[1]
        if depth == 0:
            blocks[-1].append((position, len(text)))
        return cls([block for block in blocks if block], quotes, tags, authors, list(authors))
