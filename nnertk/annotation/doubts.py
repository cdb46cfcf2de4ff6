"""From held-out probabilities, and how each string is labelled elsewhere, to the labels that are probably wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from nnertk.data import Mention, Record
from nnertk.data.examples import known_mentions
from nnertk.evaluation.verdicts import Verdict, pair_errors

WORTH_A_LOOK = 0.15
"""A label that the model missed, and whose string is nowhere else, scores just under this. Such doubts are most of
them, and are right about as often as a label drawn at random is wrong."""
_PRIOR = 0.05
"""How often a label is taken to be wrong, before any evidence."""
_TYPE_PRIOR = 0.1
"""A model that finds the very span is more often right about it."""
_BOUNDARY_PRIOR = 0.02
"""A model is itself often wrong about a boundary."""
_UNSEEN = 0.01
"""The probability of a mention that decoding did not reach."""
_EPSILON = 1e-4
"""The nearest that a probability comes to 0 or 1."""


class Strings:
    """How often each labelled string occurs, and with which types. A mention with gaps is no string."""

    def __init__(self, sentences: Sequence[Record]) -> None:
        self.types: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for mention in sorted(set(sentence.mentions)):
                if not mention.gaps:
                    self.types[tuple(mention.words_in(sentence.words))][mention.type] += 1
        lengths: defaultdict[str, set[int]] = defaultdict(set)
        for string in self.types:
            lengths[string[0]].add(len(string))
        names = {type_ for types in self.types.values() for type_ in types}
        self.occurrences = Counter[tuple[str, ...]]()
        self._unknown = Counter[tuple[tuple[str, ...], str]]()
        for sentence in sentences:
            words = sentence.words
            runs = {
                (start, start + length): run
                for start, word in enumerate(words)
                for length in lengths.get(word, ())
                if start + length <= len(words) and (run := tuple(words[start : start + length])) in self.types
            }
            self.occurrences.update(runs.values())
            possible = {Mention(*span, type_) for span in runs for type_ in names}
            unknown = possible - known_mentions(sentence, possible)
            self._unknown.update((runs[start, end], type_) for start, end, type_, _ in unknown)

    def elsewhere(self, sentence: Record, mention: Mention) -> tuple[Counter[str], int]:
        """The types of the mention's string in its other places, and how many of those are labelled for its type."""
        if mention.gaps:
            return Counter(), 0
        string = tuple(sentence.words[mention.start : mention.end])
        here = Counter(label.type for label in set(sentence.mentions) if label.fragments == mention.fragments)
        known = self.occurrences[string] - self._unknown[string, mention.type]
        others = known - len(known_mentions(sentence, {mention}))
        return self.types.get(string, Counter()) - here, max(0, others)


class Finding(NamedTuple):
    score: float
    verdict: Verdict
    mention: Mention
    suggestion: Mention | None = None


def findings(
    sentence: Record, probabilities: Mapping[Mention, float], strings: Strings, finds_gaps: bool = False
) -> Iterator[Finding]:
    """A score is the probability that the label is wrong, were the model's odds to be trusted.

    Unless the model `finds_gaps`, it has no say on a label with gaps.
    """
    gold = set(sentence.mentions)

    def odds(mention: Mention) -> float:
        """The geometric mean of the model's odds and of those that the string has elsewhere."""
        probability = min(max(probabilities.get(mention, _UNSEEN), _EPSILON), 1 - _EPSILON)
        types, places = strings.elsewhere(sentence, mention)
        labelled = types[mention.type]
        return sqrt(probability / (1 - probability) * (labelled + 0.5) / (places - labelled + 0.5))

    def score(against: float, prior: float = _PRIOR) -> float:
        return prior * against / (prior * against + 1 - prior)

    judged = {mention for mention in gold if finds_gaps or not mention.gaps}
    missed = {mention for mention in judged if probabilities.get(mention, 0) < 0.5}
    extra = known_mentions(sentence, {m for m, p in probabilities.items() if p >= 0.5}) - gold
    for mention in gold:  # A string that has another type at least as often is doubted, whatever the model says.
        types, _ = strings.elsewhere(sentence, mention)
        rivals = [mention._replace(type=t) for t, times in types.most_common(1) if times > types[mention.type]]
        if rivals and rivals[0] not in gold:
            missed.add(mention)
            extra.add(rivals[0])
    pairs = pair_errors(missed, extra)
    for label, other in pairs.items():
        if label.type == other.type:
            yield Finding(score(sqrt(odds(other) / odds(label)), _BOUNDARY_PRIOR), Verdict.WRONG_BOUNDARY, label, other)
        else:
            yield Finding(score(sqrt(odds(other) / odds(label)), _TYPE_PRIOR), Verdict.WRONG_TYPE, label, other)
    yield from (Finding(score(sqrt(1 / odds(label))), Verdict.FALSE, label) for label in missed - pairs.keys())
    yield from (Finding(score(odds(other)), Verdict.MISSED, other) for other in extra - set(pairs.values()))
