"""Choosing the excerpts that fit in a report, so that whatever it counts has examples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from nnertk.display.excerpts import Excerpt
from nnertk.display.marks import Outcome

_MOST_BYTES = 4_000_000
_BYTES_AN_EXCERPT = 220
_BYTES_A_MARK = 220
"""The markup around each, rounded up."""
_FAIR_SHARE = 25
"""How many examples each outcome is offered before any has more."""


def choose_excerpts(excerpts: Sequence[Excerpt]) -> set[int]:
    """The indices of those to draw, which are all of them if they fit.

    Each outcome gets one example whatever that costs, and then they take turns up to a fair share. Any room that is
    left goes to the first excerpts that have an error, and then to the others.
    """
    by_outcome: defaultdict[Outcome, list[int]] = defaultdict(list)
    for index, excerpt in enumerate(excerpts):
        for outcome in dict.fromkeys(mark.outcome for mark in excerpt.marks):
            if len(by_outcome[outcome]) < _FAIR_SHARE:
                by_outcome[outcome].append(index)

    chosen = {indices[0] for indices in by_outcome.values()}
    room = _MOST_BYTES - sum(_size(excerpts[index]) for index in chosen)
    errors_first = sorted(range(len(excerpts)), key=lambda index: not excerpts[index].has_error)
    for index in chain(_in_turns(list(by_outcome.values())), errors_first):
        if index in chosen:
            continue
        room -= _size(excerpts[index])
        if room < 0:
            break
        chosen.add(index)
    return chosen


def _in_turns(lists: list[list[int]]) -> Iterator[int]:
    """The first of each list, then the second of each, and so on."""
    for turn in zip_longest(*lists):
        yield from (index for index in turn if index is not None)


def _size(excerpt: Excerpt) -> int:
    """About how many bytes it adds to a page, which has each mark's words a second time."""
    words = [excerpt.text[mark.start : mark.end] for mark in excerpt.marks]
    text = "".join([excerpt.name, excerpt.text, *words])
    return len(text.encode(errors="replace")) + _BYTES_AN_EXCERPT + _BYTES_A_MARK * len(words)
