"""Scores for a predicted file, with their breakdowns."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from statistics import fmean
from typing import Any

from nnertk.data import Mention, Record
from nnertk.data.partial import refuse_partial_gold
from nnertk.data.tokens import visible
from nnertk.evaluation.alignment import AlignedSentence, align
from nnertk.evaluation.calibration import Judged, calibration_error
from nnertk.evaluation.matching import Match, assign
from nnertk.evaluation.misaligned import MisalignedMentions
from nnertk.evaluation.nesting import Role, roles
from nnertk.evaluation.scores import Counts

LENGTHS = ("1", "2", "3", "4", "5", "6", "7-10", "11+")


def _empty_counts(*names: str) -> dict[str, Counts]:
    return {name: Counts() for name in names}


@dataclass
class Evaluation:
    """Precision, recall and F1 of predictions against gold, in total and broken down.

    Attributes:
        compared_by: "tokens" if the two sides have the same tokens, and otherwise "characters".
        total: The micro-averaged scores.
        by_type: Scores for each entity type.
        by_length: Scores by a mention's length in tokens.
        by_nesting: Scores for flat, outer and inner mentions.
        by_sentence: Scores for sentences with overlapping gold mentions, and for those without.
        gold_duplicates: Gold mentions that repeat another, and count once.
        predicted_duplicates: The same for predictions.
        misaligned: The gold mentions that lie off token boundaries.
        match: The rule by which a prediction is correct.
        by_training: Scores for mentions whose string was seen in training, and unseen. Empty without training data.
        by_gaps: Scores for mentions with gaps, and for those without. Empty if neither side has a gap.
        confusion: Counts by the gold and the predicted type of one span. None is no mention.
        judged: The predictions that have a score from 0 to 1, each with whether it is correct.
    """

    compared_by: str
    total: Counts = field(default_factory=Counts)
    by_type: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))
    by_length: dict[str, Counts] = field(default_factory=lambda: _empty_counts(*LENGTHS))
    by_nesting: dict[str, Counts] = field(default_factory=lambda: _empty_counts("flat", "outer", "inner"))
    by_sentence: dict[str, Counts] = field(default_factory=lambda: _empty_counts("with_overlap", "without_overlap"))
    gold_duplicates: int = 0
    predicted_duplicates: int = 0
    misaligned: MisalignedMentions = field(default_factory=MisalignedMentions)
    match: Match = Match.STRICT
    by_training: dict[str, Counts] = field(default_factory=dict)
    confusion: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    judged: list[Judged] = field(default_factory=list)
    by_gaps: dict[str, Counts] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        gold: Sequence[Record],
        predicted: Sequence[Record],
        match: Match = Match.STRICT,
        train: Iterable[Record] | None = None,
    ) -> "Evaluation":
        """Score `predicted` against `gold`. The training records, if given, fill `by_training`."""
        refuse_partial_gold(gold)
        unit, sentences = align(gold, predicted)
        evaluation = cls(unit, match=match)
        if any(entity.has_gaps for record in chain(gold, predicted) for entity in record.entities or ()):
            evaluation.by_gaps = _empty_counts("with_gaps", "without_gaps")
        seen = None
        if train is not None:
            evaluation.by_training = _empty_counts("seen", "unseen")
            seen = set(_spellings(train))
        for sentence in sentences:
            evaluation._add(sentence, seen)
        for record in gold:
            evaluation.misaligned.add(record)
        evaluation.by_type = dict(sorted(evaluation.by_type.items()))
        return evaluation

    def _add(self, sentence: AlignedSentence, seen: set[str] | None) -> None:
        gold = set(sentence.gold)
        predicted = set(sentence.predicted)
        self.gold_duplicates += len(sentence.gold) - len(gold)
        self.predicted_duplicates += len(sentence.predicted) - len(predicted)
        self._add_confusion(gold, predicted)
        partners = assign(gold, predicted, self.match)
        for mention, score in _probabilities(sentence).items():
            self.judged.append(Judged(mention.type, score, is_correct=mention in partners))

        # From here on, a matched prediction counts as its gold mention.
        predicted = {partners.get(mention, mention) for mention in predicted}
        # A gold mention has its role among the gold, and a false one among the predictions.
        role = _role_of_each(predicted) | _role_of_each(gold)
        has_overlap = any(role[mention] != "flat" for mention in gold)
        sentence_counts = self.by_sentence["with_overlap" if has_overlap else "without_overlap"]
        for mention in gold | predicted:
            groups = [
                self.total,
                self.by_type[mention.type],
                self.by_length[_length_group(sentence.length(mention))],
                self.by_nesting[role[mention]],
                sentence_counts,
            ]
            if self.by_gaps:
                groups.append(self.by_gaps["with_gaps" if mention.gaps else "without_gaps"])
            if seen is not None:
                groups.append(self.by_training["seen" if sentence.spelling(mention) in seen else "unseen"])
            for counts in groups:
                counts.add(gold & {mention}, predicted & {mention})

    def _add_confusion(self, gold: set[Mention], predicted: set[Mention]) -> None:
        partners = assign(gold, predicted, Match.BOUNDARY)
        for mention in predicted:
            gold_type = partners[mention].type if mention in partners else None
            self.confusion[gold_type, mention.type] += 1
        self.confusion.update((mention.type, None) for mention in gold.difference(partners.values()))

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the types that either side has."""
        return fmean([counts.f1 for counts in self.by_type.values()] or [0.0])

    @property
    def calibration_error(self) -> float | None:
        """The expected calibration error, in points. None unless there are predictions and each has a score."""
        if not self.judged or len(self.judged) != self.total.predicted:
            return None
        return calibration_error(self.judged)

    @property
    def breakdowns(self) -> dict[str, dict[str, Counts]]:
        breakdowns = {
            "by_type": self.by_type,
            "by_length": self.by_length,
            "by_nesting": self.by_nesting,
            "by_sentence": self.by_sentence,
        }
        if self.by_gaps:
            breakdowns["by_gaps"] = self.by_gaps
        if self.by_training:
            breakdowns["by_training"] = self.by_training
        return breakdowns

    def as_dict(self) -> dict[str, Any]:
        """The scores as plain values, for JSON."""
        breakdowns = {}
        for name, groups in self.breakdowns.items():
            breakdowns[name] = {group: counts.as_dict() for group, counts in groups.items()}
        confusion = [
            {"gold": gold, "predicted": predicted, "count": count}
            for (gold, predicted), count in sorted(self.confusion.items(), key=str)
        ]
        error = self.calibration_error
        return {
            **self.total.as_dict(),
            "compared_by": self.compared_by,
            "gold_duplicates": self.gold_duplicates,
            "predicted_duplicates": self.predicted_duplicates,
            "gold_off_token_boundaries": self.misaligned.total,
            **breakdowns,
            "match": str(self.match),
            "macro_f1": round(self.macro_f1, 4),
            "calibration_error": None if error is None else round(error, 4),
            "confusion": confusion,
        }


def _length_group(length: int) -> str:
    """The one of `LENGTHS` that a length falls in."""
    if length <= 6:
        return str(length)
    return "7-10" if length <= 10 else "11+"


def _role_of_each(mentions: set[Mention]) -> dict[Mention, Role]:
    ordered = list(mentions)
    return dict(zip(ordered, roles(ordered), strict=True))


def _probabilities(sentence: AlignedSentence) -> dict[Mention, float]:
    """The predictions' scores that lie from 0 to 1. A repeated prediction keeps its highest."""
    scored = zip(sentence.predicted, sentence.scores, strict=True)
    probabilities = [(mention, score) for mention, score in scored if score is not None and 0 <= score <= 1]
    return dict(sorted(probabilities))


def _spellings(records: Iterable[Record]) -> Iterator[str]:
    """The visible characters of each mention."""
    for record in records:
        for entity in record.entities or ():
            if record.tokens is None:
                yield visible(entity.char_mention.text_in(record.text or ""))
            else:
                yield visible("".join(entity.mention.words_in(record.words)))
