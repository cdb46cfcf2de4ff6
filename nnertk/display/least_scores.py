"""The counts that each least score would give, for the report's slider."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set

from nnertk.data import Mention
from nnertk.evaluation.alignment import AlignedSentence
from nnertk.evaluation.matching import Match, assign
from nnertk.evaluation.scores import Counts

LEAST_SCORES = [step / 100 for step in range(101)]

_Tally = Counter[tuple[str, bool]]
"""Predictions, by the type that they count under and whether they are correct."""


def counts_by_least_score(sentences: Iterable[AlignedSentence], match: Match) -> dict[str, list[Counts]]:
    """For each type, its counts at each of `LEAST_SCORES`. They are what evaluating the predictions left would give."""
    gold = Counter[str]()
    changes: list[_Tally] = [Counter() for _ in LEAST_SCORES]
    for sentence in sentences:
        gold.update(mention.type for mention in set(sentence.gold))
        before: _Tally = Counter()
        for step, kept in _kept_by_step(sentence):
            after = _tally(set(sentence.gold), kept, match)
            changes[step].update(after)
            changes[step].subtract(before)
            before = after

    types = sorted(gold.keys() | {type_name for change in changes for type_name, _ in change})
    counts: dict[str, list[Counts]] = {type_name: [] for type_name in types}
    running: _Tally = Counter()
    for change in reversed(changes):
        running.update(change)
        for type_name in types:
            correct = running[type_name, True]
            predicted = correct + running[type_name, False]
            counts[type_name].insert(0, Counts(gold[type_name], predicted, correct))
    return counts


def _kept_by_step(sentence: AlignedSentence) -> Iterator[tuple[int, Set[Mention]]]:
    """From the highest least score down, each one that lets in a prediction, and all that are then kept."""
    let_in: defaultdict[int, set[Mention]] = defaultdict(set)
    for mention, score in zip(sentence.predicted, sentence.scores, strict=True):
        step = bisect_right(LEAST_SCORES, score or 0) - 1
        let_in[max(0, step)].add(mention)
    kept: frozenset[Mention] = frozenset()
    for step in sorted(let_in, reverse=True):
        kept |= let_in[step]
        yield step, kept


def _tally(gold: Set[Mention], predicted: Set[Mention], match: Match) -> _Tally:
    partners = assign(gold, predicted, match)
    return Counter((partners.get(mention, mention).type, mention in partners) for mention in predicted)
