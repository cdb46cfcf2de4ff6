"""A term list's regular expressions, and running them on plain text within a time limit."""

import re
import time
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

from nnertk.data.records import Span, trim
from nnertk.data.text.edits import Edit, EditedText
from nnertk.data.text.normal_form import normal_form
from nnertk.data.tokenizer import TokenizedText
from nnertk.errors import InputError, first_line

DEFAULT_TIMEOUT = 1.0
"""In seconds of processor time, for one pattern on one record."""
LONGEST_TIMEOUT = 86_400
_CHARACTERS_A_TIMEOUT = 100_000
"""A longer record gets more time, in proportion."""
_ESCAPE_OR_NON_ASCII = re.compile(r"\\[\x00-\x7f]|\\?(?P<character>[^\x00-\x7f])")
_WHITESPACE_TO_SQUEEZE = re.compile(r"\s{2,}|[^\S ]")


class _Paragraph(NamedTuple):
    start: int
    """In the plain text."""
    squeezed: EditedText


class SearchedText:
    """A record's plain text as patterns see it: paragraphs, in which each run of whitespace is one space."""

    def __init__(self, plain: TokenizedText, place: str) -> None:
        self.place = place
        self.length = len(plain.text)
        self.paragraphs: list[_Paragraph] = []
        self._plain = plain
        for span in plain.paragraph_spans():
            start, end = trim(plain.text, *span)
            squeezed = EditedText(plain.text[start:end])
            squeezed.apply(Edit(*run.span(), " ") for run in _WHITESPACE_TO_SQUEEZE.finditer(squeezed.text))
            self.paragraphs.append(_Paragraph(start, squeezed))

    def source_spans(self, paragraph: _Paragraph, spans: list[Span]) -> list[Span]:
        """Where a paragraph's spans lie in the text as it was written. One with only whitespace marks nothing."""
        trimmed = [trim(paragraph.squeezed.text, *span) for span in spans]
        in_paragraph = paragraph.squeezed.source_spans([(start, end) for start, end in trimmed if start < end])
        shift = paragraph.start
        return self._plain.source_spans([(start + shift, end + shift) for start, end in in_paragraph])


class Pattern:
    """One regular expression, which knows its line for messages."""

    def __init__(self, source: str, place: str, ignore_case: bool, timeout: float) -> None:
        self.source = source
        self._place = place
        self._timeout = timeout
        flags = regex.IGNORECASE | regex.FULLCASE if ignore_case else 0
        try:
            self._compiled = regex.compile(_in_normal_form(source, place), flags)
        except (regex.error, ValueError, KeyError, OverflowError, RecursionError, MemoryError) as error:
            cause = f"the regular expression is not valid ({first_line(error)})"
            raise InputError(place, cause, "Correct it, or move it to the column of terms if it is literal.") from None

    def spans(self, text: SearchedText) -> Iterator[Span]:
        """Its matches from left to right, in the text as it was written. All the paragraphs share one time limit."""
        limit = self._timeout * max(1, text.length / _CHARACTERS_A_TIMEOUT)
        left = limit
        for paragraph in text.paragraphs:
            began = time.thread_time()
            try:
                # Its clock counts every thread of the process, so it should not wait for others to run.
                matches = list(self._compiled.finditer(paragraph.squeezed.text, timeout=left, concurrent=False))
            except TimeoutError:
                raise self._failure(f"took over {limit:.3g} s", text, ", or raise --regex-timeout") from None
            except MemoryError:
                raise self._failure("ran out of memory", text) from None
            left = max(0, left - (time.thread_time() - began))  # To `regex`, a negative timeout is no limit.
            if matches:
                yield from text.source_spans(paragraph, [match.span() for match in matches])

    def _failure(self, what: str, text: SearchedText, other_remedy: str = "") -> InputError:
        remedy = f"Rewrite repeats that can match the same text in many ways, such as (a|aa)+{other_remedy}."
        return InputError(self._place, f"the regular expression {what} on {text.place or 'a text'}", remedy)


def _in_normal_form(source: str, place: str) -> str:
    """The pattern with its characters as plain text has them. A typographic quote would otherwise never match."""

    def plain(match: re.Match[str]) -> str:
        character = match["character"]
        if character is None:
            return match[0]
        normal = normal_form(character)
        if normal == character:
            return match[0]
        if len(normal) != 1:  # In a set or before a repeat, it would change the pattern's meaning.
            cause = f"the regular expression has U+{ord(character):04X}, which is read as {normal!r} in every text"
            raise InputError(place, cause, f"Write {normal!r} in its place." if normal else "Remove it.")
        return str(regex.escape(normal))

    return _ESCAPE_OR_NON_ASCII.sub(plain, unicodedata.normalize("NFC", source))
