"""A list with a tag for each token, as mentions. A tag may be the number of a name."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nnertk.converters.columns.tags import PREFIXED, Tag, decode_tags, parse_tags
from nnertk.data import Entity
from nnertk.errors import InputError
from nnertk.io.json import decode_json
from nnertk.io.reading import read_lines

_OUTSIDE = ("O", "o", "0", "-", "_")
_NUMBER = re.compile(r"-?[0-9]{1,9}(\.0)?")
_GIVE_NAMES = "Give them in order, as in --tag-names O,B-PER,I-PER, or give --tag-names a file that lists them."


class Tags(NamedTuple):
    """A key that holds a tag, or a list of tags, for each token."""

    key: str
    names: tuple[str, ...] = ()
    """Of integer tags."""
    spelling: re.Pattern[str] = PREFIXED
    layered: bool = False
    """Whether a position in the tokens' lists is a layer. If not, a list has a tag for each mention."""


def is_sure_tag(text: str) -> bool:
    """Whether it is a tag beyond doubt, as a topic such as `e-mail` is not."""
    return text == "O" or (text[:1].isupper() and bool(PREFIXED.fullmatch(text)))


def tag_name(tag: Any, names: Sequence[str], place: str) -> str:
    """The tag itself, or the name that it is the number of."""
    if isinstance(tag, str) and not _NUMBER.fullmatch(tag):
        return tag.strip()
    if not _NUMBER.fullmatch(str(tag)):
        raise _not_a_tag(tag, place)
    if not names:
        raise no_names_error(place)
    number = int(float(tag))
    if not 0 <= number < len(names):
        raise InputError(place, f"the tag {number} has no name: there are names for 0 to {len(names) - 1}", _GIVE_NAMES)
    return names[number]


def no_names_error(place: str) -> InputError:
    return InputError(place, "the tags are integers, and the file does not have their names", _GIVE_NAMES)


def _not_a_tag(tag: Any, place: str) -> InputError:
    return InputError(place, f"{repr(tag)[:80]} is not a tag", "A tag is O, or a letter and a type, as in B-ORG.")


def inside_tags(values: list[Any], names: Sequence[str], place: str) -> Iterator[tuple[int, int, str]]:
    """The token, the position among that token's tags, and the name of each tag that is not O."""
    for token, value in enumerate(values):
        for position, tag in enumerate(value if isinstance(value, list) else [value]):
            name = tag if tag == "O" else tag_name(tag, names, place)
            if name not in _OUTSIDE:
                yield token, position, name


def tagged_entities(values: list[Any], tags: Tags, place: str) -> list[Entity]:
    """The mentions that a list with a tag, or a list of tags, for each token marks."""
    layers: dict[int, list[Tag]] = {}
    for token, position, name in inside_tags(values, tags.names, place):
        for tag in parse_tags(token, name, tags.spelling):
            if tag is None:
                raise _not_a_tag(name, place)
            layers.setdefault(position if tags.layered else 0, []).append(tag)
    return [entity for layer in layers.values() for entity in decode_tags(layer)]


def parse_tag_names(given: str) -> tuple[str, ...]:
    """The names of the tags 0, 1, 2...: from a list with commas, or from a file.

    A file has a name a line, or JSON: a list, an object between names and numbers, or a model's config.
    """
    if "," in given:
        return tuple(name.strip() for name in given.split(","))
    text = "\n".join(line for _, line in read_lines(Path(given)))
    if not re.match(r'\s*[{\[]\s*"', text):
        return tuple(line.strip() for line in text.splitlines() if line.strip())
    value = decode_json(text, given, remedy="Mend it, or write a name a line.")
    if isinstance(value, dict):
        value = value.get("id2label", value.get("label2id", value))
    if isinstance(value, dict):
        if all(type(number) is int for number in value.values()):
            value = {str(number): name for name, number in value.items()}
        value = [value.get(str(number)) for number in range(len(value))]
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise InputError(given, "this does not name each tag from 0 on", 'Write it as in ["O", "B-PER", "I-PER"].')
    if "LABEL_0" in value:
        raise InputError(
            given, "this has only the placeholders LABEL_0 and so on, and not the tags' names", _GIVE_NAMES
        )
    return tuple(value)
