"""Scores for a predicted file, with their breakdowns."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, TypeGuard

from nnertk.data import Mention, Record
from nnertk.data.partial import refuse_partial_gold
from nnertk.data.raw import MisalignedMentions
from nnertk.data.tokens import visible
from nnertk.evaluation.alignment import Pair, align
from nnertk.evaluation.calibration import Judged, calibration_error
from nnertk.evaluation.matching import Match, assign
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
    match: Match = Match.STRICT
    by_training: dict[str, Counts] = field(default_factory=dict)
    """Whether training has a mention with the same string, if that is known."""
    confusion: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    """By the gold and the predicted type of one span. None is no mention."""
    judged: list[Judged] = field(default_factory=list)
    """The predictions that have a score from 0 to 1."""

    @classmethod
    def of(
        cls,
        gold: Sequence[Record],
        predicted: Sequence[Record],
        match: Match = Match.STRICT,
        train: Iterable[Record] | None = None,
    ) -> "Evaluation":
        refuse_partial_gold(gold)
        unit, pairs = align(gold, predicted)
        evaluation, seen = cls(unit, match=match), None
        if train is not None:
            evaluation.by_training, seen = {"seen": Counts(), "unseen": Counts()}, {*_spellings(train)}
        for pair in pairs:
            evaluation._add(pair, seen)
        for record in gold:
            evaluation.misaligned.add(record)
        evaluation.by_type = dict(sorted(evaluation.by_type.items()))
        return evaluation

    def _add(self, pair: Pair, seen: set[str] | None) -> None:
        gold, predicted = set(pair.gold), set(pair.predicted)
        self.gold_duplicates += len(pair.gold) - len(gold)
        self.predicted_duplicates += len(pair.predicted) - len(predicted)
        self._add_confusion(gold, predicted)
        partners = assign(gold, predicted, self.match)
        scores = dict(sorted((m, s) for m, s in zip(pair.predicted, pair.scores, strict=True) if _is_probability(s)))
        self.judged += [Judged(mention.type, score, mention in partners) for mention, score in scores.items()]
        predicted = {partners.get(mention, mention) for mention in predicted}  # A pair counts as its gold mention.
        # A gold mention has its role among the gold, and a false one among the predictions.
        role = {m: r for side in (list(predicted), list(gold)) for m, r in zip(side, roles(side), strict=True)}
        overlap = any(role[mention] != "flat" for mention in gold)
        sentence = self.by_sentence["with_overlap" if overlap else "without_overlap"]
        for mention in gold | predicted:
            length = pair.length(mention)
            by_length = self.by_length[str(length) if length <= 6 else "7-10" if length <= 10 else "11+"]
            groups = [self.total, self.by_type[mention.type], by_length, self.by_nesting[role[mention]], sentence]
            if seen is not None:
                groups.append(self.by_training["seen" if pair.spelling(mention) in seen else "unseen"])
            for counts in groups:
                counts.add(gold & {mention}, predicted & {mention})

    def _add_confusion(self, gold: set[Mention], predicted: set[Mention]) -> None:
        partners = assign(gold, predicted, Match.BOUNDARY)
        self.confusion.update((partners[m].type if m in partners else None, m.type) for m in predicted)
        self.confusion.update((mention.type, None) for mention in gold.difference(partners.values()))

    @property
    def macro_f1(self) -> float:
        """The mean over the types that either side has."""
        return fmean([counts.f1 for counts in self.by_type.values()] or [0.0])

    @property
    def calibration_error(self) -> float | None:
        """The expected error of the scores, in points, if there are predictions and each has one."""
        return calibration_error(self.judged) if 0 < len(self.judged) == self.total.predicted else None

    @property
    def breakdowns(self) -> dict[str, dict[str, Counts]]:
        names = ["by_type", "by_length", "by_nesting", "by_sentence", *(["by_training"] if self.by_training else [])]
        return {name: getattr(self, name) for name in names}

    def as_dict(self) -> dict[str, Any]:
        return {
            **self.total.as_dict(),
            "compared_by": self.compared_by,
            "gold_duplicates": self.gold_duplicates,
            "predicted_duplicates": self.predicted_duplicates,
            "gold_off_token_boundaries": self.misaligned.total,
            **{name: {key: c.as_dict() for key, c in rows.items()} for name, rows in self.breakdowns.items()},
            "match": str(self.match),
            "macro_f1": round(self.macro_f1, 4),
            "calibration_error": (error := self.calibration_error) and round(error, 4),
            "confusion": [
                {"gold": g, "predicted": p, "count": n} for (g, p), n in sorted(self.confusion.items(), key=str)
            ],
        }


def _is_probability(score: float | None) -> TypeGuard[float]:
    return score is not None and 0 <= score <= 1


def _spellings(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        for entity in record.entities or ():
            if record.tokens is None:
                yield visible((record.text or "")[slice(*entity.char_span)])
            else:
                yield visible("".join(record.words[entity.start : entity.end]))
