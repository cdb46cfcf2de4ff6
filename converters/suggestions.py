"""Telling a model's or a term list's suggestions from gold, so that no step takes one for the other."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec.structs import replace

from nnertk.converters.corpus.contents import entities_of
from nnertk.data import Account, Record, documents
from nnertk.data.partial import coverage_of
from nnertk.io.source import file_of

UNREVIEWED = "suggestion that nobody has reviewed"

_MARK = "\0suggested"
"""In a record's `extra`, between the reader and the writer."""
_MOST_DOCUMENTS_HELD = 10_000


def is_suggestion(record: Record) -> bool:
    return _MARK in record.extra


def as_suggestion(record: Record) -> Record:
    """A copy that is marked as unreviewed. A record with no annotation is left as it is."""
    return record if record.entities is None else replace(record, extra=record.extra | {_MARK: True})


def without_mark(record: Record) -> Record:
    return replace(record, extra={key: value for key, value in record.extra.items() if key != _MARK})


def has_scores(document: list[Record]) -> bool:
    return any(entity.score is not None for entity in entities_of(document))


def shows_suggestions(document: list[Record]) -> bool:
    """Whether it has scores, or labels that are complete for no type."""
    return has_scores(document) or any(not coverage_of(record).complete for record in document)


def is_gold(document: list[Record]) -> bool:
    """Whether people have labelled it in full."""
    if has_scores(document) or all(record.entities is None for record in document):
        return False
    return not any(is_suggestion(record) or coverage_of(record).is_partial for record in document)


def mark_suggestions(records: Iterable[Record], choice: bool | None, account: Account) -> Iterator[Record]:
    """The records, with those of suggestions marked. `choice` is the user's, and False also removes the scores."""
    if choice is None:
        for document, is_suggested in _verdicts(records, account):
            scored = sum(entity.score is not None for entity in entities_of(document))
            account.note("mentions with a score, which stay guesses; --no-suggestions takes them as labels", scored)
            yield from map(as_suggestion, document) if is_suggested else document
    elif choice:
        yield from map(as_suggestion, records)
    else:
        for record in records:
            for entity in record.entities or ():
                account.note("mentions with a score, taken as labels", entity.score is not None)
                entity.score = None
            yield record


def _verdicts(records: Iterable[Record], account: Account) -> Iterator[tuple[list[Record], bool]]:
    """Each document, and whether it holds suggestions.

    One with no mention does not show it. It goes with the nearest of its file that does, before it or else after.
    In a file where none does, it goes with the file before, or else the next.
    """
    waiting: list[list[Record]] = []
    verdict: bool | None = None
    shown: set[bool] = set()
    inferred = 0
    for _, of_file in groupby(records, lambda record: file_of(record.place)):
        file_has_shown = False
        for document in documents(of_file):
            is_annotated = any(record.entities is not None for record in document)
            is_suggested = shows_suggestions(document)
            if is_suggested or entities_of(document):
                verdict = is_suggested
                file_has_shown = True
                shown.add(verdict)
            else:
                inferred += is_annotated
            must_wait = not file_has_shown and (is_annotated or bool(waiting))
            waiting.append(document)
            if not must_wait or len(waiting) > _MOST_DOCUMENTS_HELD:
                yield from ((held, bool(verdict)) for held in waiting)
                waiting = []
        if verdict is not None:
            yield from ((held, verdict) for held in waiting)
            waiting = []
    yield from ((held, False) for held in waiting)
    if len(shown) > 1:
        account.note("documents with no mention, taken for gold or for suggestions like those beside them", inferred)
