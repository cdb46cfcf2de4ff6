"""Partial records: what a record's labels say of the spans that it does not list. See docs/weak-supervision.md."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from nnertk.data.records import Entity, Record, Span
from nnertk.data.validation import check_entity
from nnertk.errors import InputError

KEY = "nnertk"
ANY_TYPE = "*"
_EXAMPLE = '"nnertk": {"complete": false, "rejected": [{"start": 0, "end": 1, "type": "GPE"}]}'


class _Unknown(msgspec.Struct):
    start: int | None = None
    end: int | None = None
    char_start: int | None = None
    char_end: int | None = None
    fragments: list[Span] | None = None
    char_fragments: list[Span] | None = None
    text: str | None = None


class _Written(msgspec.Struct, forbid_unknown_fields=True):
    complete: bool | list[str] = True
    rejected: list[Entity] = []
    unknown: list[_Unknown] = []


class Coverage(NamedTuple):
    complete: bool | frozenset[str] = True
    """Whether an unlisted span is no mention, or the types for which that holds."""
    rejected: tuple[Entity, ...] = ()
    unknown: tuple[Entity, ...] = ()
    """Spans that may well be mentions, of any type."""

    @property
    def is_partial(self) -> bool:
        return self.complete is not True or bool(self.unknown)

    def covers(self, type_: str) -> bool:
        return self.complete if isinstance(self.complete, bool) else type_ in self.complete

    def moved(self, move: Callable[[Entity], Entity | None]) -> "Coverage":
        """With each span where `move` puts it. None leaves it out."""
        rejected = tuple(filter(None, map(move, self.rejected)))
        unknown = tuple(filter(None, map(move, self.unknown)))
        return Coverage(self.complete, rejected, unknown)


COMPLETE = Coverage()


def coverage_of(record: Record) -> Coverage:
    """What the record's reserved key says, checked."""
    value = record.extra.get(KEY)
    if value is None:
        return COMPLETE
    try:
        written = msgspec.convert(value, _Written)
    except msgspec.ValidationError as error:
        raise InputError(record.place, f'"{KEY}" is not valid: {error}', f"Write it as in {_EXAMPLE}") from None
    unknown = [Entity(type=ANY_TYPE, **msgspec.structs.asdict(span)) for span in written.unknown]
    for name, spans in (("rejected", written.rejected), ("unknown", unknown)):
        for number, span in enumerate(spans, 1):
            check_entity(span, record, f"{record.place}, {name} span {number}")
    complete = written.complete if isinstance(written.complete, bool) else frozenset(map(str.strip, written.complete))
    return Coverage(complete, tuple(written.rejected), tuple(unknown))


def with_coverage(record: Record, coverage: Coverage) -> Record:
    """The record with its reserved key saying this, or without the key if there is nothing to say."""
    value: dict[str, Any] = {}
    if not isinstance(coverage.complete, bool):
        value["complete"] = sorted(coverage.complete)
    elif not coverage.complete:
        value["complete"] = False
    if coverage.rejected:
        value["rejected"] = [span.as_dict() for span in coverage.rejected]
    if coverage.unknown:
        value["unknown"] = [_without(span.as_dict(), "type") for span in coverage.unknown]
    extra = _without(record.extra, KEY)
    if value:
        extra[KEY] = value
    return replace(record, extra=extra)


def _without(fields: dict[str, Any], unwanted: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key != unwanted}


def refuse_partial_gold(records: Iterable[Record]) -> None:
    for record in records:
        if coverage_of(record).is_partial:
            cause = "the record is only partly labelled, so a true mention could count as a false one"
            raise InputError(record.place, cause, "Score against records that are labelled in full.")
