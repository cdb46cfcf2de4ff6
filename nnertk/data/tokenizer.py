"""`Tokenizer`: from a text to the sentences and words that one model reads. They never depend on a label."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from nnertk.data.cuts import Cuts, Cutter
from nnertk.data.records import Span
from nnertk.data.sentences import each_sentence_span
from nnertk.data.text.edits import BREAK, EditedText
from nnertk.data.text.normal_form import with_plain_stops
from nnertk.data.text.plain import is_plain, plain_text
from nnertk.data.tokens import (
    JOINER,
    MAX_TOKEN_CHARACTERS,
    TOKENIZER_VERSION,
    each_token_span,
    is_inside_word,
    tokenize,
    without_ignorables,
)

_PARAGRAPH = re.compile(f"[^{BREAK}]+")
_SHORTENED_RUN = 100
"""How much a model reads of a run of over `MAX_TOKEN_CHARACTERS`."""


@dataclass(frozen=True)
class Tokenizer:
    """Version 1 reads a text as it is, 2 leaves out ignorable characters, and 3 reads its plain text."""

    version: int = TOKENIZER_VERSION
    cuts: Cuts = Cuts()  # noqa: RUF009
    retokenizes: bool = True
    """Whether a sentence that has tokens is cut again from its text, as raw text would be."""
    known_words: Container[str] = ()
    """The model's, in folded case."""

    @cached_property
    def cutter(self) -> Cutter | None:
        return Cutter(self.cuts) if self.cuts else None

    def __call__(self, text: str, may_be_markdown: bool = True) -> "TokenizedText":
        if self.version < 3:
            return TokenizedText(EditedText(text), self)
        return TokenizedText(plain_text(text, self.known_words, may_be_markdown), self)

    def gives(self, text: str, words: list[str]) -> bool:
        """A quick test of whether these are the text's words. They may be, though it says no."""
        if self.cuts or not is_plain(text):
            return False
        return tokenize(with_plain_stops(text)) == words


class TokenizedText:
    """Its spans count the characters of the plain text, and are found only when they are asked for."""

    def __init__(self, plain: EditedText, tokenizer: Tokenizer) -> None:
        self._plain = plain
        self._version = tokenizer.version
        self._cutter = tokenizer.cutter
        self._text = with_plain_stops(plain.text) if self._version >= 3 else plain.text

    @property
    def text(self) -> str:
        """The plain text."""
        return self._text

    def sentence_spans(self) -> Iterator[Span]:
        return each_sentence_span(self._plain.text, self._version)

    def paragraph_spans(self) -> Iterator[Span]:
        """A heading, a list item and a table cell count as paragraphs."""
        return (paragraph.span() for paragraph in _PARAGRAPH.finditer(self._text))

    def word_spans(self, start: int, end: int) -> Iterator[Span]:
        spans = each_token_span(self._text, start, end, self._version)
        return self._pieces(spans, self._cutter) if self._cutter else spans

    def words(self, spans: list[Span]) -> list[str]:
        """A piece that continues a word starts with `JOINER`."""
        text = self._text
        words = [text[start:end] for start, end in spans]
        if spans and spans[-1][1] - spans[0][0] > MAX_TOKEN_CHARACTERS:
            words = [word[:_SHORTENED_RUN] if len(word) > MAX_TOKEN_CHARACTERS else word for word in words]
        if self._version == 2 and not text.isascii():
            words = [without_ignorables(word) or word for word in words]
        if self._cutter:
            for number, (start, _) in enumerate(spans):
                if is_inside_word(text, start) and not self._cutter.parts_words(text, start):
                    words[number] = JOINER + words[number]
        return words

    def source_spans(self, spans: list[Span]) -> list[Span]:
        """Where the spans lie in the text as it was written."""
        return self._plain.source_spans(spans)

    def all_words(self) -> tuple[list[str], list[Span]]:
        """The words of all its sentences, and where they lie in the text as it was written."""
        spans = list(self.word_spans(0, len(self._text)))
        return self.words(spans), self.source_spans(spans)

    def _pieces(self, spans: Iterator[Span], cutter: Cutter) -> Iterator[Span]:
        for start, end in spans:
            if end - start <= MAX_TOKEN_CHARACTERS and (positions := cutter.positions(self._text[start:end])):
                yield from pairwise([start, *(start + position for position in positions), end])
            else:
                yield start, end
