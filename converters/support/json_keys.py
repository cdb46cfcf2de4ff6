"""The usual names of keys, and the look of a value that holds mentions."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from nnertk.converters.support.json_tags import is_sure_tag
from nnertk.errors import InputError, normalize_name
from nnertk.io.json import decode_json

Object = dict[str, Any]

# Each role's names, likeliest first, as `normalize_name` gives them.
TEXT = ("text", "sentence", "content", "sourcetext", "fulltext", "originaltext", "rawtext", "document", "data")
TOKENS = ("tokens", "words", "tokenizedtext", "token", "sentence", "text")
POS = ("pos", "postags")
DOCUMENT = ("docid", "documentid", "dockey")
MENTIONS = (
    "entities",
    "ents",
    "spans",
    "mentions",
    "entitymentions",
    "annotations",
    "ner",
    "nertags",
    "tags",
    "labels",
)
TYPE = (
    "type",
    "label",
    "entitytype",
    "entitygroup",
    "labeltype",
    "tag",
    "category",
    "class",
    "labels",
    "ner",
    "entity",
)
SPELLING = ("text", "mention", "surface", "entitytext", "mentiontext", "spantext")
MAYBE_SPELLING = ("entity", "entityname", "word", "name", "value", "span", "phrase", "term", "quote", "surfaceform")
LENGTH = ("length", "len")
START = re.compile(r"(char|token|tok|word)?(start|begin)(idx|index|offset|pos|position|char|token|word)?|from|offset")
PAIR = ("span", "offset", "offsets", "pos", "position", "charspan", "tokenspan")

_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SURE_WORDS = {"entity", "entities", "ents", "ner", "spans", "annotation", "annotations", "bio", "iob"}
_LOOSE_WORDS = {"label", "labels", "tag", "tags", "mentions"}
"""These also name a text's topics, or the accounts that it cites."""
_OTHER_LAYERS = re.compile(r"(^|_)([ux]?pos|chunk|dep|relation|event|sentence)s?(_|$)|^(token|word)_spans$")


def find_key(keys: Iterable[str], names: Iterable[str]) -> str | None:
    """The key with the first of these names, in any letter case and punctuation."""
    by_name = {normalize_name(key): key for key in reversed([*keys])}
    return next((by_name[name] for name in names if name in by_name), None)


def end_key(start: str, keys: Iterable[str]) -> str | None:
    """The key that closes the span which `start` opens, by an end or else by a length."""
    name = normalize_name(start)
    twins = [twin for word in ("end", "stop") if (twin := re.sub("start|begin", word, name)) != name]
    return find_key(keys, [*twins, "end", "stop", "to", *LENGTH])


def lookup(value: Object, name: str) -> Any:
    """The value under a key, or under a path such as `data.text`. None if there is none."""
    return value.get(name) if name in value or "." not in name else flatten(value).get(name)


def flatten(value: Object, depth: int = 3) -> Object:
    """The object, with the members of inner objects added under their paths."""
    inner = {key: flatten(item, depth - 1) for key, item in value.items() if depth and isinstance(item, dict)}
    return {**value, **{f"{key}.{path}": item for key in inner for path, item in inner[key].items()}, **value}


def is_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def has_content(value: Object) -> bool:
    """Whether the object has a text or tokens under a usual name."""
    return any(
        (isinstance(item, str) and normalize_name(key) in TEXT) or (is_strings(item) and normalize_name(key) in TOKENS)
        for key, item in value.items()
    )


def as_spans(value: Any) -> list[Object] | None:
    """The mentions in a value, each as an object, or None if it holds something else.

    An array's items are keyed by their numbers, from 1. A table may hold an object of parallel lists, or JSON text.
    """
    if isinstance(value, str):
        with suppress(InputError):
            value = decode_json(value, "")
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list) and not (item and isinstance(item[0], dict))]
        if len(lists) < len(value) or len({*map(len, lists)}) > 1:
            return None
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    if not isinstance(value, list) or not all(isinstance(item, dict | list) for item in value):
        return None
    return [item if isinstance(item, dict) else {str(n): x for n, x in enumerate(item, 1)} for item in value]


@lru_cache(maxsize=1024)
def _name_words(key: str) -> list[str]:
    """The words of a key's name, up to any dot."""
    return [word.lower() for word in _WORD.findall(key.partition(".")[0])]


@lru_cache(maxsize=1024)
def _is_other_layer(key: str) -> bool:
    return bool(_OTHER_LAYERS.search("_".join(_name_words(key))))


def is_sure_name(key: str) -> bool:
    """Whether a list under this name can hardly be anything but mentions."""
    return not _SURE_WORDS.isdisjoint(_name_words(key)) and not _is_other_layer(key)


def is_mention_name(key: str) -> bool:
    return is_sure_name(key) or (not _LOOSE_WORDS.isdisjoint(_name_words(key)) and not _is_other_layer(key))


def mention_keys(record: Object) -> Iterator[str]:
    """The keys whose values look like mentions, whether or not they can be read."""
    for key, value in record.items():
        if not value or not isinstance(value, list | dict | str) or _is_other_layer(key):
            continue
        if is_mention_name(key):
            if _holds_mentions(key, value, record):
                yield key
        elif isinstance(value, dict):
            inner = (name for name, item in value.items() if isinstance(item, list) and is_sure_name(name))
            yield from (f"{key}.{name}" for name in inner if _holds_offsets(value[name]))
        elif _is_typed_span(value[0]) and "." not in key and normalize_name(key) not in TOKENS:
            yield key


def _holds_mentions(key: str, value: list[Any] | Object | str, record: Object) -> bool:
    if isinstance(value, str):
        return value.startswith(("[{", "[[")) or (" " in value.strip() and all(map(is_sure_tag, value.split())))
    return is_sure_name(key) or _holds_offsets(value) or (isinstance(value, list) and _looks_like_tags(value, record))


def _is_typed_span(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return any(START.fullmatch(normalize_name(name)) for name in value) and bool(find_key(value, TYPE))


def _holds_offsets(value: Any, depth: int = 0) -> bool:
    """Whether there are two integers in a list or an object that lies inside the value."""
    inner = [*value.values()] if isinstance(value, dict) else value
    if depth and (sum(type(item) is int for item in inner) > 1 or _is_typed_span(value)):
        return True
    return depth < 4 and any(_holds_offsets(item, depth + 1) for item in inner if isinstance(item, dict | list))


def _looks_like_tags(values: list[Any], record: Object) -> bool:
    """Whether the values are tags by their form, or because there is one for each token."""
    if all(isinstance(value, str) and is_sure_tag(value) for value in values):
        return True
    lists = (item for key, item in record.items() if normalize_name(key) in TOKENS and isinstance(item, list))
    return any(len(tokens) == len(values) for tokens in lists)


def unread_key_error(key: str, place: str) -> InputError:
    cause = f'"{key}" looks like mentions, but none was read from it'
    remedy = (
        f"For a tag a token, give --field tags={key}. For spans, give --field entities={key}, "
        "and name their keys with --field start=KEY, end=KEY and type=KEY."
    )
    return InputError(place, cause, remedy)
