"""A corpus's counts: Table 1 of both papers, and more. Duplicate mentions are counted each time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from nnertk.data import Mention, Record, documents
from nnertk.evaluation.nesting import depths, overlapping_pairs
from nnertk.evaluation.scores import percent


@dataclass
class Statistics:
    documents: int = 0
    sentences: int = 0
    unannotated: int = 0
    sentences_with_overlap: int = 0
    tokens: int = 0
    mentions: int = 0
    with_gaps: int = 0
    overlapping: int = 0
    overlapping_same_type: int = 0
    overlapping_same_type_and_start: int = 0
    duplicates: int = 0
    crossing_pairs: int = 0
    spans_with_several_types: int = 0
    types: Counter[str] = field(default_factory=Counter)
    depths: Counter[int] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)

    @classmethod
    def of(cls, sentences: Iterable[Record]) -> "Statistics":
        statistics = cls()
        for document in documents(sentences):
            statistics.documents += 1
            for sentence in document:
                statistics.sentences += 1
                statistics.unannotated += sentence.entities is None
                statistics.tokens += len(sentence.words)
                statistics._add(sentence.mentions)
        return statistics

    def _add(self, mentions: list[Mention]) -> None:
        overlapping: set[int] = set()
        same_type: set[int] = set()
        same_start: set[int] = set()
        for pair in overlapping_pairs(mentions):
            first = mentions[pair[0]]
            second = mentions[pair[1]]
            overlapping.update(pair)
            if first.type == second.type:
                same_type.update(pair)
                if first.start == second.start:
                    same_start.update(pair)
            self.crossing_pairs += first.shared_length(second) < min(first.length, second.length)
        distinct = set(mentions)
        self.sentences_with_overlap += bool(overlapping)
        self.mentions += len(mentions)
        self.with_gaps += sum(bool(mention.gaps) for mention in mentions)
        self.overlapping += len(overlapping)
        self.overlapping_same_type += len(same_type)
        self.overlapping_same_type_and_start += len(same_start)
        self.duplicates += len(mentions) - len(distinct)
        types_per_span = Counter(mention.fragments for mention in distinct)
        self.spans_with_several_types += sum(count > 1 for count in types_per_span.values())
        self.types.update(mention.type for mention in mentions)
        self.depths.update(depths(mentions))
        self.lengths.update(mention.length for mention in mentions)

    @property
    def mean_sentence_length(self) -> float:
        return self.tokens / self.sentences if self.sentences else 0.0

    @property
    def max_length(self) -> int:
        return max(self.lengths, default=0)

    def longer_than(self, cap: int) -> int:
        return sum(times for length, times in self.lengths.items() if length > cap)

    def as_dict(self) -> dict[str, Any]:
        lengths = dict(sorted(self.lengths.items()))
        covered = accumulate(lengths.values())
        return vars(self) | {
            "overlapping_percent": round(percent(self.overlapping, self.mentions), 4),
            "longer_than_6": self.longer_than(6),
            "max_length": self.max_length,
            "mean_sentence_length": round(self.mean_sentence_length, 4),
            "max_depth": max(self.depths, default=0),
            "types": dict(self.types.most_common()),
            "depths": dict(sorted(self.depths.items())),
            "lengths": lengths,
            "coverage": {cap: round(percent(n, self.mentions), 4) for cap, n in zip(lengths, covered, strict=True)},
        }
