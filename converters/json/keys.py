"""The usual names of keys, and the look of a value that holds mentions."""

import re
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from nnertk.converters.json.tags import is_sure_tag
from nnertk.converters.scores import is_score_name
from nnertk.errors import InputError, normalize_name
from nnertk.io.json import decode_json

Object = dict[str, Any]

# Each role's names, likeliest first, as `normalize_name` gives them.
TEXT = (
    "text",
    "sentence",
    "content",
    "sourcetext",
    "fulltext",
    "originaltext",
    "rawtext",
    "textcontent",
    "document",
    "data",
)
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
    "obj",
    "displayname",
)
SPELLING = ("text", "mention", "surface", "entitytext", "mentiontext", "spantext")
MAYBE_SPELLING = ("entity", "entityname", "word", "name", "value", "span", "phrase", "term", "quote", "surfaceform")
LENGTH = ("length", "len")
START = re.compile(
    r"(char|token|tok|word|span)?(start|begin)(idx|index|offset|pos|position|char|token|word)?|from|offset"
)
PAIR = ("span", "offset", "offsets", "pos", "position", "charspan", "tokenspan")

_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SURE_WORDS = {"entity", "entities", "ents", "ner", "spans", "annotation", "annotations", "denotations", "bio", "iob"}
_LOOSE_WORDS = {"label", "labels", "tag", "tags", "mentions"}
"""These also name a text's topics, or the accounts that it cites."""
_OTHER_LAYERS = re.compile(r"(^|_)([ux]?pos|chunk|dep|relation|event|sentence)s?(_|$)|^(token|word)_spans$")


def find_key(keys: Iterable[str], names: Iterable[str]) -> str | None:
    """The key with the first of these names, in any letter case and punctuation."""
    by_name = {normalize_name(key): key for key in reversed(list(keys))}
    return next((by_name[name] for name in names if name in by_name), None)


def end_key(start: str, keys: Iterable[str]) -> str | None:
    """The key that closes the span which `start` opens, by an end or else by a length."""
    name = normalize_name(start)
    twins = [re.sub("start|begin", word, name) for word in ("end", "stop") if "start" in name or "begin" in name]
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

    An array's items are keyed by their numbers, from 1. An object holds parallel lists, or each type's offsets.
    """
    if isinstance(value, str):
        value = parse_list(value)
    if isinstance(value, dict):
        if spans := _spans_by_type(value):
            return spans
        lists = [item for item in value.values() if isinstance(item, list) and not (item and isinstance(item[0], dict))]
        if len(lists) < len(value) or len(set(map(len, lists))) > 1:
            return None
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    if not isinstance(value, list) or not all(isinstance(item, dict | list) for item in value):
        return None
    return [_as_span(item) for item in value]


def _as_span(item: Object | list[Any]) -> Object:
    if isinstance(item, list):
        return {str(number): value for number, value in enumerate(item, 1)}
    match item:
        case {"points": [dict(offsets)]}:  # As Dataturks writes.
            return item | offsets
    return item


def _spans_by_type(value: Object) -> list[Object]:
    """The spans of `{"PER": [[0, 3]]}`, or of CLUENER's `{"PER": {"Ana": [[0, 2]]}}`. Empty for any other object."""
    spans = []
    for type_, inner in value.items():
        for text, pairs in inner.items() if isinstance(inner, dict) else [(None, inner)]:
            if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
                return []
            spans += [{"start": start, "end": end, "type": type_, "text": text} for start, end in pairs]
    return spans


def parse_list(text: str) -> Any:
    """The value that a table's cell spells in JSON or as Python prints a list, or else the text itself."""
    with suppress(InputError):
        return decode_json(text, "")
    if text.startswith("[") and "\\" not in re.sub(r"\\[\\'nrtxuU]", "", text):  # Other escapes make Python warn.
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            # NumPy prints no commas, and Python would join its strings.
            value = literal_eval(text)
            if repr(value) == text:
                return [list(item) if isinstance(item, tuple) else item for item in value]
    return text


