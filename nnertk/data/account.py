"""The account of a conversion: mentions read = written + dropped, by reason."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from nnertk.data.records import Entity
from nnertk.errors import InputError, valid_utf8

Item = TypeVar("Item")


class Dropped(NamedTuple):
    place: str
    reason: str
    type: str
    text: str


@dataclass
class Account:
    skip_faults: bool = False
    offers_skip: bool = True
    """Whether the command has `--on-error skip`, for a fault's message to suggest."""
    read: int = 0
    """Counted by the readers, as they meet each mention."""
    dropped: list[Dropped] = field(default_factory=list)
    skipped: list[InputError] = field(default_factory=list)
    """Records and files too broken for their mentions to be counted."""
    notes: Counter[str] = field(default_factory=Counter)
    """What was changed or passed over without losing a mention."""
    names: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The documents or files that a note is about."""

    def drop(self, entity: Entity, reason: str, place: str) -> None:
        self.dropped.append(Dropped(place, reason, entity.type, entity.text or ""))

    def read_and_drop(self, entities: Iterable[Entity], reason: str, place: str) -> None:
        for entity in entities:
            self.read += 1
            self.drop(entity, reason, place)

    def tolerate(self, error: InputError) -> None:
        """Raise the error, unless the user asked to skip faults."""
        if not self.skip_faults:
            error.is_skippable = self.offers_skip
            raise error

    def reject(self, entity: Entity, reason: str, error: InputError) -> None:
        self.tolerate(error)
        self.drop(entity, reason, error.place)

    def attempt(self, read: Callable[..., Iterable[Item]], *arguments: object) -> list[Item]:
        """What `read` gives for one record or document, or nothing, uncounted, if that is broken and skipped."""
        read_before = self.read
        dropped_before = len(self.dropped)
        try:
            return list(read(*arguments))
        except InputError as error:
            self.tolerate(error)
            self.skipped.append(error)
            self.read = read_before
            del self.dropped[dropped_before:]
            return []

    def until_fault(self, items: Iterable[Item]) -> Iterator[Item]:
        """A file's items, as far as the file can be read."""
        try:
            yield from items
        except InputError as error:
            self.tolerate(error)
            self.skipped.append(InputError(error.place, f"{error.cause}; no more of the file was read", error.remedy))

    def note(self, what: str, times: int = 1) -> None:
        if times:
            self.notes[what] += times

    def note_name(self, what: str, name: str) -> None:
        self.note(what)
        self.names[what].append(valid_utf8(name))

    @property
    def reasons(self) -> Counter[str]:
        return Counter(dropped.reason for dropped in self.dropped)
