"""Mentions in JSON as strings with types and no offsets, in the shapes that LLMs are asked to write."""

from typing import Any

from nnertk.converters.json import keys as json_keys
from nnertk.converters.json.keys import Object, find_key, flatten, is_strings, parse_list
from nnertk.converters.scores import score_in
from nnertk.data import Entity
from nnertk.data.strings import is_string
from nnertk.errors import normalize_name


def typed_strings(value: Any, text: str, type_key: str | None = None) -> list[Entity] | None:
    """The strings in a value, or None if it holds anything else, such as offsets.

    It may be `[{"text": "Ana", "type": "PER"}]` under any usual keys, `[["Ana", "PER"]]` or `{"PER": ["Ana"]}`.

    Args:
        value: The decoded value, or its JSON.
        text: What the strings quote. It shows which half of a pair is the type.
        type_key: The key that the user named for an object's type.
    """
    if isinstance(value, str):
        value = parse_list(value)
    if isinstance(value, dict):
        return _from_mapping(value, text, type_key)
    if not isinstance(value, list):
        return None
    if all(is_strings(item) and len(item) == 2 for item in value):
        return _from_pairs(value, text)
    strings = []
    for item in value:
        string = _from_object(item, type_key) if isinstance(item, dict) else None
        if string is None:
            return None
        strings.append(string)
    return strings


def has_offsets(mention: Object) -> bool:
    """Whether a mention has a key that is named for offsets, or whole numbers that may be some."""
    for key, value in flatten(mention).items():
        name = normalize_name(key.rpartition(".")[2])
        if value is not None and json_keys.START.fullmatch(name):
            return True
        if name in json_keys.PAIR and isinstance(value, list):
            return True
    others = {key: value for key, value in mention.items() if score_in({key: value}) is None}
    return not is_string(Entity(type="", text="", extra=others))


def _from_object(mention: Object, type_key: str | None) -> Entity | None:
    if has_offsets(mention):
        return None
    keys = [key for key, value in mention.items() if isinstance(value, str)]
    type_key = find_key(mention, [normalize_name(type_key)] if type_key else json_keys.TYPE)
    text_key = find_key(set(keys) - {type_key}, json_keys.SPELLING + json_keys.MAYBE_SPELLING)
    if text_key is None:
        return None
    type_ = mention[type_key] if type_key else None
    if type_ and not isinstance(type_, str):
        return None
    return Entity(type=type_ or "", text=mention[text_key], score=score_in(mention))


def _from_pairs(pairs: list[list[str]], text: str) -> list[Entity]:
    """The string comes first, unless the text has more of the second halves."""
    firsts_quoted = sum(first in text for first, _ in pairs)
    seconds_quoted = sum(second in text for _, second in pairs)
    if seconds_quoted > firsts_quoted:
        return [Entity(type=type_, text=string) for type_, string in pairs]
    return [Entity(type=type_, text=string) for string, type_ in pairs]


def _from_mapping(mapping: Object, text: str, type_key: str | None) -> list[Entity] | None:
    """Each type's list of strings, each string's type, or parallel lists of strings and types."""
    values = list(mapping.values())
    if values and is_strings(values):
        if find_key(mapping, json_keys.TYPE):  # It is one mention.
            return typed_strings([mapping], text, type_key)
        return _from_pairs([list(pair) for pair in mapping.items()], text)
    if not all(value is None or is_strings(value) for value in values):
        return None
    if find_key(mapping, json_keys.TYPE) and find_key(mapping, json_keys.SPELLING):
        return typed_strings(json_keys.as_spans(mapping), text, type_key)
    return [Entity(type=type_, text=string) for type_, strings in mapping.items() for string in strings or ()]