def with_lists_parsed(record: Object) -> Object:
    """The record, with any tokens and mentions that were saved as text made lists again."""
    quoted = [key for key, value in record.items() if isinstance(value, str) and value.startswith("[")]
    listed = [key for key in quoted if is_mention_name(key) or normalize_name(key) in ("tokens", "words")]
    return record | {key: parse_list(record[key]) for key in listed} if listed else record


def is_refused(value: Object) -> bool:
    """Whether it is a task or a span that was turned down in Prodigy."""
    return _answer(value) in ("reject", "ignore")


def is_accepted(value: Object) -> bool:
    """Whether it is a task or a span that someone accepted in Prodigy, and so no guess, whatever its score."""
    return _answer(value) == "accept"


def _answer(value: Object) -> str:
    answer = value.get("answer")
    return answer.strip().lower() if isinstance(answer, str) else ""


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
    """Whether a list under this name may be mentions, or else topics."""
    return is_sure_name(key) or (not _LOOSE_WORDS.isdisjoint(_name_words(key)) and not _is_other_layer(key))


def mention_keys(record: Object) -> Iterator[str]:
    """The keys whose values look like mentions, whether or not they can be read."""
    for key, value in record.items():
        if not value or not isinstance(value, list | dict | str) or is_score_name(key):
            continue
        if _is_other_layer(key):
            if key == "sentences" and isinstance(value, list) and _has_inner_mentions(value[0]):
                yield key
        elif is_mention_name(key):
            if _holds_mentions(key, value, record):
                yield key
        elif isinstance(value, dict):
            inner = (name for name, item in value.items() if isinstance(item, list) and is_sure_name(name))
            yield from (f"{key}.{name}" for name in inner if _holds_offsets(value[name]))
        elif (
            isinstance(value, list) and _shows_mentions(value) and "." not in key and normalize_name(key) not in TOKENS
        ):
            yield key


def _shows_mentions(values: list[Any]) -> bool:
    """Whether a list looks like mentions whatever its name."""
    return _is_typed_span(values[0]) or _has_inner_mentions(values[0]) or _are_typed_tags(values)


def _has_inner_mentions(value: Any) -> bool:
    """Whether it is a part of a record, such as a passage, with a list of mentions of its own."""
    return isinstance(value, dict) and any(isinstance(item, list) and is_sure_name(key) for key, item in value.items())


def _are_typed_tags(values: list[Any]) -> bool:
    is_tags = all(isinstance(value, str) and is_sure_tag(value) for value in values)
    return is_tags and "O" in values and any(value.startswith("B-") for value in values) and "B-NP" not in values


def _holds_mentions(key: str, value: list[Any] | Object | str, record: Object) -> bool:
    if isinstance(value, str):
        is_list = value.startswith(("[{", "[[", "[(")) or (is_sure_name(key) and value[0] == "[" and value != "[]")
        return is_list or (" " in value.strip() and all(map(is_sure_tag, value.split())))
    if is_sure_name(key) or _holds_offsets(value):
        return True
    return isinstance(value, list) and (_is_typed_string(value[0]) or _looks_like_tags(value, record))


def _is_typed_string(value: Any) -> bool:
    return isinstance(value, dict) and bool(find_key(value, SPELLING)) and bool(find_key(value, TYPE))


def _is_typed_span(value: Any) -> bool:
    if isinstance(value, list):
        return list(map(type, value)) in ([int, int, str], [int, int, str, float])
    if not isinstance(value, dict):
        return False
    return any(START.fullmatch(normalize_name(name)) for name in value) and bool(find_key(value, TYPE))


def _holds_offsets(value: Any, depth: int = 0) -> bool:
    """Whether there are two integers in a list or an object that lies inside the value."""
    inner = list(value.values()) if isinstance(value, dict) else value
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
