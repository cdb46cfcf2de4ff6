"""Strict micro precision, recall and F1."""

from collections.abc import Set
from dataclasses import asdict, dataclass


@dataclass
class Counts:
    """Numbers of gold, predicted and correct mentions, and the precision, recall and F1 that they give, in percent."""

    gold: int = 0
    predicted: int = 0
    correct: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.gold + other.gold, self.predicted + other.predicted, self.correct + other.correct)

    def add(self, gold: Set[object], predicted: Set[object]) -> None:
        self.gold += len(gold)
        self.predicted += len(predicted)
        self.correct += len(gold & predicted)

    @property
    def precision(self) -> float:
        return percent(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return percent(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return percent(2 * self.correct, self.gold + self.predicted)

    def as_dict(self) -> dict[str, float]:
        scores = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        return {name: round(value, 4) for name, value in scores.items()} | asdict(self)


def percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
