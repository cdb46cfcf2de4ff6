"""Which full stops, question marks and exclamation marks end a sentence.

A stop may end one if a space, a quote, a bracket or the like follows it. It does, unless it belongs to an ellipsis,
to a listed abbreviation, to an initial before a word, or to a number before a lower-case word.

Stored models depend on every detail, which is why the rule keeps some oddities. It gives what Punkt (Kiss and Strunk,
2006) gives in NLTK 3.10, untrained and with these abbreviations, and the tests compare the two. They differ only where
a no-break space follows a word's stop and opens a spaced ellipsis (`. . .`): here the sentence ends at that stop.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

# fmt: off
ABBREVIATIONS = frozenset({
    "mr", "mrs", "ms", "messrs", "mme", "mlle", "dr", "prof", "rev", "hon", "fr", "st", "jr", "sr", "esq",
    "gen", "col", "maj", "capt", "cmdr", "lt", "sgt", "cpl", "pvt", "adm", "gov", "sen", "rep", "pres",
    "inc", "corp", "co", "ltd", "bros", "dept", "univ", "ave", "blvd", "rd", "mt", "ft",
    "jan", "feb", "aug", "sep", "sept", "oct", "nov", "dec", "calif", "fla",
    "e.g", "i.e", "cf", "vs", "al", "approx", "ca", "fig", "figs", "vol", "pp", "ph.d",
    "a.m", "p.m", "u.s", "u.s.a", "u.k", "u.n", "d.c", "n.y",
})
# fmt: on
_STOPS = frozenset(".?!")
_NEVER_OPEN_A_SENTENCE = frozenset(".?!,;:")

_QUOTES = r"\"'\u2018\u2019\u201c\u201d\xab\xbb"
_BRACKETS = r"()\[\]{}"
_ENDS_A_WORD = rf"[{_QUOTES}{_BRACKETS}?!:;*@]"
_STANDS_ALONE = rf"[{_BRACKETS}\"`:;*@&#,\-]"
_DASH_OR_ELLIPSIS = r"--+|\.\.+|\.\s\.(?:\s\.)+"
_WORD = regex.compile(
    rf"""  {_DASH_OR_ELLIPSIS}
         | {_STANDS_ALONE}
         | \S (?: (?! ,? (?: \s | $ | {_ENDS_A_WORD} | {_DASH_OR_ELLIPSIS} ) ) . )*+""",
    regex.VERBOSE,
)
"""A word as this rule sees it: unlike a token, it keeps its full stops, hyphens and inner commas."""
_PLAIN_WORD_AND_STOP = re.compile(r"(?P<word>[A-Za-z]{2,})\.\s+\S")
_INITIAL = regex.compile(r"[\w--\d]\.", regex.VERSION1)
_NUMBER = regex.compile(r"[.,]?\d[\d.,\-]*")

_CANDIDATE = regex.compile(rf"[.?!](?=\s++(?P<next>\S+)|(?P<next>{_ENDS_A_WORD}))")
_LAST_SPACE = regex.compile(r"[ \t\n\r\f\v]", regex.REVERSE)
_CLOSERS = regex.compile(rf"(?P<closers>[{_QUOTES})\]}}]++)(?:\s+|$|(?=--))")


class Boundary(NamedTuple):
    """Where a sentence ends, and where the next starts. Only whitespace lies between."""

    end: int
    next_start: int


def boundaries(text: str) -> Iterator[Boundary]:
    """The boundary at each stop that ends a sentence. Closing quotes and brackets stay with the sentence they close.

    Lazy, and linear in the length of the text.
    """
    length = len(text.rstrip())
    for word_start, stop in _candidates(text):
        if not _holds_an_end(text[word_start : stop.end("next")]):
            continue
        next_start = stop.start("next")
        closing = _CLOSERS.match(text, next_start, length)
        if closing:
            yield Boundary(closing.end("closers"), closing.end())
        else:
            yield Boundary(stop.end(), next_start)


def _candidates(text: str) -> Iterator[tuple[int, regex.Match[str]]]:
    """The stops that may end a sentence, each with the start of its run of characters between spaces.

    Of a run's several stops, as in `what?!`, only the last counts, and one that is the run's first character.
    """
    previous = None
    run_start = 0
    for stop in _CANDIDATE.finditer(text):
        # A space that opens the text is a part of the first run.
        space = _LAST_SPACE.search(text, previous.end() if previous else 1, stop.start())
        if previous and (space or previous.start() == run_start):
            yield run_start, previous
        if space:
            run_start = space.end()
        previous = stop
    if previous:
        yield run_start, previous


def _holds_an_end(context: str) -> bool:
    """Whether any word but the last ends a sentence. The context is a stop's run, and what follows the stop."""
    plain = _PLAIN_WORD_AND_STOP.match(context)
    if plain and plain["word"].lower() not in ABBREVIATIONS:
        return True
    words = []
    for line in context.split("\n"):
        if not line.isspace():
            words += _WORD.findall(line)
    return any(_ends_a_sentence(word, following) for word, following in pairwise(words))


def _ends_a_sentence(word: str, following: str) -> bool:
    if word in _STOPS:
        return True
    if not word.endswith(".") or word.endswith(".."):
        return False
    if word[:-1].lower().rpartition("-")[2] in ABBREVIATIONS:  # "Gov." and "ex-Gov." alike.
        return False
    runs_on = following in _NEVER_OPEN_A_SENTENCE or following[0].islower()
    if _INITIAL.fullmatch(word):
        return not (runs_on or following[0].isupper())
    if _NUMBER.fullmatch(word):
        return not runs_on
    return True
