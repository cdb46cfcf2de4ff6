"""`Supervision`: what is known of a sentence's spans, wherever the knowledge came from."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from nnertk.data.partial import coverage_of
from nnertk.data.records import Fragments, Mention, Record, Span
from nnertk.errors import InputError

Probabilities = Mapping[Mention, float]


class Supervision(NamedTuple):
    true: frozenset[Mention] = frozenset()
    false: frozenset[Mention] = frozenset()
    """Those that were rejected."""
    unknown: frozenset[Fragments] = frozenset()
    """The fragments of what may well be mentions, of any type."""
    complete: bool | frozenset[str] = True
    """The types for which every other span is no mention. True is all types, and False none."""
    guessed_types: frozenset[str] = frozenset()
    """The types that are learned from `probabilities`, in which a span that is not listed has 0."""
    probabilities: Probabilities = MappingProxyType({})
    weight: int = 1
    """How often the sentence is trained on in an epoch."""
    unreachable: frozenset[Mention] = frozenset()
    """Mentions of the source's tokens that start or end inside a word. They cannot be learned, and count as missed."""
    silent_types: frozenset[str] = frozenset()
    """The types that no teacher of this sentence knows. Nothing is assumed of them."""
    open_inside: tuple[Mention, ...] = ()
    """A flat teacher's spans. Any shorter span of this type inside one is unknown, unless it has a probability."""

    @classmethod
    def of(cls, sentence: Record) -> "Supervision":
        """What a record's own labels say. A mention with a score is a guess with that probability, and never gold."""
        coverage = coverage_of(sentence)
        entities = sentence.entities or ()
        guesses = {entity.mention: entity.score for entity in entities if entity.score is not None}
        for score in guesses.values():
            if not 0 <= score <= 1:
                cause = f"a mention has the score {score}, which is not a probability"
                raise InputError(sentence.place, cause, "Scale the scores, or convert the file with --no-suggestions.")
        return cls(
            true=frozenset(entity.mention for entity in entities if entity.score is None),
            false=frozenset(span.mention for span in coverage.rejected),
            unknown=frozenset(span.mention.fragments for span in coverage.unknown),
            complete=coverage.complete,
            guessed_types=frozenset(mention.type for mention in guesses),
            probabilities=guesses,
        )

    @property
    def is_partial(self) -> bool:
        return self.complete is not True or bool(self.unknown or self.silent_types or self.open_inside)

    @property
    def unknown_spans(self) -> list[Span]:
        """Those of `unknown` that have no gap."""
        return [fragments[0] for fragments in self.unknown if len(fragments) == 1]

    @property
    def likely(self) -> set[Mention]:
        """The true mentions, and the guesses that are likelier than not."""
        return {*self.true, *(mention for mention, probability in self.probabilities.items() if probability >= 0.5)}

    @property
    def used_types(self) -> set[str]:
        """The types that it has a mention of, rejects a span for, or names as complete."""
        named = () if isinstance(self.complete, bool) else self.complete
        return {*named, *(mention.type for mention in (*self.true, *self.false, *self.probabilities))}

    def covers(self, type_: str) -> bool:
        if type_ in self.silent_types:
            return False
        return self.complete if isinstance(self.complete, bool) else type_ in self.complete

    def can_score(self, mention: Mention) -> bool:
        """Whether both hits and errors of this kind show. A listed mention of an incomplete type can only be a hit."""
        return self.covers(mention.type) and mention.fragments not in self.unknown

    def knows(self, mention: Mention) -> bool:
        """Whether it says that the mention is true, or that it is false."""
        return mention in self.true or mention in self.false or self.can_score(mention)

    def complete_only_for(self, types: frozenset[str]) -> "Supervision":
        """With plain labels taken to say nothing of the other types. Partial ones stay as they are."""
        return self._replace(complete=types) if self.complete is True else self

    def filled_in(self, guesses: Probabilities, types: frozenset[str], all_types: frozenset[str]) -> "Supervision":
        """With a tagger's guesses for those of its `types` that the labels are not complete for. The labels win."""
        complete = frozenset(filter(self.covers, all_types))
        missing = types - complete
        allowed = {m: p for m, p in guesses.items() if m.type in missing and m not in self.false}
        return self._replace(
            complete=True if complete | missing >= all_types else complete | missing,
            guessed_types=self.guessed_types | missing,
            probabilities={**allowed, **self.probabilities},
        )


class Labelled(NamedTuple):
    """A sentence that a model learns from, or is scored on."""

    sentence: Record
    supervision: Supervision

    @classmethod
    def of(cls, sentence: Record) -> "Labelled":
        return cls(sentence, Supervision.of(sentence))
