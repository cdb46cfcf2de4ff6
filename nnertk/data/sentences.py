"""Sentence boundaries in raw text: Punkt with a fixed list of abbreviations, so nothing is downloaded.

Version 1 is Punkt alone. Version 2 adds other scripts' stops, and joins what Punkt cuts at initials and ordinals.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any, cast

import regex

from nnertk.data.nltk import import_nltk
from nnertk.data.records import Span
from nnertk.data.tokens import IGNORABLE, TOKENIZER_VERSION, without_ignorables

# fmt: off
_ABBREVIATIONS = {
    "mr", "mrs", "ms", "messrs", "mme", "mlle", "dr", "prof", "rev", "hon", "fr", "st", "jr", "sr", "esq",
    "gen", "col", "maj", "capt", "cmdr", "lt", "sgt", "cpl", "pvt", "adm", "gov", "sen", "rep", "pres",
    "inc", "corp", "co", "ltd", "bros", "dept", "univ", "ave", "blvd", "rd", "mt", "ft",
    "jan", "feb", "aug", "sep", "sept", "oct", "nov", "dec", "calif", "fla",
    "e.g", "i.e", "cf", "vs", "al", "approx", "ca", "fig", "figs", "vol", "pp", "ph.d",
    "a.m", "p.m", "u.s", "u.s.a", "u.k", "u.n", "d.c", "n.y",
}
# fmt: on
_CJK_STOPS = r"\u3002\uff01\uff1f"
_BLANK_LINE_OR_CJK_STOP = rf"(?<=\n)\s*\n|(?<=[{_CJK_STOPS}])(?![{_CJK_STOPS}\u201d\u300d\u300f\uff09])"
# Greek, Armenian, Arabic, Urdu, the dandas, Myanmar, Ethiopic, Canadian syllabics, Khmer, Mongolian, Ol Chiki,
# Meetei and half-width kana.
_STOPS = r"\u037e\u0589\u061f\u06d4\u0964\u0965\u104b\u1362\u1367\u166e\u17d4\u17d5\u1803\u1c7e\uabeb\uff61"
_CLOSERS = r"\"')\]}\xbb\u2019\u201d\u203a\uff63"
# Each pattern starts with a set of characters, which `re` finds many times faster than alternatives.
_BREAKS = {
    1: re.compile(rf"[\n{_CJK_STOPS}](?:{_BLANK_LINE_OR_CJK_STOP})"),
    2: re.compile(rf"[\n{_CJK_STOPS}{_STOPS}](?:{_BLANK_LINE_OR_CJK_STOP}|(?<=[{_STOPS}])[{_STOPS}{_CLOSERS}.!?]*)"),
}
_WORD_AND_STOP = re.compile(r"([A-Za-z]{2,})\.\s+\S")

_NUMBER = r"(?<![\p{L}\p{N}]|\d[.,:])(?:\d{1,3}|[IVX]{2,6})\."
_BEFORE_ORDINAL = (
    r"(?<!\bI )am|im|vom|zum|zur|beim|ins|ans|ab|bis|seit|de[mnrs]|die|das|(?:ein|sein|ihr|mein|unser|dies|jed)e[mnrs]?"
)
_AFTER_ORDINAL = (
    r"Januar|Jänner|Februar|März|Mai|Juni|Juli|Oktober|Dezember|Jahrhunderts?|Jh|Platz|Mal|Auflage|Liga|Bundesliga|FC"
    r"|(?:April|August|September|November)(?! \p{Ll})"  # In English, these may be the next sentence's subject.
)
# What stands before a false end, and what after. `(?r)` matches backwards from the end.
_FALSE_ENDS = [
    (regex.compile(f"(?r){before}"), regex.compile(after))
    for before, after in (
        (r"(?<![\p{L}\p{M}\p{N}])(?:\p{L}\p{M}*\.-?){2,}[)\]]?", ""),  # T.R.K. Holloway, J.-P. Sartre, z.B. Ulm
        (r"(?<![^\s\p{Ps}\p{Pi}\p{Pf}])(?:\p{Lu}\p{M}*|Дж)\.", r"\p{Lu}"),  # «J. Bach», which Punkt misses
        (rf"\b(?=.\p{{Ll}})(?i:{_BEFORE_ORDINAL})\s+{_NUMBER}", r"\w"),  # im 2. Stock
        (_NUMBER, rf"(?:{_AFTER_ORDINAL})\b|\p{{Ll}}+\b"),  # Ulm, 3. Mai; Ludwig XIV. starb
    )
]
_OPENING_WORD = regex.compile(
    r"(?:The|This|That|These|Those|There|It|He|She|We|They|You|His|Her|Its|Our|Their|In|On|At|But|And|However|When"
    r"|What|If|Then|Der|Die|Das|Er|Sie|Es|Wir|Ich|Ein|Eine|Im|Am|Doch|Aber|Dann|Danach)[\s,']|(?:A|I)\s+\p{Ll}"
)
"""Words that open a sentence far more often than they follow initials or an ordinal."""
_REACH = 40
"""How many characters on each side of an end decide whether it is false."""


@cache
def _punkt() -> Any:
    module = import_nltk("tokenize.punkt")
    parameters = module.PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS)
    punkt = module.PunktSentenceTokenizer(parameters)
    # NLTK 3.10 ends a search after five seconds, and counts the time between its matches. This one is linear.
    pattern = punkt._lang_vars.period_context_re()
    punkt._lang_vars._re_period_context = getattr(pattern, "_rx", pattern)
    weigh = punkt.text_contains_sentbreak

    def is_break(context: str) -> bool:
        """Punkt's answer, found many times faster for the usual stop after a plain word."""
        plain = _WORD_AND_STOP.match(context)
        return bool(plain and plain[1].lower() not in _ABBREVIATIONS) or weigh(context)

    punkt.text_contains_sentbreak = is_break
    return punkt


