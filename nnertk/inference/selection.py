"""Choosing among a record's predicted entities."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from nnertk.data import Entity, Span
from nnertk.data.labels import span_of
from nnertk.errors import InputError, suggest


class Keep(StrEnum):
    ALL = "all"
    OUTERMOST = "outermost"
    INNERMOST = "innermost"
    NON_OVERLAPPING = "non-overlapping"


class Selection(NamedTuple):
    """The choices of `--min-score`, `--type` and `--keep`."""

    min_score: float = 0.0
    types: tuple[str, ...] | None = None
    keep: Keep = Keep.ALL

    @classmethod
    def checked(cls, min_score: float, types: tuple[str, ...] | None, keep: str, known: list[str]) -> "Selection":
        if not 0 <= min_score <= 1:
            raise InputError(f"minimum score {min_score}", "a score is a probability", "Give a number from 0 to 1.")
        if keep not in list(Keep):
            raise InputError(f"keep={keep}", "there is no such choice", suggest(keep, Keep))
        for name in types or ():
            if name not in known:
                raise InputError(f"type {name}", "the model has no such type", f"Choose from: {', '.join(known)}.")
        return cls(min_score, types, Keep(keep))

    def __call__(self, entities: list[Entity]) -> list[Entity]:
        """The entities to keep. Scores and types come first, so that an unwanted one never hides a wanted one."""
        wanted = [entity for entity in entities if (entity.score or 0.0) >= self.min_score]
        if self.types is not None:
            wanted = [entity for entity in wanted if entity.type in self.types]
        return _CHOOSERS[self.keep](wanted)

    def beside(self, labels: list[Entity], entities: list[Entity]) -> list[Entity]:
        """The entities to keep, where the labels are kept whatever happens."""
        if self.keep is not Keep.ALL:
            entities = [entity for entity in entities if not any(self._clash(entity, label) for label in labels)]
        return self(entities)

    def _clash(self, first: Entity, second: Entity) -> bool:
        """Whether `keep` allows only one of the two."""
        first_start, first_end = span_of(first)
        second_start, second_end = span_of(second)
        overlap = first_start < second_end and second_start < first_end
        return overlap and len(_CHOOSERS[self.keep]([first, second])) < 2


def _uncontained(spans: Iterable[Span]) -> set[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[1] > kept[-1][1]:
            kept.append(span)
    return set(kept)


def _outermost(entities: list[Entity]) -> list[Entity]:
    spans = _uncontained(map(span_of, entities))
    return [entity for entity in entities if span_of(entity) in spans]


def _innermost(entities: list[Entity]) -> list[Entity]:
    """The entities that contain no other. Swapping each start with its end turns containment around."""
    spans = _uncontained(span_of(entity)[::-1] for entity in entities)
    return [entity for entity in entities if span_of(entity)[::-1] in spans]


def _best_non_overlapping(entities: list[Entity]) -> list[Entity]:
    """The flat set with the greatest sum of scores, which is the most mentions expected to be right.

    A matched term has no score, and counts by the square of its length, so that a long one beats its parts.
    """
    by_end = sorted(entities, key=lambda entity: span_of(entity)[1])
    ends = [span_of(entity)[1] for entity in by_end]
    # For each entity, how many others end before it starts.
    clear_before = [bisect_right(ends, span_of(entity)[0]) for entity in by_end]
    best = [0.0]  # best[n] is the greatest sum among the first n entities.
    for entity, clear in zip(by_end, clear_before, strict=True):
        start, end = span_of(entity)
        weight = (end - start) ** 2 if entity.score is None else entity.score
        best.append(max(best[-1], best[clear] + weight))
    kept = []
    left = len(by_end)
    while left:
        if best[left] > best[left - 1]:
            kept.append(by_end[left - 1])
            left = clear_before[left - 1]
        else:
            left -= 1
    return kept[::-1]


_CHOOSERS: dict[Keep, Callable[[list[Entity]], list[Entity]]] = {
    Keep.ALL: list,
    Keep.OUTERMOST: _outermost,
    Keep.INNERMOST: _innermost,
    Keep.NON_OVERLAPPING: _best_non_overlapping,
}
