"""The mentions of standoff XML: elements that point into a text by offsets."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml import etree

from nnertk.converters.json import keys as json_keys
from nnertk.converters.markup.elements import DOCUMENTS, PARAGRAPHS, SENTENCES, local_name, lower_name
from nnertk.converters.markup.xml import Element
from nnertk.converters.scores import score_in
from nnertk.data import Entity, Span
from nnertk.errors import InputError, normalize_name

OWN_NAME = "."
"""As `--field type=.`, it makes each element's name its type."""
TOKENS = frozenset({"token", "tok", "w", "wf", "word", "spacetoken"})

_SEGMENTS = TOKENS | SENTENCES | PARAGRAPHS | DOCUMENTS | {"text", "section", "passage", "seg", "segment", "phrase"}
"""Elements that may have offsets, and are parts of the text and not mentions."""
_GATE_SEGMENTS = frozenset({"Token", "SpaceToken", "Sentence", "Split", "paragraph"})
_GENERIC = frozenset({"entity", "ent", "e", "ne", "namedentity", "mention", "annotation", "span", "tag", "label"})
"""Elements whose names are no types."""
_RANGES = ("charoffset", "charoffsets", "spans", *json_keys.PAIR, "range")
_SPELLING = (*json_keys.SPELLING, "str", "string", "term", "target", "spannedtext", "coveredtext", "surfaceform")
_NUMBERS = re.compile(r"[0-9]{1,12}(?:\s*[,;]\s*[0-9]{1,12})*")
_PAIRS = re.compile(r"[\[(]?[0-9]{1,12}(?:[-~:,;.\s\u2013\[\]()]+[0-9]{1,12})+[\])]?")
_NOWHERE = re.compile(r"-1(?:\s*[~,]\s*-1)?")


class Names(NamedTuple):
    """What `--field` names, as `normalize_name` gives it."""

    text: Sequence[str] = ()
    id: Sequence[str] = ()
    entities: Sequence[str] = ()
    start: Sequence[str] = ()
    end: Sequence[str] = ()
    type: Sequence[str] = ()


class Pointer(NamedTuple):
    """An element that has offsets."""

    element: Element
    values: dict[str, str]
    start: str
    """The key of its start, or of both offsets."""
    end: str | None

    @property
    def has_length(self) -> bool:
        return self.end in json_keys.LENGTH


def name_of(element: Element) -> str:
    return normalize_name(local_name(element))


def attribute_values(element: Element) -> dict[str, str]:
    """The attributes by their normalised names. The values are not stripped, since offsets may count in one."""
    return {normalize_name(str(key).rpartition("}")[2]): str(value) for key, value in element.items()}


def as_pointer(element: Element, names: Names) -> Pointer | None:
    """None if it has no offsets. They may be attributes, or children as in `<start>3</start>`."""
    values = attribute_values(element)
    for child in element.iterchildren(etree.Element):
        if not len(child) and not child.attrib:
            values.setdefault(name_of(child), child.text or "")
    starts = [key for key in values if key in names.start] if names.start else _usual_starts(values)
    for start in starts:
        end = json_keys.find_key(values, names.end) if names.end else json_keys.end_key(start, values)
        if end:
            return Pointer(element, values, start, end)
    both = json_keys.find_key(values, names.start or _RANGES)
    if both and (names.start or both == "charoffset" or _are_ranges(values[both].strip())):
        return Pointer(element, values, both, None)
    return None


def _usual_starts(values: dict[str, str]) -> list[str]:
    starts = [key for key in values if json_keys.START.fullmatch(key) or key == "startnode"]
    return [key for key in starts if "tok" not in key and "word" not in key]


def _are_ranges(value: str) -> bool:
    return bool(_PAIRS.fullmatch(value) or _NOWHERE.fullmatch(value))


def find_pointers(root: Element, names: Names) -> Iterator[Pointer]:
    for element in root.iterdescendants(etree.Element):
        pointer = as_pointer(element, names)
        if pointer:
            yield pointer


def is_mention(pointer: Pointer, names: Names) -> bool:
    if names.entities:
        return name_of(pointer.element) in names.entities
    if pointer.start == "startnode" and pointer.values.get("type") in _GATE_SEGMENTS:
        return False
    return lower_name(pointer.element) not in _SEGMENTS


def entity_of(element: Element, values: dict[str, str], names: Names) -> Entity:
    """Its type, its score, and its text if it gives one. The type is empty if there is none."""
    spelling_key = json_keys.find_key(values.keys() - set(names.type), _SPELLING)
    content = "" if len(element) else element.text or ""
    spelling = values[spelling_key] if spelling_key else content
    return Entity(type=_type_of(element, values, names), text=spelling.strip() or None, score=score_in(values))


def _type_of(element: Element, values: dict[str, str], names: Names) -> str:
    for key in names.type or json_keys.TYPE:
        if key == OWN_NAME:
            return local_name(element)
        if values.get(key, "").strip():
            return values[key].strip()
    if names.type or (name_of(element) in _GENERIC and not names.entities):
        return ""
    return local_name(element)


def spans_of(pointer: Pointer, place: str) -> list[Span]:
    """Its fragments, with ends as the file has them. There are none if it speaks of the whole text."""
    start = pointer.values[pointer.start].strip()
    end = pointer.values[pointer.end].strip() if pointer.end else ""
    if _NOWHERE.fullmatch(start) or (pointer.end and start == end == "0" and _names_no_words(pointer)):
        return []
    starts = _integers(start)
    if pointer.end is None:
        if _PAIRS.fullmatch(start) and len(starts) % 2 == 0:
            return list(zip(starts[::2], starts[1::2], strict=True))
        cause = f"the offsets of <{local_name(pointer.element)}> are {start[:80]!r}, and not ranges such as 0-4;8-11"
    else:
        ends = _integers(end)
        if _NUMBERS.fullmatch(start) and _NUMBERS.fullmatch(end) and len(starts) == len(ends):
            pairs = zip(starts, ends, strict=True)
            return [(first, first + second if pointer.has_length else second) for first, second in pairs]
        cause = f"the offsets of <{local_name(pointer.element)}> are {start[:80]!r} and {end[:80]!r}, not whole numbers"
    raise InputError(place, cause, "Correct them, or name the attributes with --field start=NAME and end=NAME.")


def _names_no_words(pointer: Pointer) -> bool:
    """SemEval marks an opinion that has no target as NULL, from 0 to 0."""
    return "NULL" in pointer.values.values()


def _integers(value: str) -> list[int]:
    return [int(digits) for digits in re.findall("[0-9]{1,12}", value)]
