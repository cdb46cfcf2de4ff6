"""A model against annotated records: its counts, and which of its candidates are right."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace as replace_fields
from typing import NamedTuple

from msgspec.structs import replace

from nnertk.data import Entity, Example, Fragments, Mention, Record
from nnertk.data.examples import scorable_mentions
from nnertk.data.partial import COMPLETE, coverage_of, with_coverage
from nnertk.decoding.calibration import sigmoid
from nnertk.decoding.fitting import LOWEST_LOG_ODDS, Candidate
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.scores import Counts
from nnertk.inference.predictor import Predictor


class Judgement(NamedTuple):
    """Both leave out the types that a record is not complete for, whose hits would count and whose errors could not."""

    candidates: list[Candidate]
    gold: Counter[str]

    def shifted(self, gap_shift: float) -> "Judgement":
        """With the log odds that a calibration's thresholds read."""
        candidates = [found._replace(log_odds=found.log_odds + gap_shift * found.has_gaps) for found in self.candidates]
        return Judgement(candidates, self.gold)

    def of_types(self, types: Collection[str]) -> "Judgement":
        candidates = [candidate for candidate in self.candidates if candidate.type in types]
        return Judgement(candidates, Counter({type_: self.gold[type_] for type_ in types}))


def counts_by_example(predictor: Predictor, examples: Sequence[Example], only_gaps: bool = False) -> list[Counts]:
    def counted(mentions: Iterable[Mention]) -> set[Mention]:
        return {mention for mention in mentions if mention.gaps or not only_gaps}

    counts = []
    for example, found in zip(examples, predictor.decode(examples), strict=True):
        gold = scorable_mentions(example, counted(example.record.mentions))
        predicted = scorable_mentions(example, counted(found))
        unreachable = sum(bool(mention.gaps or not only_gaps) for mention in _unreachable(example))
        counts.append(Counts(len(gold) + unreachable, len(predicted), len(gold & predicted)))
    return counts


def _unreachable(example: Example) -> list[Mention]:
    sentences = [supervision for _, _, supervision in example.labelled_sentences()]
    return [mention for labels in sentences for mention in labels.unreachable if labels.covers(mention.type)]


def count(predictor: Predictor, examples: Sequence[Example]) -> Counts:
    return sum(counts_by_example(predictor, examples), Counts())


def judge(predictor: Predictor, examples: Sequence[Example]) -> Judgement:
    """Every span that any threshold could make a mention, with whether it is right.

    A type of which the examples have no mention is left out, since they may not have been labelled for it.
    """
    decoding = predictor.decoding
    if decoding.threshold is not None:
        decoding = replace(decoding, threshold=float(sigmoid(LOWEST_LOG_ODDS)))
    judgement = Judgement([], Counter())
    for example, found in zip(examples, replace_fields(predictor, decoding=decoding).log_odds(examples), strict=True):
        gold = scorable_mentions(example, set(example.record.mentions))
        judgement.gold.update(mention.type for mention in (*gold, *_unreachable(example)))
        for mention in sorted(scorable_mentions(example, set(found))):
            judgement.candidates.append(Candidate(mention.type, found[mention], mention in gold, bool(mention.gaps)))
    return judgement.of_types(set(judgement.gold))


def evaluate(predictor: Predictor, records: Sequence[Record]) -> Evaluation:
    """What `predict` and then `evaluate` give. A partial record is scored on what it is complete for."""
    gold = [_scorable(record, record) for record in records]
    tagged = replace_fields(predictor, may_cut_tokens=True).predict(records)
    return Evaluation.of(gold, list(map(_scorable, tagged, records)))


def _scorable(record: Record, gold: Record) -> Record:
    """The record with only those entities of which the gold's labels say whether they are right."""
    coverage = coverage_of(gold)
    if not coverage.is_partial:
        return record
    has_offsets = gold.tokens is None or bool(gold.offsets)

    def fragments(entity: Entity) -> Fragments:
        return (entity.char_mention if has_offsets else entity.mention).fragments

    unknown = set(map(fragments, coverage.unknown))
    entities = [
        entity for entity in record.entities or () if coverage.covers(entity.type) and fragments(entity) not in unknown
    ]
    return with_coverage(replace(record, entities=entities), COMPLETE)
