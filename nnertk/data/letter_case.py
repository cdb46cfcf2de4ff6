"""Text whose letter case says nothing. A model reads capitals as lower case, and trains on some lower case."""

from dataclasses import replace as replace_fields

from msgspec.structs import replace

from nnertk.data.examples import Example
from nnertk.data.records import Record
from nnertk.data.text.normal_form import lower_case

_FEWEST_CAPITALS = 10
"""A sentence with fewer may be no more than an acronym."""


def without_all_capitals(sentence: Record) -> Record:
    """The sentence in lower case, if it is written in capitals."""
    letters = "".join(sentence.words)
    if not letters.isupper() or sum(map(str.isupper, letters)) < _FEWEST_CAPITALS:
        return sentence
    return replace(sentence, tokens=_lower(sentence.words))


def in_lower_case(example: Example) -> Example:
    record = replace(example.record, tokens=_lower(example.words))
    return replace_fields(
        example, record=record, before=_lower(example.before), after=_lower(example.after), indexed=None
    )


def _lower(words: list[str]) -> list[str]:
    return [lower_case(word) for word in words]
