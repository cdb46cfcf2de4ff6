"""The one tokeniser, for conversion and prediction alike."""

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter, methodcaller

import regex

from nnertk.data.records import Span

# A run of letters, marks and digits; or an ideograph; or any other character that is not a space, a
# control or a format character. Hyphens therefore split words. Keeping such words whole would leave 4.5%
# of GENIA's mentions off a token boundary, where no model could find them in real text.
_TOKEN = regex.compile(r"[[\p{L}\p{M}\p{N}]--\p{Ideographic}]+|[^\s\p{Z}\p{Cc}\p{Cf}]", regex.VERSION1)
_ASCII_TOKEN = re.compile(r"[A-Za-z0-9]+|[!-~]")  # The same on ASCII, and faster.
_START, _END, _SPAN = itemgetter(0), itemgetter(1), methodcaller("span")


def token_spans(text: str, start: int = 0, end: int = sys.maxsize) -> list[Span]:
    """The character span of each token of `text[start:end]`, counted from the start of `text`."""
    return [*each_token_span(text, start, end)]


def each_token_span(text: str, start: int, end: int) -> Iterator[Span]:
    return map(_SPAN, (_ASCII_TOKEN if text.isascii() else _TOKEN).finditer(text, start, end))


def tokenize(text: str) -> list[str]:
    tokens: list[str] = (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)
    return tokens


def visible(text: str) -> str:
    """The characters that any two tokenisations of a text share."""
    return "".join(tokenize(text))


def cut(spans: list[Span], boundaries: Iterable[int]) -> list[Span]:
    """The tokens, cut at every boundary that falls inside one."""
    inside: dict[int, list[int]] = {}
    for boundary in sorted(set(boundaries)):
        index = bisect_left(spans, (boundary, 0)) - 1
        if index >= 0 and boundary < spans[index][1]:
            inside.setdefault(index, []).append(boundary)
    if not inside:
        return spans
    return [
        piece for index, (start, end) in enumerate(spans) for piece in pairwise((start, *inside.get(index, ()), end))
    ]


def tokens_touched(spans: list[Span], start: int, end: int) -> Span:
    """The run of tokens that share a character with the span; empty when there is none."""
    return bisect_right(spans, start, key=_END), bisect_left(spans, end, key=_START)
