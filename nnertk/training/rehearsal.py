"""Keeping an earlier model's types while it learns from records that say nothing of them."""

from collections.abc import Sequence

from msgspec.structs import replace

from nnertk.data import Record
from nnertk.data.partial import coverage_of, with_coverage
from nnertk.errors import first_few
from nnertk.inference.predictor import Predictor
from nnertk.training.log import Listener


def rehearsed(train: Sequence[Record], earlier: Predictor, listener: Listener) -> Sequence[Record]:
    """The sentences, with the earlier model's own mentions for each of its types that no sentence has labels for."""
    coverages = [*map(coverage_of, train)]
    absent = set(earlier.preprocessor.types).difference(m.type for record in train for m in record.mentions)
    denied = sorted(type_ for type_ in absent if any(coverage.covers(type_) for coverage in coverages))
    if denied:
        listener.warn(
            f"Training has no mention of {first_few(denied)}, so the model may unlearn that. If it was not labelled, "
            'name the types that were in each record: "nnertk": {"complete": ["TYPE"]}.'
        )
    if not (unlabelled := absent.difference(denied)):
        return train
    listener.note(f"The earlier model labels {first_few(sorted(unlabelled))} itself, so as not to forget.")
    sentences = []
    for record, coverage, found in zip(train, coverages, earlier.predict(train), strict=True):
        rejected = {span.mention for span in coverage.rejected}
        own = [e for e in found.entities or () if e.type in unlabelled and e.mention not in rejected]
        complete = unlabelled.union(() if isinstance(coverage.complete, bool) else coverage.complete)
        labelled = replace(record, entities=[*(record.entities or ()), *own])
        sentences.append(with_coverage(labelled, coverage._replace(complete=frozenset(complete))))
    return sentences
