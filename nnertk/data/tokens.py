"""The rule that cuts a text into tokens, for conversion and prediction alike."""

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter

import regex
from msgspec.structs import replace

from nnertk.data.records import Record, Span

TOKENIZER_VERSION = 3
"""Of the token and sentence rules. A model records it, so a change to what they give needs a new version."""
MAX_TOKEN_CHARACTERS = 10_000
JOINER = "\u2060"
"""Among a model's words, it starts a piece that continues the word before."""

# Characters that only steer how text is drawn: the soft hyphen, joiners, direction marks and variation selectors.
# The zero-width space is not one, since it parts words.
_IGNORABLE = r"[[[\p{Cf}\p{Variation_Selector}]&&\p{Default_Ignorable_Code_Point}]--\u200b]"
# The letters of scripts that put no space between words: Thai, Lao, Khmer, Myanmar, the Tai scripts and kana.
_UNSPACED = r"[[\p{Line_Break=Complex_Context}\p{Hiragana}\p{Katakana}\u30fc\uff70\uff9e\uff9f]&&\p{L}]"
# Thai and Lao AM and the half-width voicing marks are letters by category, and marks in use.
_MARK = r"[[\p{M}\u0e33\u0eb3\uff9e\uff9f]--\p{Variation_Selector}]"
_IN_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[\p{{Ideographic}}\p{{Variation_Selector}}{_UNSPACED}]]"

# Hyphens split words. Keeping such words whole would leave 4.5% of GENIA's mentions off a token boundary,
# where no model could find them in real text.
_TOKENS = {
    1: regex.compile(r"[[\p{L}\p{M}\p{N}]--\p{Ideographic}]+|[^\s\p{Z}\p{Cc}\p{Cf}]", regex.VERSION1),
    2: regex.compile(
        rf"""(?: {_IN_WORD}++ (?: {_IGNORABLE}++ {_IN_WORD}++ )*+       # a word
               | {_UNSPACED} (?: {_IGNORABLE}*+ {_MARK} )*+             # a grapheme cluster
               | [^\s\p{{Z}}\p{{Cc}}\p{{Cf}}\p{{Variation_Selector}}]   # any other visible character
             ) \p{{Variation_Selector}}*+""",
        regex.VERSION1 | regex.VERBOSE,
    ),
}
_TOKENS[3] = _TOKENS[2]
_TWO_IN_WORD = regex.compile(f"{_IN_WORD}{{2}}", regex.VERSION1)
_ASCII_TOKEN = re.compile(r"[A-Za-z0-9]++|[!-~]")  # The same as every version on ASCII, and faster.
IGNORABLE = regex.compile(_IGNORABLE, regex.VERSION1)
_START = itemgetter(0)
_END = itemgetter(1)


def token_spans(text: str, start: int = 0, end: int = sys.maxsize) -> list[Span]:
    """The character span of each token of `text[start:end]`, counted from the start of `text`."""
    return list(each_token_span(text, start, end))


def each_token_span(text: str, start: int, end: int, version: int = TOKENIZER_VERSION) -> Iterator[Span]:
    """As `token_spans`, but each is found only when it is asked for."""
    if text.isascii():
        return map(re.Match.span, _ASCII_TOKEN.finditer(text, start, end))
    return map(regex.Match.span, _TOKENS[version].finditer(text, start, end))


def tokenize(text: str) -> list[str]:
    pattern = _ASCII_TOKEN if text.isascii() else _TOKENS[TOKENIZER_VERSION]
    tokens: list[str] = pattern.findall(text)
    return tokens


def is_inside_word(text: str, position: int) -> bool:
    return position > 0 and bool(_TWO_IN_WORD.match(text, position - 1))


def without_ignorables(text: str) -> str:
    """The text without soft hyphens, joiners, direction marks and variation selectors."""
    return text if text.isascii() else IGNORABLE.sub("", text)


def with_plain_words(sentence: Record) -> Record:
    """The sentence as a model reads it: its tokens without ignorable characters, unless those are all that one has."""
    joined = "".join(sentence.words)
    if without_ignorables(joined) == joined:
        return sentence
    return replace(sentence, tokens=[without_ignorables(word) or word for word in sentence.words])


def visible(text: str) -> str:
    """The characters that any two tokenisations of a text share."""
    return without_ignorables("".join(tokenize(text)))


def cut(spans: list[Span], boundaries: Iterable[int]) -> list[Span]:
    """The tokens, cut at every boundary that falls inside one."""
    inside: dict[int, list[int]] = {}
    for boundary in sorted(set(boundaries)):
        index = bisect_left(spans, (boundary, 0)) - 1
        if index >= 0 and boundary < spans[index][1]:
            inside.setdefault(index, []).append(boundary)
    if not inside:
        return spans
    pieces: list[Span] = []
    for index, (start, end) in enumerate(spans):
        pieces.extend(pairwise([start, *inside.get(index, ()), end]))
    return pieces


def tokens_touched(spans: list[Span], start: int, end: int) -> Span:
    """The run of tokens that share a character with the span; empty when there is none."""
    return bisect_right(spans, start, key=_END), bisect_left(spans, end, key=_START)
