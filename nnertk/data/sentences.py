"""Sentence boundaries in raw text: Punkt with a fixed list of abbreviations, so nothing is downloaded."""

import re
from functools import cache
from typing import Any

from nnertk.data.nltk import import_nltk
from nnertk.data.records import Span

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
_BREAK = re.compile(r"\n\s*\n|(?<=[\u3002\uff01\uff1f])(?![\u3002\uff01\uff1f\u201d\u300d\u300f\uff09])")
_WORD_AND_STOP = re.compile(r"([A-Za-z]{2,})\.\s+\S")


@cache
def _punkt() -> Any:
    module = import_nltk().tokenize.punkt
    parameters = module.PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS)
    punkt = module.PunktSentenceTokenizer(parameters)
    weigh = punkt.text_contains_sentbreak

    def is_break(context: str) -> bool:
        """Punkt's answer, found many times faster for the usual stop after a plain word."""
        plain = _WORD_AND_STOP.match(context)
        return bool(plain and plain[1].lower() not in _ABBREVIATIONS) or weigh(context)

    punkt.text_contains_sentbreak = is_break
    return punkt


def sentence_spans(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The sentences of `text[start:end]`. A blank line or a CJK full stop always ends one."""
    end = len(text) if end is None else end
    spans: list[Span] = []
    for stop in (*(match.end() for match in _BREAK.finditer(text, start, end)), end):
        spans += ((start + a, start + b) for a, b in _punkt().span_tokenize(text[start:stop]))
        start = stop
    return spans
