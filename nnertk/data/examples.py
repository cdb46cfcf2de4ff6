"""A sentence as a model reads it: with the words around it in its document."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from nnertk.data.partial import coverage_of
from nnertk.data.records import Mention, Record
from nnertk.data.supervision import Supervision


@dataclass(slots=True)
class Example:
    record: Record
    pos: list[str] | None = None
    """The record's tags, or a tagger's."""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    indexed: Any = None
    """Its hand-crafted features, once they have been looked up."""
    starts: Sequence[int] = (0,)
    """Where its sentences start, if it is a passage of several."""
    parts: Sequence[Record] = ()
    """Those sentences."""
    supervision: Sequence[Supervision] | None = None
    """What is known of each of its sentences. If training has not said, that is what their records say."""

    @property
    def sentences(self) -> Iterator[tuple[int, Record]]:
        """Each of its sentences, with the word at which that starts."""
        return zip(self.starts, self.parts or [self.record], strict=True)

    def labelled_sentences(self) -> Iterator[tuple[int, int, Supervision]]:
        """For each of its sentences, the word at which that starts, its length and its supervision."""
        if self.supervision is None:
            self.supervision = [Supervision.of(sentence) for _, sentence in self.sentences]
        for (first, sentence), supervision in zip(self.sentences, self.supervision, strict=True):
            yield first, len(sentence.words), supervision

    @property
    def words(self) -> list[str]:
        return self.record.words


def to_examples(sentences: Iterable[Record], context: int = 0) -> Iterator[Example]:
    """Each sentence with up to `context` words on each side. Streams: only those words are read ahead."""
    if context:
        return _with_context(sentences, context)
    return (Example(record, record.pos) for record in sentences)


def _with_context(sentences: Iterable[Record], context: int) -> Iterator[Example]:
    waiting: deque[Example] = deque()
    before: list[str] = []
    document = None
    for record in sentences:
        if record.document is None or record.document != document:
            yield from waiting
            waiting, before, document = deque(), [], record.document
        for earlier in waiting:
            earlier.after += record.words[: context - len(earlier.after)]
        waiting.append(Example(record, record.pos, before))
        before = (before + record.words)[-context:]
        while waiting and len(waiting[0].after) == context:
            yield waiting.popleft()
    yield from waiting


def scorable_mentions(example: Example, mentions: set[Mention]) -> set[Mention]:
    """Those whose sentence is complete for their type, and does not call their span unknown."""
    scorable = set()
    for first, length, supervision in example.labelled_sentences():
        for mention in mentions:
            in_sentence = mention.shifted(-first)
            if 0 <= in_sentence.start < length and supervision.can_score(in_sentence):
                scorable.add(mention)
    return scorable


def known_mentions(sentence: Record, mentions: set[Mention]) -> set[Mention]:
    """Those of which the sentence's labels say that they are true, or false."""
    if not coverage_of(sentence).is_partial:
        return mentions
    return set(filter(Supervision.of(sentence).knows, mentions))
