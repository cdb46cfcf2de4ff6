"""`--rename OLD=NEW`: other names for types."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from nnertk.data.labels import mention_of
from nnertk.data.partial import KEY, coverage_of, with_coverage
from nnertk.data.records import Entity, Mention, Record
from nnertk.errors import InputError

Renames = Mapping[str, str] | Iterable[str] | str
"""As in `{"LOC": "GPE"}`, or `["LOC=GPE"]`."""
LEFT_OUT = ""
"""The new name of a type that is left out."""


class Renaming(NamedTuple):
    """All changes apply at once, so two types can swap their names. Several may get the same one."""

    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, given: Renames | None) -> "Renaming":
        if isinstance(given, Mapping):
            pairs = [(str(old), str(new or LEFT_OUT)) for old, new in given.items()]
        else:
            pairs = [_pair(text) for text in ([given] if isinstance(given, str) else given or ())]
        names: dict[str, str] = {}
        for old, new in pairs:
            if names.setdefault(old.strip(), new.strip()) != new.strip():
                raise InputError(f"--rename {old}={new}", f"{old} has another new name already", "Give it one.")
        return cls(tuple(sorted(names.items())))

    def __bool__(self) -> bool:
        return bool(self.pairs)

    def __call__(self, type_: str) -> str:
        return next((new for old, new in self.pairs if old == type_), type_)

    def check(self, known: Collection[str]) -> None:
        """Refuse an old name that is not among a tagger's types, and the loss of all of them."""
        for old, new in self.pairs:
            if old not in known:
                remedy = f"Choose from: {', '.join(sorted(known))}."
                raise InputError(f"--rename {old}={new}", f"there is no type {old} to rename", remedy)
        if self and not self.types(known):
            raise InputError("--rename", "it leaves out every type", "Keep at least one.")

    def types(self, types: Iterable[str]) -> list[str]:
        """The new names, each once."""
        return [name for name in dict.fromkeys(self(type_) for type_ in types) if name != LEFT_OUT]

    def guesses(self, entities: Iterable[Entity]) -> list[Entity]:
        """A tagger's entities, renamed and in order. Of two that become one, the likelier stays."""
        renamed: dict[Mention, Entity] = {}
        for entity in sorted(entities, key=lambda entity: entity.score or 0.0):
            if kept := self.entity(entity):
                renamed[mention_of(kept)] = kept
        return [renamed[mention] for mention in sorted(renamed)]

    def entity(self, entity: Entity) -> Entity | None:
        """None if its type is left out."""
        name = self(entity.type)
        return None if name == LEFT_OUT else replace(entity, type=name)

    def coverage(self, record: Record) -> Record:
        """The record with the new names in what it says of its partial labels.

        Types that merge are complete only if all of them were. A span rejected as one of them may be another.
        """
        if KEY not in record.extra:
            return record
        coverage = coverage_of(record)
        complete = coverage.complete
        if not isinstance(complete, bool):
            incomplete = {new for old, new in self.pairs if old not in complete}
            complete = frozenset(self.types(complete)) - incomplete
        labelled = {mention_of(entity) for entity in record.entities or ()}
        renamed = filter(None, map(self.entity, coverage.rejected))
        rejected = tuple(span for span in renamed if mention_of(span) not in labelled)
        return with_coverage(record, coverage._replace(complete=complete, rejected=rejected))


NO_RENAMING = Renaming()


def _pair(text: str) -> tuple[str, str]:
    old, equals, new = text.partition("=")
    if not equals or not old.strip():
        remedy = "Write it as in LOC=GPE, or MISC= to leave a type out."
        raise InputError(f"--rename {text}", "this is not OLD=NEW", remedy)
    return old, new
