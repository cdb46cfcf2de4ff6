"""Mentions as spans in JSON: which keys a span has, what its offsets count, and whether its end is inclusive."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from nnertk.converters.json import keys as json_keys
from nnertk.converters.json.keys import Object, find_key, flatten, lookup
from nnertk.converters.options import Ends
from nnertk.converters.scores import as_score, score_in
from nnertk.converters.standoff.edges import has_odd_edge
from nnertk.converters.standoff.mentions import Standoff, spells
from nnertk.data import Entity, Span
from nnertk.data.fragments import checked_bounds, is_span_list, outer_bounds
from nnertk.data.records import FRAGMENT_KEYS
from nnertk.data.tokens import visible
from nnertk.errors import InputError, first_few, normalize_name
from nnertk.io.fields import find_column

_KINDS = {"entity", "span", "mention", "labels", "annotation"}
"""Values of `type` that say what kind of object a span is, while another key has its type."""


class SpanKeys(NamedTuple):
    start: str = "start"
    end: str | None = "end"
    """None if `start` holds both offsets."""
    type: str = "type"
    text: str | None = None
    kept: tuple[str, ...] = ()
    """Further keys, which the entity keeps."""


class Counting(NamedTuple):
    """How a file's offsets are to be read."""

    in_tokens: bool = False
    inclusive: bool = False
    assumed: bool = False
    """Neither the user nor a mention's text says that the ends are exclusive."""


class Example(NamedTuple):
    """A span as the file has it, with its record's text and tokens."""

    span: Object
    text: str | None
    tokens: list[str] | None


def parse_span(span: Object, keys: SpanKeys, inclusive: bool, names: Sequence[str], place: str) -> list[Standoff]:
    """A mention for each of the span's types, with exclusive ends. `names` are those of integer types."""
    start = lookup(span, keys.start)
    type_ = lookup(span, keys.type)
    if keys.end is None:
        pairs = _converted(start if _is_nested(start) else [start], list[Span], keys.start, "two integers", place)
    else:
        pairs = [(_offset(start, keys.start, place), _offset(lookup(span, keys.end), keys.end, place))]
    if keys.end and keys.end.lower() in json_keys.LENGTH:
        pairs = [(first, first + length) for first, length in pairs]
    elif inclusive:
        pairs = [(first, last + 1) for first, last in pairs]
    if len(pairs) == 1 and not span.keys().isdisjoint(FRAGMENT_KEYS):
        pairs = _fragments(span, pairs[0], inclusive, place)
    text = lookup(span, keys.text) if keys.text else None
    text = " ".join(text) if json_keys.is_strings(text) and text else text
    extra = {key: span[key] for key in keys.kept if span.get(key)}
    text = text if isinstance(text, str) else None
    return [
        Standoff(pairs, Entity(type=name, text=text, score=_score(span, keys), extra=extra), place)
        for name in ([type_] if isinstance(type_, str) else _type_names(type_, names, keys.type, place))
    ]


def _fragments(span: Object, bounds: Span, inclusive: bool, place: str) -> list[Span]:
    """The fragments that a span lists beside its bounds, or else the bounds.

    Of a list in tokens and one in characters, it is the one that has these bounds.
    """
    listed = {
        key: [(start, end + inclusive) for start, end in span[key]]
        for key in FRAGMENT_KEYS
        if is_span_list(span.get(key))
    }
    for fragments in listed.values():
        if outer_bounds(fragments) == bounds:
            return sorted(fragments)
    for key, fragments in listed.items():
        if len(fragments) > 1:
            checked_bounds(fragments, *bounds, key, place)
    return [bounds]


def _score(span: Object, keys: SpanKeys) -> float | None:
    """The score under a usual name, or in an array the last fraction beside the offsets and the type."""
    named = score_in(span)
    if named is not None:
        return named
    inner = (score_in(item) for item in span.values() if isinstance(item, dict))
    others = [item for key, item in span.items() if key.isdecimal() and key not in keys]
    fractions = (as_score(item) for item in reversed(others) if isinstance(item, float))
    return next((score for score in (*inner, *fractions) if score is not None), None)


