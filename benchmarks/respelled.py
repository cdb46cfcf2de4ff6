"""A model's F1 on the same documents, written in other ways: python benchmarks/respelled.py MODEL TEST.jsonl"""

import argparse
import html
import textwrap
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

import nnertk
from nnertk import Entity, Record
from nnertk.data import Span, documents
from nnertk.data.raw import as_raw

Respelling = Callable[[str, Sequence[Span]], list[tuple[str, str, str]]]
"""From a text and its outermost mentions to what stands before each character, for it, and after it."""

_WRAP_WIDTH = 60


def by_character(respell: Callable[[str], str]) -> Respelling:
    return lambda text, _: [("", respell(char), "") for char in text]


def around_mentions(opening: str, closing: str, escape: Callable[[str], str] = str) -> Respelling:
    def respell(text: str, mentions: Sequence[Span]) -> list[tuple[str, str, str]]:
        starts = {start for start, _ in mentions}
        ends = {end - 1 for _, end in mentions}
        return [
            (opening if position in starts else "", escape(char), closing if position in ends else "")
            for position, char in enumerate(text)
        ]

    return respell


def wrapped(text: str, _: Sequence[Span]) -> list[tuple[str, str, str]]:
    lines = textwrap.wrap(text, _WRAP_WIDTH, break_long_words=False, break_on_hyphens=False)
    return [("", char, "") for char in "\n".join(lines)]


def full_width(char: str) -> str:
    return unicodedata.lookup(f"FULLWIDTH {unicodedata.name(char)}") if char.isascii() and char.isalnum() else char


RESPELLINGS = {
    "as it is": by_character(str),
    "full-width letters": by_character(full_width),
    "typographic marks": by_character(lambda char: {"-": "\u2010", "'": "\u2019", " ": "\u00a0"}.get(char, char)),
    "decomposed accents": by_character(lambda char: unicodedata.normalize("NFD", char)),
    "Markdown bold": around_mentions("**", "**"),
    "Markdown links": around_mentions("[", "](https://example.org/a_b)"),
    "HTML links": around_mentions('<a href="https://example.org/a?b=1">', "</a>", html.escape),
    "hard-wrapped": wrapped,
    "capitals": by_character(str.upper),
    "lower case": by_character(str.lower),
}


def raw_documents(records: Sequence[Record]) -> Iterator[tuple[str, list[tuple[int, int, str]]]]:
    """Each document's text and mentions."""
    for document in documents(records):
        text = ""
        mentions = []
        for raw in (record if record.tokens is None else as_raw(record) for record in document):
            mentions += [(len(text) + e.char_span[0], len(text) + e.char_span[1], e.type) for e in raw.entities or ()]
            text += f"{raw.text} "
        yield text.rstrip(), mentions


def respelled(text: str, mentions: list[tuple[int, int, str]], respell: Respelling) -> Record:
    outermost: list[Span] = []
    for start, end, *_ in sorted(mentions, key=lambda mention: (mention[0], -mention[1])):
        if not outermost or start > outermost[-1][1]:
            outermost.append((start, end))
    pieces = [piece for parts in respell(text, outermost) for piece in parts]
    edges = [0, *accumulate(map(len, pieces))]
    entities = [
        Entity(char_start=edges[3 * start + 1], char_end=edges[3 * end - 1], type=type_)
        for start, end, type_, *_ in mentions
    ]
    return Record(text="".join(pieces), entities=entities)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("test")
    arguments = parser.parse_args()
    recognizer = nnertk.Recognizer.load(arguments.model)
    texts = list(raw_documents(list(nnertk.read(arguments.test))))
    for name, respell in RESPELLINGS.items():
        gold = [respelled(text, mentions, respell) for text, mentions in texts]
        print(f"{name:20} {nnertk.evaluate(gold, recognizer.stream(gold)).total.f1:6.2f}", flush=True)


if __name__ == "__main__":
    main()
