"""Keeping an earlier model's types while it learns from records that say nothing of them."""

from collections.abc import Sequence

from msgspec.structs import replace

from nnertk.data import Record
from nnertk.data.partial import coverage_of, with_coverage
from nnertk.errors import first_few
from nnertk.inference.predictor import Predictor
from nnertk.training.log import Listener


def rehearsed(train: Sequence[Record], earlier: Predictor, listener: Listener) -> Sequence[Record]:
    """The sentences, with the earlier model's own mentions of the types that each is not complete for."""
    sentences, types = [*train], earlier.preprocessor.types
    if any(coverage_of(record).complete is not True for record in train):
        listener.note("The earlier model labels its own types where the records do not, so as not to forget them.")
        sentences = [_completed(*pair, types) for pair in zip(train, earlier.predict(train), strict=True)]
    if absent := sorted(set(types).difference(mention.type for record in sentences for mention in record.mentions)):
        listener.warn(
            f"Training has no mention of {first_few(absent)}, so the model may unlearn that. If it was not labelled, "
            'name the types that were in each record: "nnertk": {"complete": ["TYPE"]}.'
        )
    return sentences


def _completed(record: Record, predicted: Record, types: list[str]) -> Record:
    coverage = coverage_of(record)
    if coverage.complete is True:
        return record
    known = {*record.mentions, *(span.mention for span in coverage.rejected)}
    added = [e for e in predicted.entities or () if not coverage.covers(e.type) and e.mention not in known]
    complete = frozenset(types).union(coverage.complete or ())
    return with_coverage(
        replace(record, entities=[*(record.entities or ()), *added]), coverage._replace(complete=complete)
    )
