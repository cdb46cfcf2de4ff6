"""A list with a tag for each token, as mentions. A tag may be the number of a name."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from nnertk.data import Entity
from nnertk.errors import InputError
from nnertk.io.json import decode_json
from nnertk.io.reading import read_lines

UNTYPED = "ENTITY"
"""The type of a mention whose tags are only B and I."""

OUTSIDE = ("O", "o", "-", "_")
_PREFIXED = re.compile(r"(?P<letter>[BIESLUM])[-_](?P<type>\S.*)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<type>.+)[-_](?P<letter>[BIES])")
_STACKED = re.compile(r"\|(?=[BIESLUM]-)", re.IGNORECASE)
_NUMBER = re.compile(r"-?[0-9]{1,9}(\.0)?")
_GIVE_NAMES = "Give them in order, as in --tag-names O,B-PER,I-PER, or give --tag-names a file that lists them."


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str] | None:
    """The letter and type of B-PER, PER-B or B. None for any other tag."""
    if match := _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag):
        return match["letter"].upper(), match["type"]
    return (tag, UNTYPED) if tag in ("B", "I", "E", "S") else None


def is_tag(text: str) -> bool:
    """Whether it is a tag beyond doubt, as a topic such as `e-mail` or `B` is not."""
    return text == "O" or (len(text) > 2 and not text[0].islower() and split_tag(text) is not None)


def tag_name(tag: Any, names: Sequence[str], place: str) -> str:
    """The tag itself, or the name that it is the number of."""
    if isinstance(tag, str) and not _NUMBER.fullmatch(tag):
        return tag.strip()
    if not _NUMBER.fullmatch(str(tag)):
        raise InputError(place, f"{repr(tag)[:80]} is not a tag", "A tag is O, or a letter and a type, as in B-ORG.")
    if not names:
        raise InputError(place, "the tags are integers, and the file does not have their names", _GIVE_NAMES)
    if not 0 <= (number := int(float(tag))) < len(names):
        raise InputError(place, f"the tag {number} has no name: there are names for 0 to {len(names) - 1}", _GIVE_NAMES)
    return names[number]


def named_tags(values: list[Any], names: Sequence[str], place: str) -> list[list[str]]:
    """Each token's tags. A token has several if its value is a list, or joins them with `|`."""
    cells = (value if isinstance(value, list) else [value] for value in values)
    return [[part for tag in cell for part in _STACKED.split(tag_name(tag, names, place))] for cell in cells]


def decode_tags(cells: list[list[str]], bare_types: bool, place: str) -> list[Entity]:
    """The mentions of IOB1, IOB2, BIOES or BILOU tags, or of runs of one bare type.

    An I continues the open mention of its type in the same position, else the first such, else it starts one.
    """
    entities: list[Entity] = []
    opened: dict[int, Entity] = {}
    for index, cell in enumerate(cells):
        tags = {position: _parts(tag, bare_types, place) for position, tag in enumerate(cell) if tag not in OUTSIDE}
        inside = {position: type_.casefold() for position, (letter, type_) in tags.items() if letter not in "BSU"}
        current = {p: opened.pop(p) for p, type_ in inside.items() if p in opened and opened[p].type.casefold() == type_}
        others: dict[str, list[Entity]] = {}
        for _, entity in sorted(opened.items(), reverse=True):
            others.setdefault(entity.type.casefold(), []).append(entity)
        for position, (_, type_) in tags.items():
            if position not in current and position in inside and others.get(inside[position]):
                current[position] = others[inside[position]].pop()
            elif position not in current:
                current[position] = Entity(start=index, type=type_)
                entities.append(current[position])
            current[position].end = index + 1
        opened = {position: entity for position, entity in current.items() if tags[position][0] not in "ELSU"}
    return entities


def _parts(tag: str, bare_types: bool, place: str) -> tuple[str, str]:
    if (parts := split_tag(tag)) and not (bare_types and tag[0].islower()):
        return parts
    if not bare_types or not tag:
        raise InputError(place, f"{tag[:80]!r} is not a tag", "A tag is O, or a letter and a type, as in B-ORG.")
    return "I", tag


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
    if isinstance(value, dict) and isinstance(value := value.get("id2label", value.get("label2id", value)), dict):
        names = {str(b): a for a, b in value.items()} if all(type(b) is int for b in value.values()) else value
        value = [names.get(str(number)) for number in range(len(names))]
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise InputError(given, "this does not name each tag from 0 on", 'Write it as in ["O", "B-PER", "I-PER"].')
    return tuple(value)
