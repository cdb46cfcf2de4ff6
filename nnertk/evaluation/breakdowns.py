"""Scores for a predicted file, with their breakdowns. A mention is right when its span and type both are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from nnertk.data import Record
from nnertk.data.partial import refuse_partial_gold
from nnertk.data.raw import MisalignedMentions
from nnertk.evaluation.alignment import Pair, align
from nnertk.evaluation.nesting import roles
from nnertk.evaluation.scores import Counts

LENGTHS = ("1", "2", "3", "4", "5", "6", "7-10", "11+")


@dataclass
class Evaluation:
    compared_by: str
    total: Counts = field(default_factory=Counts)
    by_type: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))
    by_length: dict[str, Counts] = field(default_factory=lambda: {name: Counts() for name in LENGTHS})
    by_nesting: dict[str, Counts] = field(default_factory=lambda: {n: Counts() for n in ("flat", "outer", "inner")})
    by_sentence: dict[str, Counts] = field(
        default_factory=lambda: {"with_overlap": Counts(), "without_overlap": Counts()}
    )
    gold_duplicates: int = 0
    predicted_duplicates: int = 0
    misaligned: MisalignedMentions = field(default_factory=MisalignedMentions)
    """The gold mentions that lie off token boundaries."""

    @classmethod
    def of(cls, gold: Sequence[Record], predicted: Sequence[Record]) -> "Evaluation":
        refuse_partial_gold(gold)
        unit, pairs = align(gold, predicted)
        evaluation = cls(unit)
        for pair in pairs:
            evaluation._add(pair)
        for record in gold:
            evaluation.misaligned.add(record)
        evaluation.by_type = dict(sorted(evaluation.by_type.items()))
        return evaluation

    def _add(self, pair: Pair) -> None:
        gold, predicted = set(pair.gold), set(pair.predicted)
        self.gold_duplicates += len(pair.gold) - len(gold)
        self.predicted_duplicates += len(pair.predicted) - len(predicted)
        # A gold mention has its role among the gold, and a false one among the predictions.
        role = {m: r for side in (list(predicted), list(gold)) for m, r in zip(side, roles(side), strict=True)}
        overlap = any(role[mention] != "flat" for mention in gold)
        sentence = self.by_sentence["with_overlap" if overlap else "without_overlap"]
        for mention in gold | predicted:
            length = pair.length(mention)
            by_length = self.by_length[str(length) if length <= 6 else "7-10" if length <= 10 else "11+"]
            for counts in (self.total, self.by_type[mention.type], by_length, self.by_nesting[role[mention]], sentence):
                counts.add(gold & {mention}, predicted & {mention})

    @property
    def breakdowns(self) -> dict[str, dict[str, Counts]]:
        return {name: getattr(self, name) for name in ("by_type", "by_length", "by_nesting", "by_sentence")}

    def as_dict(self) -> dict[str, Any]:
        return {
            **self.total.as_dict(),
            "compared_by": self.compared_by,
            "gold_duplicates": self.gold_duplicates,
            "predicted_duplicates": self.predicted_duplicates,
            "gold_off_token_boundaries": self.misaligned.total,
            **{name: {key: c.as_dict() for key, c in rows.items()} for name, rows in self.breakdowns.items()},
        }