def _is_nested(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _converted(value: Any, shape: Any, key: str, what: str, place: str) -> Any:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError:
        remedy = "Correct it, or name the right keys with --field start=KEY, end=KEY and type=KEY."
        raise InputError(place, f'"{key}" is missing, or is not {what}', remedy) from None


def _offset(value: Any, key: str, place: str) -> Any:
    return value if type(value) is int else _converted(value, int, key, "an integer", place)


def _type_names(value: Any, names: Sequence[str], key: str, place: str) -> list[str]:
    """A span with no label has the one type "", so that skipping the fault costs only that span."""
    if value is None or value == []:
        return [""]
    types = _converted(value if isinstance(value, list) else [value], list[str | int], key, "a type", place)
    return [names[type_] if isinstance(type_, int) and 0 <= type_ < len(names) else str(type_) for type_ in types]


def detect_span_keys(examples: list[Example], given: dict[str, str], place: str) -> SpanKeys:
    """The keys of these spans. `given` has those that the user named, by role."""
    spans = [flatten(example.span) for example in examples]
    values: dict[str, list[Any]] = {}
    for span in spans:
        for key, value in span.items():
            if value is not None:
                values.setdefault(key, []).append(value)
    keys = list(values)
    named = {role: keys[find_column(given[role], keys, place)] for role in ("start", "end", "type") if role in given}
    numbered = [key for key in keys if key.isdecimal()]
    integers = [key for key in numbered if type(values[key][0]) in (int, float)]
    starts = [key for key in keys if json_keys.START.fullmatch(normalize_name(key))]
    if examples[0].text is not None and ("text" in given or "tokens" not in given):
        starts.sort(key=_counts_tokens)
    else:
        starts.sort(key=lambda key: not _counts_tokens(key))
    start = named.get("start") or find_key(keys, ["start", "begin"]) or _first([*starts, *integers])
    start = start or find_key(keys, json_keys.PAIR) or _first(key for key in FRAGMENT_KEYS if key in keys)
    is_pair = start is not None and isinstance(values[start][0], list)
    end = named.get("end")
    if start and not end and not is_pair:
        end = json_keys.end_key(start, keys) or _first(key for key in integers if key != start)
    strings = [key for key in keys if isinstance(values[key][0], str) and key not in (start, end, named.get("type"))]
    text = find_key(set(keys) - {named.get("type")}, json_keys.SPELLING) or _quoting_key(strings, spans, examples)
    others = [key for key in keys if key != text]
    telling = [key for key in others if not all(str(value).lower() in _KINDS for value in values[key])]
    type_ = named.get("type") or find_key(telling, json_keys.TYPE) or find_key(others, json_keys.TYPE)
    type_ = type_ or _only([key for key in numbered if key in strings and key != text])
    if start is None or type_ is None or not (end or is_pair):
        missing = [role for role, key in (("start", start), ("end", end or is_pair), ("type", type_)) if not key]
        cause = f"the mentions have the keys {first_few(keys, 12)}, which do not show their {' and '.join(missing)}"
        raise InputError(place, cause, f"Name the keys: {' '.join(f'--field {role}=KEY' for role in missing)}")
    return SpanKeys(start, end, type_, text)


def _counts_tokens(key: str) -> bool:
    return "tok" in key.lower() or "word" in key.lower()


def _first(keys: Iterable[str]) -> str | None:
    return next(iter(keys), None)


def _only(keys: list[str]) -> str | None:
    return keys[0] if len(keys) == 1 else None


def _quoting_key(keys: list[str], spans: list[Object], examples: list[Example]) -> str | None:
    """The key under which the spans quote their records, among those that may as well hold a type or a link."""
    numbered = [key for key in keys if key.isdecimal()]
    candidates = [key for key in keys if normalize_name(key) in json_keys.MAYBE_SPELLING]
    for key in [*candidates, *(numbered if len(numbered) > 1 else ())]:
        quoted = sum(_quotes(span.get(key), example) for span, example in zip(spans, examples, strict=True))
        if key.lower() == "entity" and find_key(set(keys) - {key}, json_keys.TYPE):
            needed = 1  # It is not the type, so it is either the text or a link.
        elif key.lower() in ("value", "name", "word"):
            needed = len(spans)  # It may be a normal form, which differs from the text only now and then.
        else:
            needed = len(spans) // 2 + 1
        if quoted >= needed:
            return key
    return None


def _quotes(value: Any, example: Example) -> bool:
    if not isinstance(value, str) or not value.strip():
        return False
    return value in (example.text or "") or "".join(value.split()) in "".join(example.tokens or ())


def detect_counting(
    examples: list[Example], keys: SpanKeys, units: list[bool], ends: Ends | None, place: str
) -> Counting:
    """The reading of the offsets that fits best. `units` has True if they may count tokens, and False if characters.

    The mentions' text decides. With none, ends are exclusive, and a file that suggests otherwise is refused.
    """
    name = normalize_name(keys.start)
    if len(units) > 1 and any(word in name for word in ("char", "tok", "word")):
        units = ["char" not in name]
    if units == [False] and _counts_tokens(name):
        cause = f'"{keys.start}" counts tokens, and the records show none'
        raise InputError(place, cause, "Name them with --field tokens=KEY, which splits a string at its spaces.")
    mentions = []
    for example in examples:
        with suppress(InputError):  # The reader reports it.
            mentions.append((parse_span(example.span, keys, False, (), place)[0], example))
    mentions = [pair for pair in mentions if pair[0].entity.text] or mentions
    has_text = any(mention.entity.text for mention, _ in mentions)
    has_length = (keys.end or "").lower() in json_keys.LENGTH
    if has_length:
        inclusive = [False]
    elif ends:
        inclusive = [ends is Ends.INCLUSIVE]
    else:
        inclusive = [False, True]
    readings = [Counting(in_tokens, option) for option in inclusive for in_tokens in units]
    misfits = {reading: sum(_misfits(*pair, reading) for pair in mentions) for reading in readings}
    best = min(readings, key=misfits.__getitem__)
    if has_text:
        return best
    if best.inclusive and not ends:
        cause = "the spans fit better if their ends are inclusive, and no mention has its text to decide it"
        remedy = "Say which they are: --ends inclusive or --ends exclusive."
        if units == [False]:
            remedy += " If they count words, give --field tokens=KEY with the text's key."
        raise InputError(place, cause, remedy)
    other = best._replace(in_tokens=not best.in_tokens)
    if misfits.get(other) == misfits[best] and any(
        _covered(*pair, best) != _covered(*pair, other) for pair in mentions
    ):
        cause = "the spans could count characters or tokens, and no mention has its text to decide it"
        raise InputError(place, cause, "Name only what they count: --field text=KEY or --field tokens=KEY.")
    return best._replace(assumed=len(inclusive) > 1 and bool(mentions))


def _covered(mention: Standoff, example: Example, reading: Counting) -> str | None:
    """What the mention covers, without spaces. None if it is empty or out of range."""
    units = (example.tokens if reading.in_tokens else example.text) or ""
    spans = [(start, end + reading.inclusive) for start, end in mention.spans]
    if not all(0 <= start < end <= len(units) for start, end in spans):
        return None
    return visible("".join("".join(units[start:end]) for start, end in spans))


def _misfits(mention: Standoff, example: Example, reading: Counting) -> bool:
    """Whether the mention is out of range or misspelt; or with no text, cuts a word or has a space at an edge."""
    covered = _covered(mention, example, reading)
    if not covered:
        return True
    if mention.entity.text:
        return not spells(covered, mention.entity.text)
    if reading.in_tokens:
        return False
    # The start counts too, or a span that an emoji or a CRLF has shifted by one would pass for inclusive.
    return has_odd_edge(example.text or "", mention.spans[0][0], mention.spans[-1][1] + reading.inclusive)
