"""Pairing gold and predicted mentions one to one, under a looser rule than the strict one."""

from collections.abc import Iterator, Set
from enum import StrEnum

from nnertk.data import Mention


class Match(StrEnum):
    STRICT = "strict"
    TYPE = "type"
    """The same type, and a token in common."""
    BOUNDARY = "boundary"
    """The same span."""
    OVERLAP = "overlap"
    """A token in common."""

    def allows(self, gold: Mention, predicted: Mention) -> bool:
        needs_type, needs_span = self in (Match.STRICT, Match.TYPE), self in (Match.STRICT, Match.BOUNDARY)
        fits = gold[:2] == predicted[:2] if needs_span else gold.start < predicted.end and predicted.start < gold.end
        return fits and (gold.type == predicted.type or not needs_type)


def assign(gold: Set[Mention], predicted: Set[Mention], match: Match) -> dict[Mention, Mention]:
    """Each paired prediction's gold mention. As many pairs as can be; of those, the most exact ones; then the nearest.

    Taking pairs one by one would be wrong under nesting, where an outer mention can use up an inner one's only partner.
    """
    if match in (Match.STRICT, Match.BOUNDARY):
        return _on_one_span(gold, predicted, match)
    pairs: dict[Mention, Mention] = {}
    for group in _overlapping_groups(sorted(gold | predicted)):
        ours, theirs = [m for m in group if m in gold], [m for m in group if m in predicted]
        if ours == theirs:
            pairs.update(zip(theirs, ours, strict=True))
        elif ours and theirs:
            pairs.update(_best_assignment(ours, theirs, match))
    return pairs


def _on_one_span(gold: Set[Mention], predicted: Set[Mention], match: Match) -> dict[Mention, Mention]:
    pairs, free = {mention: mention for mention in gold & predicted}, dict[tuple[int, int], list[Mention]]()
    if match is Match.BOUNDARY:
        for mention in sorted(gold - predicted):
            free.setdefault(mention[:2], []).append(mention)
        for mention in sorted(predicted - gold):
            if partners := free.get(mention[:2]):
                pairs[mention] = partners.pop(0)
    return pairs


def _overlapping_groups(ordered: list[Mention]) -> Iterator[list[Mention]]:
    group, end = list[Mention](), 0
    for mention in ordered:
        if group and mention.start >= end:
            yield group
            group = []
        group.append(mention)
        end = max(end, mention.end)
    yield group


def _best_assignment(gold: list[Mention], predicted: list[Mention], match: Match) -> dict[Mention, Mention]:
    from scipy.optimize import linear_sum_assignment

    step = 3 * len(gold)  # More than all lesser rewards together.

    def reward(g: Mention, p: Mention) -> float:
        shared = (min(g.end, p.end) - max(g.start, p.start)) / (max(g.end, p.end) - min(g.start, p.start))
        return step**2 + step * (g == p) + (g.type == p.type) + shared if match.allows(g, p) else 0

    rows, columns = linear_sum_assignment([[reward(g, p) for p in predicted] for g in gold], maximize=True)
    return {predicted[p]: gold[g] for g, p in zip(rows, columns, strict=True) if match.allows(gold[g], predicted[p])}
