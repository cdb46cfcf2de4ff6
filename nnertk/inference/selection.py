"""Choosing among a record's predicted entities."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from nnertk.data import Entity, Mention, Span
from nnertk.data.labels import mention_of
from nnertk.data.tokens import tokens_touched
from nnertk.errors import InputError, suggest
from nnertk.evaluation.nesting import contains, overlapping_groups, overlapping_pairs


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
        overlap = mention_of(first).overlaps(mention_of(second))
        return overlap and len(_CHOOSERS[self.keep]([first, second])) < 2


def clear_of(flat: list[Entity], entities: list[Entity]) -> list[Entity]:
    """The entities that overlap none of `flat`, which are in order, have no gaps and do not overlap each other."""
    spans = [_bounds(entity) for entity in flat]

    def is_clear(fragment: Span) -> bool:
        first, last = tokens_touched(spans, *fragment)
        return first >= last

    return [entity for entity in entities if all(map(is_clear, mention_of(entity).fragments))]


def _bounds(entity: Entity) -> Span:
    return entity.char_span if entity.start is None else entity.mention[:2]


def _have_gaps(entities: list[Entity]) -> bool:
    return any(entity.has_gaps for entity in entities)


def _nested_pairs(entities: list[Entity]) -> Iterator[tuple[int, int]]:
    """The indices of each outer entity and each one inside it. Bounds alone cannot tell that, if there are gaps."""
    mentions = [mention_of(entity) for entity in entities]
    for outer, inner in overlapping_pairs(mentions):
        if contains(mentions[outer], mentions[inner]):
            yield outer, inner


def _without(entities: list[Entity], indices: set[int]) -> list[Entity]:
    return [entity for index, entity in enumerate(entities) if index not in indices]


def _uncontained(spans: Iterable[Span]) -> set[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[1] > kept[-1][1]:
            kept.append(span)
    return set(kept)


def _outermost(entities: list[Entity]) -> list[Entity]:
    if _have_gaps(entities):
        return _without(entities, {inner for _, inner in _nested_pairs(entities)})
    spans = _uncontained(map(_bounds, entities))
    return [entity for entity in entities if _bounds(entity) in spans]


def _innermost(entities: list[Entity]) -> list[Entity]:
    """The entities that contain no other. Swapping each start with its end turns containment around."""
    if _have_gaps(entities):
        return _without(entities, {outer for outer, _ in _nested_pairs(entities)})
    spans = _uncontained(_bounds(entity)[::-1] for entity in entities)
    return [entity for entity in entities if _bounds(entity)[::-1] in spans]


def _weight(entity: Entity) -> float:
    """A matched term has no score, and counts by the square of its length, so that a long one beats its parts."""
    return mention_of(entity).length ** 2 if entity.score is None else entity.score


def _best_non_overlapping(entities: list[Entity]) -> list[Entity]:
    if not _have_gaps(entities):
        return _best_flat_set(entities)
    by_mention: defaultdict[Mention, list[Entity]] = defaultdict(list)
    for entity in entities:
        by_mention[mention_of(entity)].append(entity)
    kept = []
    for group in overlapping_groups(sorted(by_mention)):
        kept += _good_set_with_gaps([entity for mention in group for entity in by_mention[mention]])
    return sorted(kept, key=mention_of)


def _good_set_with_gaps(entities: list[Entity]) -> list[Entity]:
    """Each entity with gaps, the likeliest first, is taken if that raises the sum. Finding the best set is NP-hard."""
    continuous = [entity for entity in entities if not entity.has_gaps]
    with_gaps = [entity for entity in entities if entity.has_gaps]
    taken: list[Entity] = []
    best = _best_flat_set(continuous)
    for candidate in sorted(with_gaps, key=_weight, reverse=True):
        overlaps = mention_of(candidate).overlaps
        if any(overlaps(mention_of(entity)) for entity in taken):
            continue
        clear = [entity for entity in continuous if not overlaps(mention_of(entity))]
        trial = [*taken, candidate, *_best_flat_set(clear)]
        if sum(map(_weight, trial)) > sum(map(_weight, best)):
            taken.append(candidate)
            continuous = clear
            best = trial
    return best


def _best_flat_set(entities: list[Entity]) -> list[Entity]:
    """Of entities with no gap, the flat set with the greatest sum of scores: the most that are expected to be right."""
    by_end = sorted(entities, key=lambda entity: _bounds(entity)[1])
    ends = [_bounds(entity)[1] for entity in by_end]
    # For each entity, how many others end before it starts.
    clear_before = [bisect_right(ends, _bounds(entity)[0]) for entity in by_end]
    best = [0.0]  # best[n] is the greatest sum among the first n entities.
    for entity, clear in zip(by_end, clear_before, strict=True):
        best.append(max(best[-1], best[clear] + _weight(entity)))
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
