"""The part of some mentions that a flat tagger or format can hold."""

from collections.abc import Iterable
from typing import Any, TypeVar

Spanning = TypeVar("Spanning", bound=tuple[Any, ...])


def outermost(mentions: Iterable[Spanning]) -> list[Spanning]:
    """A flat subset of tuples that begin with a span. The longest are kept first, and of two as long the earlier."""
    taken: set[int] = set()
    kept = []
    for mention in sorted(mentions, key=lambda mention: (mention[0] - mention[1], mention)):
        if taken.isdisjoint(words := range(mention[0], mention[1])):
            taken.update(words)
            kept.append(mention)
    return kept
