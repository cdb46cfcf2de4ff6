"""An audit as one HTML page: its doubts in order, each explained and drawn in its sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from nnertk.display.examples import Examples, Kind
from nnertk.display.excerpts import Excerpt
from nnertk.display.passages import Passage, passages_of
from nnertk.display.rendering import VIEWER, render
from nnertk.display.sampling import choose_excerpts
from nnertk.display.tables import Table
from nnertk.evaluation.verdicts import Verdict

_ASSETS = VIEWER.extended(styles=["tables.css", "audit.css"], scripts=["tables.js"])
_VERDICTS = (Verdict.MISSING, Verdict.FALSE, Verdict.WRONG_TYPE, Verdict.WRONG_BOUNDARY)
_KINDS = [Kind("all doubts", _VERDICTS), *(Kind(str(verdict), (verdict,)) for verdict in _VERDICTS)]


class Evidence(NamedTuple):
    """What speaks for and against one mention.

    Attributes:
        probability: That of a model which had not seen the sentence. None if decoding did not reach the mention.
        labelled_elsewhere: How often the same words have each type in other places.
        unlabelled_elsewhere: How often they have none.
    """

    words: str
    type: str
    probability: float | None
    labelled_elsewhere: dict[str, int]
    unlabelled_elsewhere: int


class ExplainedDoubt(NamedTuple):
    verdict: Verdict
    score: float
    mention: Evidence
    """The label that is doubted, or the mention that is missing."""
    suggestion: Evidence | None
    excerpt: Excerpt


class _RankedDoubt(NamedTuple):
    rank: int
    doubt: ExplainedDoubt
    passages: list[Passage]


def audit_page(
    files: Sequence[str], doubts: Sequence[ExplainedDoubt], agreement: Table, strings: Table, string_count: int
) -> str:
    """`doubts` has the most doubtful first. `strings` has the first few of `string_count` rows."""
    chosen = choose_excerpts([doubt.excerpt for doubt in doubts])
    ranked = [_RankedDoubt(index + 1, doubts[index], passages_of(doubts[index].excerpt)) for index in sorted(chosen)]
    drawn = [entry.doubt.excerpt for entry in ranked]
    left_out = [doubt.excerpt for index, doubt in enumerate(doubts) if index not in chosen]
    return render(
        "audit.html",
        _ASSETS,
        files=files,
        doubt_count=len(doubts),
        ranked=ranked,
        examples=Examples(drawn, _KINDS, left_out=left_out),
        agreement=agreement,
        strings=strings,
        string_count=string_count,
    )
