"""Reading and checking the fragments of an entity with gaps. See docs/gaps.md."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from nnertk.data.records import FRAGMENT_KEYS, Entity, Mention, Span, trim
from nnertk.errors import InputError

_REMEDY = 'List each run of the mention once, as in [[0, 1], [3, 5]]. If "{key}" is a key of your own, rename it.'


def is_span_list(value: Any) -> bool:
    """Whether the value is a list of one or more pairs of integers."""
    return isinstance(value, list | tuple) and bool(value) and all(map(_is_span, value))


def _is_span(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and all(type(edge) is int for edge in value)


def _is_nearly_a_span_list(value: Any) -> bool:
    """Lists of numbers, in any spelling. To take them for the user's own data would stretch the mention."""
    if not isinstance(value, list | tuple) or not value or not all(isinstance(span, list | tuple) for span in value):
        return False
    return all(str(edge).replace(".", "", 1).isdecimal() for span in value for edge in span)


def take_fragments(entity: Entity, place: str) -> None:
    """Move an entity's fragments from `extra` to their fields. Any other value under those keys is the user's own."""
    for key in FRAGMENT_KEYS:
        if is_span_list(entity.extra.get(key)):
            setattr(entity, key, [(start, end) for start, end in entity.extra.pop(key)])
        elif _is_nearly_a_span_list(entity.extra.get(key)):
            raise InputError(place, f'"{key}" is not a list of pairs of integers', _REMEDY.format(key=key))
    if entity.fragments and not entity.char_fragments:
        bounds = outer_bounds(entity.fragments)
        if bounds == (entity.char_start, entity.char_end) and bounds != (entity.start, entity.end):
            # Other tools count characters under this key.
            entity.char_fragments = entity.fragments
            entity.fragments = None


def outer_bounds(fragments: list[Span]) -> Span:
    return min(start for start, _ in fragments), max(end for _, end in fragments)


def fragment_fault(fragments: list[Span]) -> str | None:
    """Why these spans, in any order, are not the fragments of one mention. None if they are."""
    for start, end in fragments:
        if not 0 <= start < end:
            return f"the fragment {start}-{end} is empty, reversed or negative"
    for (start, end), (next_start, next_end) in pairwise(sorted(fragments)):
        if next_start < end:
            return f"the fragments {start}-{end} and {next_start}-{next_end} overlap"
    return None


def checked_bounds(fragments: list[Span], start: int | None, end: int | None, key: str, place: str) -> Span:
    """The outer bounds of the fragments under `key`. They must be `start` and `end`, if those are given."""
    remedy = _REMEDY.format(key=key)
    if cause := fragment_fault(fragments):
        raise InputError(place, f'in "{key}", {cause}', remedy)
    first, last = outer_bounds(fragments)
    start = first if start is None else start
    end = last if end is None else end
    if (first, last) != (start, end):
        fault = "lie outside" if first < start or last > end else "do not reach"
        cause = f'"{key}" run from {first} to {last}, and so {fault} the bounds {start}-{end}'
        raise InputError(place, cause, remedy)
    return start, end


def mention_in_text(text: str, fragments: Iterable[Span], type_: str) -> Mention:
    """The mention of these characters, with no whitespace at a fragment's edge. Whitespace alone is no gap."""
    mention = Mention.of_fragments([trim(text, start, end) for start, end in fragments], type_)
    if not mention.gaps:
        return mention
    return mention._replace(gaps=tuple((start, end) for start, end in mention.gaps if not text[start:end].isspace()))
