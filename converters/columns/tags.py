"""The tags of a column file: how they are spelled, and the mentions that they mark."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from nnertk.data import Entity

OUTSIDE = frozenset({"O", "o"})
UNTYPED = "ENTITY"
"""The type of a mention whose tags are only B and I."""

PREFIXED = re.compile(r"(?P<letter>[BIESLUM])[-_](?P<type>\S.*)", re.IGNORECASE)
_DOTTED = re.compile(r"(?P<letter>[BIESLUM])[.: ](?P<type>\S.*)")
_SUFFIXED = re.compile(r"(?P<type>.+)[-_](?P<letter>[BIESLUM])")
LETTER_ONLY = re.compile(r"(?P<letter>[BIESLUM])(?P<type>)")
BARE = re.compile(r"(?:(?P<letter>[BI])-)?(?P<type>(?=.*[^\W\d_]).+)")

STACKED = re.compile(r"(?i:\|(?=[BIESLUM]-|O(?:\||$)))| (?=[BI]-[^\W\d])|[,;+#/](?=[BI]-[^\W\d]|[ESLU]-[A-Z])")
"""Between the tags of one cell."""
_STACK_FROM_O = re.compile(r"(O\|)+(O|[BIESLUM]-\S.*)")
_LINK_OR_SCORE = re.compile(r"Q\d+|NIL|[-_+]|\d*\.\d+|\S*\d{3}\S*|\S+[:_]\S+")
_TURN = dict.fromkeys("IM", 0) | dict.fromkeys("EL", 1) | dict.fromkeys("BSU", 2)


class Tag(NamedTuple):
    token: int
    letter: str
    type: str


def is_tag(cell: str) -> bool:
    """Whether the cell is O, has a prefix as B-ORG does, or is a stack of such tags."""
    return cell in OUTSIDE or bool(PREFIXED.fullmatch(cell) or _STACK_FROM_O.fullmatch(cell))


def is_iob(cell: str) -> bool:
    """Whether the cell starts with B- or I-, which an ordinary word seldom does."""
    return cell.startswith(("B-", "I-"))


def spelling_of(cells: Collection[str]) -> re.Pattern[str]:
    """The pattern that gives the letter and type of these cells, none of which is outside a mention."""
    if 2 * sum(map(is_tag, cells)) >= len(cells):
        return PREFIXED
    for pattern in (_DOTTED, _SUFFIXED, LETTER_ONLY):
        letters = [match["letter"] for match in map(pattern.fullmatch, cells) if match]
        if ("B" in letters or set(cells) == {"I"}) and 10 * len(letters) >= 9 * len(cells):
            return pattern
    return BARE


def join_types(cells: list[str]) -> list[str]:
    """The cells of a line that was split at spaces, with the words of a type such as `B-Job Title` joined again."""
    groups: list[list[str]] = []
    for cell in cells:
        if groups and PREFIXED.fullmatch(groups[-1][0]) and not is_tag(cell) and not _LINK_OR_SCORE.fullmatch(cell):
            groups[-1].append(cell)
        else:
            groups.append([cell])
    return [" ".join(group) for group in groups]


def parse_tags(token: int, cell: str, spelling: re.Pattern[str]) -> Iterator[Tag | None]:
    """The tags in a token's cell, with None for what is not one. A bare type continues a mention, as an I does."""
    for part in STACKED.split(cell):
        if part not in OUTSIDE:
            match = spelling.fullmatch(part)
            yield match and Tag(token, (match["letter"] or "I").upper(), match["type"] or UNTYPED)


def decode_tags(tags: Iterable[Tag]) -> list[Entity]:
    """The entities of IOB1, IOB2, BIOES or BILOU tags, of which a token may have several.

    An I continues the oldest open mention of its type, so that a type nests in itself. With none open, it starts one.
    """
    entities: list[Entity] = []
    open_by_type: defaultdict[str, deque[Entity]] = defaultdict(deque)
    for token, letter, type_ in sorted(tags, key=lambda tag: (tag.token, _TURN[tag.letter])):
        waiting = open_by_type[type_.casefold()]
        while waiting and waiting[0].mention.end < token:
            waiting.popleft()
        if letter in "IMEL" and waiting and waiting[0].end == token:
            entity = waiting.popleft()
        else:
            entity = Entity(start=token, type=type_)
            entities.append(entity)
        entity.end = token + 1
        if letter in "BIM":
            waiting.append(entity)
    return entities