def sentence_spans(text: str, start: int = 0, end: int | None = None, version: int = TOKENIZER_VERSION) -> list[Span]:
    """The sentences of `text[start:end]`. A blank line or the full stop of another script always ends one."""
    return [(start + first, start + last) for first, last in each_sentence_span(text[start:end], version)]


def each_sentence_span(text: str, version: int) -> Iterator[Span]:
    """As `sentence_spans`, but each is found only when it is asked for."""
    if version == 1 or text.isascii():
        return _sentences(text, version)
    # Where each ignorable character was, counted in the text without them.
    removed = [match.start() - count for count, match in enumerate(IGNORABLE.finditer(text))]
    return (
        (first + bisect_right(removed, first), last + bisect_right(removed, last))
        for first, last in _sentences(without_ignorables(text) if removed else text, version)
    )


def _sentences(text: str, version: int) -> Iterator[Span]:
    start = 0
    for stop in chain((match.end() for match in _BREAKS[version].finditer(text)), [len(text)]):
        for first, last in _block_sentences(text[start:stop], version):
            yield start + first, start + last
        start = stop


def _block_sentences(block: str, version: int) -> Iterator[Span]:
    held: Span | None = None
    for first, last in _punkt_spans(block):
        if held and version > 1 and _is_false_end(block, held[1], first):
            first = held[0]
        elif held:
            yield held
        held = first, last
    if held:
        yield held


def _punkt_spans(block: str) -> Iterable[Span]:
    if any(stop in block for stop in ".!?"):
        return cast(Iterable[Span], _punkt().span_tokenize(block))
    return [(0, end)] if (end := len(block.rstrip())) else []


def _is_false_end(text: str, end: int, next_start: int) -> bool:
    """Whether the stop before `end` belongs to initials or an ordinal, and the sentence runs on."""
    before, after = text[max(0, end - _REACH) : end], text[next_start : next_start + _REACH]
    if _OPENING_WORD.match(after):
        return False
    return any(ending.match(before) and opening.match(after) for ending, opening in _FALSE_ENDS)
