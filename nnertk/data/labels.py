"""Telling a record's labels from guesses, and adding guesses without touching the labels."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple

from msgspec.structs import replace

from nnertk.data.partial import Coverage, coverage_of, with_coverage
from nnertk.data.records import Entity, Fragments, Mention, Record

_RECORDS_SAMPLED = 100


def mention_of(entity: Entity) -> Mention:
    """The entity's mention: in tokens for a sentence, and in characters for a raw text."""
    return entity.char_mention if entity.start is None else entity.mention


def fragments_of(entity: Entity) -> Fragments:
    """What the entity covers, in the same units."""
    return mention_of(entity).fragments


class Labels(NamedTuple):
    """What a record says for certain: its entities that have no score, and what it says of the other spans."""

    entities: list[Entity]
    coverage: Coverage

    @classmethod
    def of(cls, record: Record, trusts_empty: bool = False) -> "Labels":
        """The record's labels. With `trusts_empty`, a bare `"entities": []` is a label too, and not a placeholder."""
        listed = record.entities or []
        entities = [entity for entity in listed if entity.score is None]
        coverage = coverage_of(record)
        is_reviewed = record.entities is not None and len(entities) == len(listed)
        says_something = bool(entities or coverage.rejected or coverage.unknown) or trusts_empty
        if coverage.complete is True and not (is_reviewed and says_something):
            coverage = coverage._replace(complete=False)
        return cls(entities, coverage)

    @property
    def is_empty(self) -> bool:
        return not self.entities and not any(self.coverage)

    @property
    def is_complete(self) -> bool:
        return not self.coverage.is_partial

    def allowed(self, guesses: Iterable[Entity]) -> list[Entity]:
        """The guesses that the labels leave open: not on a labelled span, not rejected, and not of a complete type."""
        labelled = {fragments_of(entity) for entity in self.entities}
        unknown = {fragments_of(entity) for entity in self.coverage.unknown}
        rejected = {(fragments_of(entity), entity.type) for entity in self.coverage.rejected}

        def is_open(guess: Entity) -> bool:
            span = fragments_of(guess)
            if span in labelled or (span, guess.type) in rejected:
                return False
            return span in unknown or not self.coverage.covers(guess.type)

        return [guess for guess in guesses if is_open(guess)]

    def with_unknown(self, spans: Iterable[Entity]) -> "Labels":
        """These labels with more unknown spans. A record that is complete for any type is left as it is."""
        if self.coverage.complete:
            return self
        settled = {fragments_of(entity) for entity in (*self.entities, *self.coverage.unknown)}
        new = tuple(span for span in spans if fragments_of(span) not in settled)
        return Labels(self.entities, self.coverage._replace(unknown=self.coverage.unknown + new))

    def onto(self, record: Record, guesses: Iterable[Entity]) -> Record:
        """The record with these labels and the guesses, which must be `allowed`."""
        entities = sorted([*self.entities, *guesses], key=mention_of)
        return with_coverage(replace(record, entities=entities), self.coverage)


def with_labels(records: Iterable[Record]) -> Iterator[tuple[Record, Labels]]:
    """Each record, with its labels. An empty list is a person's if one of its file's first records is labelled in full.

    Streams, but for those first records.
    """
    for _, in_file in groupby(records, lambda record: record.file):
        first = list(islice(in_file, _RECORDS_SAMPLED))
        is_annotated = any(Labels.of(record).is_complete for record in first)
        for record in chain(first, in_file):
            yield record, Labels.of(record, is_annotated)
