"""Keeping an earlier model's types while it learns from records that say nothing of them."""

from collections.abc import Mapping, Sequence

from nnertk.data import Mention, Record
from nnertk.data.partial import coverage_of, with_coverage
from nnertk.errors import first_few
from nnertk.inference.uncertain import Uncertain
from nnertk.training.log import Listener
from nnertk.training.soft_labels import with_probabilities


def rehearsed(train: Sequence[Record], earlier: Uncertain, is_soft: bool, listener: Listener) -> Sequence[Record]:
    """The sentences, in which the earlier model teaches the types that each is not complete for."""
    sentences, types = [*train], earlier.predictor.preprocessor.types
    if any(coverage_of(record).complete is not True for record in train):
        listener.note("The earlier model labels its own types where the records do not, so as not to forget them.")
        found = zip(train, earlier.probabilities(train), strict=True)
        sentences = [_completed(record, probabilities, types, is_soft) for record, probabilities in found]
    if absent := sorted(set(types).difference(mention.type for record in sentences for mention in record.mentions)):
        listener.warn(
            f"Training has no mention of {first_few(absent)}, so the model may unlearn that. If it was not labelled, "
            'name the types that were in each record: "nnertk": {"complete": ["TYPE"]}.'
        )
    return sentences


def _completed(record: Record, probabilities: Mapping[Mention, float], types: list[str], is_soft: bool) -> Record:
    coverage = coverage_of(record)
    if coverage.complete is True:
        return record
    taught = frozenset(type_ for type_ in types if not coverage.covers(type_))
    rejected = {span.mention for span in coverage.rejected}
    labels = {m: p for m, p in probabilities.items() if m.type in taught and m not in rejected}
    completed = with_coverage(record, coverage._replace(complete=taught.union(coverage.complete or ())))
    return with_probabilities(completed, labels | dict.fromkeys(record.mentions, 1.0), taught, is_soft)
