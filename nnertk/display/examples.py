"""What the viewer's template is given: groups of passages, and the counts behind its filters."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from nnertk.display.excerpts import Excerpt
from nnertk.display.marks import Outcome
from nnertk.display.passages import Passage, passages_of
from nnertk.evaluation.verdicts import Verdict

ERRORS = (Verdict.MISSED, Verdict.FALSE, Verdict.WRONG_TYPE, Verdict.WRONG_BOUNDARY)


class Kind(NamedTuple):
    """A choice of verdicts, which is a button above the examples."""

    name: str
    verdicts: tuple[Verdict, ...]
    keeps_all_text: bool = False
    """Whether a passage with no such mention is shown too."""


ALL_MENTIONS = Kind("mentions", (Verdict.PLAIN,), keeps_all_text=True)
EVERYTHING = Kind("everything", (*ERRORS, Verdict.CORRECT), keeps_all_text=True)
ERROR_KINDS = [Kind("all errors", ERRORS), *(Kind(str(verdict), (verdict,)) for verdict in ERRORS)]
CORRECT = Kind("correct", (Verdict.CORRECT,))


class Examples:
    """The excerpts of a page.

    Args:
        drawn: Those that it holds.
        kinds: What a reader can choose among. The first is chosen to begin with.
        unit: What an excerpt is called, if the page should say how many it shows.
        left_out: Those that the page has no room for. Its counts include them.
    """

    def __init__(
        self, drawn: Sequence[Excerpt], kinds: Sequence[Kind], unit: str = "", left_out: Iterable[Excerpt] = ()
    ) -> None:
        self.drawn = drawn
        self.kinds = kinds
        self.unit = unit
        self.left_out = _tally(left_out)
        self._outcomes = _tally(drawn) + self.left_out
        self._counts = Counter[tuple[Verdict, str | None]]()
        for outcome, number in self._outcomes.items():
            if outcome.types:
                for type_name in (None, *outcome.types):
                    self._counts[outcome.verdict, type_name] += number

    def count(self, kind: Kind, type_name: str | None = None) -> int:
        return sum(self._counts[verdict, type_name] for verdict in kind.verdicts)

    @property
    def types(self) -> list[str]:
        """Those that some kind has."""
        names = {type_name for _, type_name in self._counts if type_name is not None}
        return sorted(name for name in names if any(self.count(kind, name) for kind in self.kinds))

    @property
    def verdicts(self) -> set[Verdict]:
        return {outcome.verdict for outcome in self._outcomes}

    @property
    def has_probabilities(self) -> bool:
        """Whether there are scores, and all are from 0 to 1."""
        scores = [mark.score for excerpt in self.drawn for mark in excerpt.marks if mark.score is not None]
        return bool(scores) and all(0 <= score <= 1 for score in scores)

    @property
    def records(self) -> list[tuple[str, list[Passage]]]:
        """Each record's name, and its passages."""
        records = []
        for name, excerpts in groupby(self.drawn, key=lambda excerpt: excerpt.name):
            records.append((name, [passage for excerpt in excerpts for passage in passages_of(excerpt)]))
        return records


def _tally(excerpts: Iterable[Excerpt]) -> Counter[Outcome]:
    return Counter(mark.outcome for excerpt in excerpts for mark in excerpt.marks)
