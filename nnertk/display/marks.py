"""A mention as it is drawn: its fragments, its type, and how it compares with the other side."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from nnertk.data import Entity, Mention, Record, Span
from nnertk.evaluation.verdicts import Verdict

Unit = Literal["tokens", "characters"]

ConfusionCell = tuple[str | None, str | None]
"""The gold and the predicted type of one span. None is no mention."""

_COUNTED_WITH_A_PARTNER = (Verdict.EXPECTED, Verdict.MATCHED, Verdict.SUGGESTED)


class Outcome(NamedTuple):
    """What a mark adds to a page's counts. Of two marks that are a pair, only one has types."""

    verdict: Verdict
    types: tuple[str, ...]
    cell: ConfusionCell | None


class Mark(NamedTuple):
    """A mention to draw.

    Attributes:
        fragments: Its spans, in order. A mention with no gap has one.
        pair: A number that it shares with its partner, as a wrong type does with the gold mention on its span.
        partner_type: That partner's type.
        cell: Where the confusion table counts it.
    """

    fragments: tuple[Span, ...]
    type: str
    verdict: Verdict = Verdict.PLAIN
    score: float | None = None
    pair: int | None = None
    partner_type: str | None = None
    cell: ConfusionCell | None = None

    @property
    def start(self) -> int:
        return self.fragments[0][0]

    @property
    def end(self) -> int:
        return self.fragments[-1][1]

    @property
    def mention(self) -> Mention:
        return Mention.of_fragments(self.fragments, self.type)

    @property
    def label(self) -> str:
        return f"{self.type}: {self.verdict}" if self.verdict.is_error else self.type

    @property
    def outcome(self) -> Outcome:
        """A correct prediction counts under the gold's type, as in the scores. A wrong type counts under both."""
        if self.verdict in _COUNTED_WITH_A_PARTNER:
            types = []
        elif self.partner_type is None:
            types = [self.type]
        elif self.verdict is Verdict.CORRECT:
            types = [self.partner_type]
        else:
            types = sorted({self.type, self.partner_type})
        return Outcome(self.verdict, tuple(types), self.cell)

    def moved(self, move: Callable[[int], int]) -> "Mark":
        """The mark with each of its offsets passed through `move`."""
        return self._replace(fragments=tuple((move(start), move(end)) for start, end in self.fragments))

    def shifted(self, distance: int) -> "Mark":
        return self.moved(lambda offset: offset + distance)


def as_pair(first: Mark, second: Mark, number: int) -> tuple[Mark, Mark]:
    """The two marks, each knowing the other. `number` must be that of no other pair in their text."""
    return first._replace(pair=number, partner_type=second.type), second._replace(pair=number, partner_type=first.type)


def in_order(marks: Iterable[Mark]) -> list[Mark]:
    return sorted(marks, key=lambda mark: mark.mention)


def marks_of(records: Iterable[Record], unit: Unit) -> list[Mark]:
    """The entities of a sentence, or of a document's records. One that is repeated keeps its highest score."""
    scores: dict[Mark, list[float]] = {}
    for record in records:
        for entity in record.entities or ():
            found = scores.setdefault(Mark(fragments_of(entity, unit), entity.type), [])
            if entity.score is not None:
                found.append(entity.score)
    return in_order(mark._replace(score=max(found, default=None)) for mark, found in scores.items())


def fragments_of(entity: Entity, unit: Unit) -> tuple[Span, ...]:
    return (entity.mention if unit == "tokens" else entity.char_mention).fragments
