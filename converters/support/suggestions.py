"""Telling a model's or a term list's suggestions from annotations, for the writers that can mark them."""

from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec.structs import replace

from nnertk.data import Account, Record, documents
from nnertk.data.partial import coverage_of

SUGGESTED = {"\0suggested": True}
"""In a record's `extra`, on its way to a writer."""
UNREVIEWED = "suggestion that nobody has reviewed"


def is_suggestion(record: Record) -> bool:
    return SUGGESTED.keys() <= record.extra.keys()


def with_verdicts(records: Iterable[Record], choice: bool | None, account: Account) -> Iterator[tuple[Record, bool]]:
    """Each record, and whether its document holds suggestions: scores, or labels that are complete for no type.

    A document with no mention shows neither. It goes with the nearest before it that does, or else the first after.
    """
    waiting: list[list[Record]] = []
    verdict, shown, guessed = choice, set[bool](), 0
    for document in documents(records):
        entities = [entity for record in document for entity in record.entities or ()]
        is_partial = any(not coverage_of(record).complete for record in document)
        if choice is None and (entities or is_partial):
            verdict = is_partial or any(entity.score is not None for entity in entities)
            shown.add(verdict)
        else:
            guessed += any(record.entities is not None for record in document)
        waiting.append(document)
        if verdict is not None:
            yield from ((record, verdict and record.entities is not None) for record in chain.from_iterable(waiting))
            waiting = []
    yield from ((record, False) for record in chain.from_iterable(waiting))
    if len(shown) > 1:
        account.note("documents with no mention, written as gold or as suggestions like those beside them", guessed)


def as_suggestion(record: Record) -> Record:
    return replace(record, extra=record.extra | SUGGESTED)
