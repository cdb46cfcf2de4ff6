"""Overlap and nesting among the mentions of one sentence."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, TypeVar

from nnertk.data import Mention

Role = Literal["flat", "outer", "inner"]


def overlapping_pairs(mentions: Sequence[Mention]) -> Iterator[tuple[int, int]]:
    """The indices of every two mentions that share a token, the one that starts first (or is longer) first.

    Pairs come in the order of their second member, so all of a mention's containers come before its parts.
    """
    open_: list[int] = []
    for index in sorted(range(len(mentions)), key=lambda i: (mentions[i].start, -mentions[i].end, -mentions[i].length)):
        mention = mentions[index]
        open_ = [other for other in open_ if mentions[other].end > mention.start]
        yield from ((other, index) for other in open_ if mentions[other].overlaps(mention))
        open_.append(index)


def overlapping_groups(ordered: list[Mention]) -> Iterator[list[Mention]]:
    """Sorted mentions, cut into groups between which nothing overlaps."""
    group: list[Mention] = []
    end = 0
    for mention in ordered:
        if group and mention.start >= end:
            yield group
            group = []
        group.append(mention)
        end = max(end, mention.end)
    yield group


def contains(outer: Mention, inner: Mention) -> bool:
    """Whether `inner` lies strictly inside `outer`. Two mentions on one span do not contain each other."""
    if outer.gaps or inner.gaps:
        return outer.shared_length(inner) == inner.length < outer.length
    return outer.start <= inner.start and inner.end <= outer.end and outer[:2] != inner[:2]


def depths(mentions: Sequence[Mention]) -> list[int]:
    """Each mention's nesting depth: 1 if nothing contains it, and otherwise 1 more than its deepest container's."""
    depth = [1] * len(mentions)
    for first, second in overlapping_pairs(mentions):
        if contains(mentions[first], mentions[second]):
            depth[second] = max(depth[second], depth[first] + 1)
    return depth


def roles(mentions: Sequence[Mention]) -> list[Role]:
    """Inner: inside another mention. Outer: overlaps another, but is inside none. Flat: overlaps none."""
    found: list[Role] = ["flat"] * len(mentions)
    for first, second in overlapping_pairs(mentions):
        for index in (first, second):
            if found[index] == "flat":
                found[index] = "outer"
        if contains(mentions[first], mentions[second]):
            found[second] = "inner"
    return found


Spanning = TypeVar("Spanning", bound=tuple[Any, ...])


def outermost(mentions: Iterable[Spanning]) -> list[Spanning]:
    """A subset in which nothing overlaps, chosen greedily: the longest first, and of two as long the earlier.

    A mention is any tuple that begins with its start and end. It must have no gap.
    """
    taken: set[int] = set()
    kept = []
    for mention in sorted(mentions, key=lambda mention: (mention[0] - mention[1], mention)):
        words = range(mention[0], mention[1])
        if taken.isdisjoint(words):
            taken.update(words)
            kept.append(mention)
    return kept
